"""Which corporate actions still have to be applied to stored prices, and which jumps nothing explains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from clawock_assets.domain.core.arrays import Flags, Floats
from clawock_assets.domain.core.time import Days, days64
from clawock_assets.domain.market.actions import jumps_by
from clawock_assets.domain.market.bars import Bars, Basis

SUSPECT_RATIO = 0.70
SUSPECTED_SPLIT = "suspected_split"


@dataclass(frozen=True, slots=True)
class Split:
    session: date
    ratio: float
    applied: bool
    """False when the stored prices already allow for it: applying it again would count it twice."""


@dataclass(frozen=True, slots=True)
class Dividend:
    session: date
    amount: float


def split_applies(bars: Bars, basis: Basis, session: date, ratio: float, last_recorded: date | None) -> bool:
    # An ordinary day's move can hide a small stock dividend, so there the stated basis decides.
    if basis is Basis.RAW and not out_of_band(np.asarray(ratio)):
        return True
    jumps = jumps_by(bars, session, ratio)
    if jumps is not None:
        return jumps
    if basis in (Basis.RAW, Basis.UNKNOWN) or last_recorded is None:
        return True
    # Adjusted prices that were recorded before the split happened cannot allow for it.
    return last_recorded < session


def units_on(days: Days, splits: Sequence[Split]) -> Floats:
    """How many shares one original share had become by each day. It never depends on a later split."""
    applied = [split for split in splits if split.applied]
    steps = np.cumprod([1.0, *(split.ratio for split in applied)], dtype=np.float64)
    return steps[np.searchsorted(days64(split.session for split in applied), days, side="right")]


def sum_by_session(sessions: Days, dividends: Sequence[Dividend]) -> Floats:
    """Each dividend on the first of the sessions that is on or after its ex-date."""
    paid = np.zeros(len(sessions) + 1)
    places = np.searchsorted(sessions, days64(dividend.session for dividend in dividends))
    np.add.at(paid, places, [dividend.amount for dividend in dividends])
    return paid[:-1]


def out_of_band(ratio: Floats) -> Flags:
    # Rounded, so that a ratio of exactly 0.70 is inside whatever the floats make of it.
    return np.round(np.minimum(ratio, 1 / ratio), 12) < SUSPECT_RATIO


def find_suspects(
    bars: Bars, tested: Flags, splits: Sequence[Split], dividends: Sequence[Dividend], genuine: Sequence[date]
) -> Flags:
    """Bars whose overnight jump is still too large once every recorded action is allowed for."""
    suspect = np.zeros(len(bars) + 1, dtype=bool)
    units = units_on(bars.session, splits)
    before = bars.close[:-1] * units[:-1] / units[1:]
    with_dividend = bars.open[1:] + sum_by_session(bars.session, dividends)[1:]
    suspect[1:-1] = tested[1:] & out_of_band(bars.open[1:] / before) & out_of_band(with_dividend / before)
    suspect[np.searchsorted(bars.session, days64(genuine))] = False
    return suspect[:-1]


def explain_rescaling(ratio: float, later: Sequence[Split], day: date) -> float:
    """The share multiple, for something written on the day, behind a revision that divided prices by the ratio.

    A vendor's re-adjustment mixes splits with dividends. Only the splits change a count of shares.
    """
    runs = [later[start:stop] for start in range(len(later)) for stop in range(start + 1, len(later) + 1)]
    miss, multiple = abs(math.log(ratio)), 1.0
    for run in runs:
        for power in (1, -1):
            distance = abs(math.log(ratio / math.prod(split.ratio for split in run) ** power))
            if distance < miss:
                miss = distance
                multiple = math.prod(split.ratio for split in run if split.session > day) ** power
    # With no split on record to explain it, the measured ratio at least preserves every value.
    return ratio if miss > -math.log(SUSPECT_RATIO) else multiple
