"""What a bar file's prices are adjusted for, where the file itself makes that certain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clawock_assets.domain.core.arrays import Floats
from clawock_assets.domain.market.actions import ActionKind, CorporateAction, jumps_by
from clawock_assets.domain.market.bars import Bars, Basis
from clawock_assets.sources.tables import Table, header_key

_VISIBLE_MOVE = math.log(1.2)
"""A smaller split, such as a 5% stock dividend, is lost in an ordinary night's move."""


@dataclass(frozen=True, slots=True)
class BarForm:
    """What a file's columns say about it."""

    adjusted_close: bool
    yahoo: bool
    split_factor: bool
    """A split column that holds 1, not 0, on ordinary days."""


def bar_form(table: Table, splits: Floats) -> BarForm:
    keys = {field: header_key(header) for field, header in table.headers.items()}
    split_factor = bool(np.any(splits == 1))
    if "adjusted_close" in table:
        yahoo = keys["adjusted_close"] == "adjclose" and "adjusted_open" not in table
    else:
        yahoo = (keys.get("dividend"), keys.get("split")) == ("dividends", "stocksplits")
    return BarForm("adjusted_close" in table, yahoo and not split_factor, split_factor)


def visible_splits(actions: Sequence[CorporateAction]) -> list[tuple[CorporateAction, float]]:
    return [
        (action, action.value)
        for action in actions
        if action.kind is ActionKind.SPLIT and action.value and abs(math.log(action.value)) >= _VISIBLE_MOVE
    ]


def infer_basis(
    form: BarForm, bars: Bars, adjusted_close: Floats, actions: Sequence[CorporateAction]
) -> tuple[Basis, str]:
    """The basis, and the reason for it."""
    days = {jumps_by(bars, split.ex_date, ratio): split.ex_date for split, ratio in visible_splits(actions)}
    if True in days and False in days:
        return Basis.UNKNOWN, f"prices jump at the split of {days[True]} but not at that of {days[False]}"
    if True in days:
        return Basis.RAW, f"prices jump at the split of {days[True]}"
    if False in days:
        return _adjusted_basis(form, f"prices do not jump at the split of {days[False]}")
    if form.split_factor and form.adjusted_close:
        return Basis.RAW, "a split factor and adjusted prices stand beside these prices"
    if _closes_jump_alone(bars, adjusted_close):
        return Basis.UNKNOWN, "the close jumps where the adjusted close does not, and no split is stated"
    if form.yahoo:
        return _adjusted_basis(form, "the file has Yahoo's form")
    return Basis.UNKNOWN, "the file does not say what its prices are adjusted for"


def _adjusted_basis(form: BarForm, evidence: str) -> tuple[Basis, str]:
    if form.adjusted_close:
        return Basis.SPLIT, f"{evidence}, and the adjusted close is a separate column"
    if form.yahoo:
        return Basis.TOTAL, f"{evidence}, with action columns and no adjusted close"
    return Basis.UNKNOWN, f"{evidence}, but nothing says whether dividends are taken out"


def _closes_jump_alone(bars: Bars, adjusted_close: Floats) -> bool:
    """As-traded prices under Yahoo's column names, as its older exports have them."""
    usable = np.isfinite(adjusted_close) & (adjusted_close > 0)
    gap = np.log(bars.close[usable]) - np.log(adjusted_close[usable])
    # A 3-for-2 split moves the gap by 0.41; hardly any dividend does.
    return bool(np.any(np.abs(np.diff(gap)) > 0.35))
