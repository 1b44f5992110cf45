"""Margins: how much worse an arm may be on a panel, and still count as no worse."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from clawock_assets.domain.core.errors import InputError, RefusalError, quoted

_WRITTEN = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(sd|%|)", re.IGNORECASE | re.ASCII)


class MarginBasis(StrEnum):
    STATED = "stated"
    SEED_SD = "seed_sd"
    """A multiple of the standard deviation of the reference's score across its seeds."""
    SHARE = "share"
    """A share of the reference's own loss, such as its Brier score."""


@dataclass(frozen=True, slots=True)
class MarginRule:
    panel: str
    basis: MarginBasis
    size: float


@dataclass(frozen=True, slots=True)
class Margin:
    rule: MarginRule
    delta: float


def parse_margin(panel: str, text: str) -> MarginRule:
    """0.25 is a stated value, 2sd a multiple of the reference's spread, and 5% a share of its loss."""
    match = _WRITTEN.fullmatch(text.strip())
    if not match or not math.isfinite(size := float(match[1])):
        raise InputError(
            f"The margin of {quoted(panel)} is {quoted(text)}. Write a number that is not negative, as 0.25, 2sd or 5%."
        )
    basis = {"": MarginBasis.STATED, "sd": MarginBasis.SEED_SD, "%": MarginBasis.SHARE}[match[2].lower()]
    return MarginRule(panel, basis, size / 100 if basis is MarginBasis.SHARE else size)


def fix_margin(rule: MarginRule, seed_means: Sequence[float] | None) -> Margin:
    """`seed_means` are the reference's on that panel."""
    panel = quoted(rule.panel)
    if rule.basis is MarginBasis.STATED:
        return Margin(rule, rule.size)
    if seed_means is None:
        raise InputError(f"The margin of {panel} is relative to a reference. Name one with --reference, or state it.")
    if rule.basis is MarginBasis.SHARE:
        scale, lacking = abs(statistics.fmean(seed_means)), "scores zero"
    else:
        scale, lacking = statistics.stdev(seed_means) if len(seed_means) > 1 else 0, "does not vary across seeds"
    if not scale:
        raise RefusalError(f"The reference {lacking} on {panel}, so it gives no margin. State one, such as 0.25.")
    return Margin(rule, float(f"{rule.size * scale:.12g}"))
