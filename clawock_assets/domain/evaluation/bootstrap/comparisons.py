"""The adoption rule, for every ordered pair of arms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from clawock_assets.domain.evaluation.bootstrap.intervals import IntervalKind, interval
from clawock_assets.domain.evaluation.bootstrap.resampling import REPLICATES, replicates
from clawock_assets.domain.evaluation.bootstrap.scores import Panel

ERROR_RATE = 0.05
_DIGITS = 11


@dataclass(frozen=True, slots=True)
class Settings:
    interval: IntervalKind = IntervalKind.EXPANDED
    bootstrap_seed: int = 0
    replicates: int = REPLICATES


@dataclass(frozen=True, slots=True)
class PanelComparison:
    panel: str
    delta: float
    non_inferiority: tuple[float, float]
    superiority: tuple[float, float]
    non_inferior: bool
    superior: bool


@dataclass(frozen=True, slots=True)
class Comparison:
    arm: str
    over: str
    adopted: bool
    """Non-inferior on every panel, and superior on at least one."""
    panels: tuple[PanelComparison, ...]


def compare_arms(panels: Sequence[Panel], margins: Mapping[str, float], settings: Settings) -> tuple[Comparison, ...]:
    """The panels share the error rate of superiority evenly. Pairs are not corrected for their number."""
    by_panel = [dict(_on_panel(panel, margins[panel.name], ERROR_RATE / len(panels), settings)) for panel in panels]
    comparisons = []
    for pair in by_panel[0]:
        parts = tuple(found[pair] for found in by_panel)
        adopted = all(part.non_inferior for part in parts) and any(part.superior for part in parts)
        comparisons.append(Comparison(*pair, adopted, parts))
    return tuple(comparisons)


def decimals_of(panel: Panel, *arms: str) -> int:
    """Where rounding noise starts. Without this cut, 0.1 + 0.2 would be superior to 0.3 in every replicate."""
    largest = max(float(np.abs(panel.sums[arm] / panel.items_per_unit).max()) for arm in arms)
    return _DIGITS - math.ceil(math.log10(largest * max(1, panel.units / 1000))) if largest else _DIGITS


def _on_panel(
    panel: Panel, margin: float, error_rate: float, settings: Settings
) -> Iterator[tuple[tuple[str, str], PanelComparison]]:
    drawn = replicates(panel, settings.bootstrap_seed, settings.replicates)
    means = {arm: panel.mean(arm) for arm in panel.sums}
    for arm, over in permutations(sorted(panel.sums), 2):
        deltas, decimals = drawn[arm] - drawn[over], decimals_of(panel, arm, over)
        bounds = (interval(deltas, rate, panel.units, settings.interval) for rate in (ERROR_RATE, error_rate))
        usual, strict = ((round(low, decimals) + 0.0, round(high, decimals) + 0.0) for low, high in bounds)
        delta = round(means[arm] - means[over], decimals) + 0.0
        yield (arm, over), PanelComparison(panel.name, delta, usual, strict, usual[0] > -margin, strict[0] > 0)
