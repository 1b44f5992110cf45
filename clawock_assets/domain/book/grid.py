"""One market's prices as matrices, so that every call is settled in the same few array operations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from clawock_assets.domain.core.arrays import Flags, Floats, Ints
from clawock_assets.domain.market.adjustment import sum_by_session
from clawock_assets.domain.market.bars import PRICE_FIELDS, Bars
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.market.sessions import Calendar

NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True, slots=True, eq=False)
class PriceGrid:
    """A row for each ticker and a column for each session, with prices as stored and NaN for no bar.

    Sessions are named by their place in the calendar. The last row, and the first and last columns, are
    empty: they stand for every ticker and session without data.
    """

    calendar: Calendar
    rows: Mapping[str, int]
    offset: int
    observed: Ints
    """The sessions on which the market has any bar."""
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    degenerate: Flags
    units: Floats
    dividends_to_date: Floats
    """For one original share."""
    suspects_to_date: Ints

    def row(self, ticker: str) -> int:
        return self.rows.get(ticker, len(self.rows))

    def cells(self, rows: Ints, sessions: Ints) -> tuple[Ints, Ints]:
        return rows, np.clip(sessions - self.offset, 0, self.open.shape[1] - 1)

    def days(self, sessions: Ints) -> list[Any]:
        """Their dates, with None for those past the calendar."""
        days = np.append(self.calendar.days, np.datetime64("NaT"))
        if len(sessions) > len(days):
            days = days.astype(object)  # So that each date is made once.
        return list(days[np.minimum(sessions, len(days) - 1)].tolist())

    def next_observed(self, sessions: Ints) -> Ints:
        """The first later session with data: the one on which a missing bar is known to be missing."""
        return np.append(self.observed, NEVER)[np.searchsorted(self.observed, sessions, side="right")]

    def worth(self, rows: Ints, bought: Ints, marked: Ints) -> Floats:
        """What a share of one session is worth at another's close, with the dividends that went ex after the first."""
        then, now = self.cells(rows, bought), self.cells(rows, marked)
        paid = self.dividends_to_date[now] - self.dividends_to_date[then]
        return self.close[now] * (self.units[now] / self.units[then]) + paid / self.units[then]

    def crosses_suspect(self, rows: Ints, after: Ints, through: Ints) -> Flags:
        return self.suspects_to_date[self.cells(rows, through)] > self.suspects_to_date[self.cells(rows, after)]


def price_grid(data: MarketData, market: str) -> PriceGrid:
    calendar, histories = data.calendars[market], data.histories_in(market)
    places = [np.searchsorted(calendar.days, history.bars.session) for history in histories]
    observed = np.flatnonzero(np.bincount(np.concatenate(places))) if places else np.empty(0, dtype=np.int64)
    first, last = (int(observed[0]), int(observed[-1])) if places else (0, 0)
    days = np.concatenate([[calendar.days[first] - 1], calendar.days[first : last + 1], calendar.days[[last]]])
    shape = (len(histories) + 1, len(days))
    prices = {name: np.full(shape, np.nan) for name in PRICE_FIELDS}
    units, dividends = np.ones(shape), np.zeros(shape)
    degenerate, suspects = np.zeros(shape, dtype=bool), np.zeros(shape, dtype=np.int64)
    for row, (history, sessions) in enumerate(zip(histories, places, strict=True)):
        columns: Ints = sessions - first + 1
        bars: Bars = history.bars
        for name, matrix in prices.items():
            matrix[row, columns] = bars.field(name)
        degenerate[row, columns], suspects[row, columns] = bars.degenerate, history.suspect
        units[row] = history.units(days)
        dividends[row] = sum_by_session(days, history.dividends) * units[row]
    return PriceGrid(
        calendar=calendar,
        rows={history.ticker: row for row, history in enumerate(histories)},
        offset=first - 1,
        observed=observed,
        degenerate=degenerate,
        units=units,
        dividends_to_date=dividends.cumsum(axis=1),
        suspects_to_date=suspects.cumsum(axis=1),
        **prices,
    )
