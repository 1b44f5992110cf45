"""Marks an account at every session's close."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np

from clawock_assets.domain.book.account import Account
from clawock_assets.domain.book.simulation import Simulation
from clawock_assets.domain.core.arrays import Flags, Floats
from clawock_assets.domain.core.time import Days, as_date, days64


@dataclass(frozen=True, slots=True, eq=False)
class Valuation:
    """The first value is the opening, at the close before the first session. NaN is a missing mark."""

    equity: Floats
    cash: Floats
    unmarked: dict[str, Flags]


def value_account(simulation: Simulation, account: Account, sessions: Days) -> Valuation:
    days = np.concatenate([days64([simulation.opening.day]) - 1, sessions])
    cash = _on_days(account.cash_steps, days)
    equity, unmarked = cash, {}
    for ticker in sorted(account.share_steps):
        shares = _on_days(account.share_steps[ticker], days)
        value = np.where(shares == 0, 0.0, shares * _closes(simulation, ticker, days))
        value[_unreliable(simulation, ticker, shares, days)] = np.nan
        equity, unmarked[ticker] = equity + value, np.isnan(value)
    return Valuation(equity, cash, unmarked)


def _on_days(steps: Sequence[tuple[date, Decimal]], days: Days) -> Floats:
    places = np.searchsorted(days64(day for day, _ in steps), days, side="right") - 1
    return np.array([float(value) for _, value in steps])[places]


def _closes(simulation: Simulation, ticker: str, days: Days) -> Floats:
    """On a day when its own market is shut and another of the same currency is open, a name keeps its last close."""
    grid = simulation.settler.grid(simulation.data.instruments[ticker].market)
    places = np.searchsorted(grid.calendar.days, days, side="right") - 1
    closes = grid.close[grid.cells(np.full(len(days), grid.row(ticker)), places)]
    # The opening shares are those of the first day, so a split on that day restates the close before it.
    closes[0] /= float(simulation.data.prices[ticker].split_multiple(as_date(days[0]), simulation.opening.day))
    return closes


def _unreliable(simulation: Simulation, ticker: str, shares: Floats, days: Days) -> Flags:
    """From the first suspected split that shares were held across, their count is not known."""
    start = simulation.opening.day
    stated = simulation.opening.book.statement_date or start
    doubts = [day for day, name in simulation.unpriced if name == ticker]
    for suspect in simulation.data.prices[ticker].suspects:
        if shares[0] and min(stated, start) < suspect <= max(stated, start):
            return np.ones(len(days), dtype=bool)
        if suspect >= start and shares[np.searchsorted(days, np.datetime64(suspect)) - 1]:
            doubts.append(suspect)
    return days >= np.datetime64(min(doubts, default=date.max))
