"""The shadow book: what following the calls would have done, against leaving the book alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum

import numpy as np

from clawock_assets.domain.book.account import BookFill
from clawock_assets.domain.book.outcomes import Outcome
from clawock_assets.domain.book.settlement import Settler
from clawock_assets.domain.book.simulation import Opening, Simulation
from clawock_assets.domain.book.valuation import Valuation, value_account
from clawock_assets.domain.core.arrays import Floats, known
from clawock_assets.domain.core.bulk import collector_paused
from clawock_assets.domain.core.money import ZERO
from clawock_assets.domain.core.time import Days, as_date, days64
from clawock_assets.domain.facts.indicators import ratio
from clawock_assets.domain.facts.real_book import Book, restated
from clawock_assets.domain.market.portfolio import Deposit
from clawock_assets.domain.proposals.records import Call


class BookStatus(StrEnum):
    OK = "ok"
    MISSING_MARKS = "missing_marks"
    NO_SESSIONS = "no_sessions"


@dataclass(frozen=True, slots=True)
class Metrics:
    net_benefit: float | None = None
    gross_benefit: float | None = None
    missed_gain: float | None = None
    upside_capture: float | None = None
    max_drawdown: float | None = None
    turnover: float | None = None
    idle_cash: float | None = None


@dataclass(frozen=True, slots=True)
class CurvePoint:
    session: date
    equity: float | None
    buy_and_hold: float | None
    cash: float | None


@dataclass(frozen=True, slots=True)
class ShadowBook:
    status: BookStatus
    missing_marks: tuple[date, ...]
    unmarked_tickers: tuple[str, ...]
    opening_equity: float | None
    costs: Decimal
    metrics: Metrics
    curve: tuple[CurvePoint, ...]
    fills: tuple[BookFill, ...]
    deposits: tuple[Deposit, ...]


@collector_paused()
def shadow_books(
    settler: Settler, opening: Opening, settled: Sequence[tuple[Call, Outcome]], through: Mapping[str, date]
) -> dict[str, ShadowBook]:
    """One book for each currency that the opening book or a call is in."""
    currencies = _currencies(settler, opening, settled)
    return {
        currency: _shadow_book(Simulation(settler, currency, opening, through).play(settled)) for currency in currencies
    }


def paper_book(
    settler: Settler,
    opening: Opening,
    settled: Sequence[tuple[Call, Outcome]],
    through: Mapping[str, date],
    day: date,
) -> Book:
    """Where the calls have left the book, in the shares of a later day."""
    holdings, cash = {}, {}
    for currency in _currencies(settler, opening, settled):
        account = Simulation(settler, currency, opening, through).play(settled).net
        if currency in opening.book.cash or account.cash:
            cash[currency] = account.cash
        for ticker, held in account.holdings.items():
            played = max(opening.day, through.get(settler.data.instruments[ticker].market, date.min))
            holdings[ticker] = restated(held, settler.data.prices[ticker].split_multiple(played, day))
    return Book({t: held for t, held in sorted(holdings.items()) if held.shares}, cash, opening.book.statement_date)


def _currencies(settler: Settler, opening: Opening, settled: Sequence[tuple[Call, Outcome]]) -> list[str]:
    data = settler.data
    tickers = {*opening.book.holdings, *(call.ticker for call, _ in settled)} & data.instruments.keys()
    return sorted({*opening.book.cash, *(data.market_of(ticker).currency for ticker in tickers)})


def _shadow_book(simulation: Simulation) -> ShadowBook:
    data, start = simulation.data, simulation.opening.day
    calendars = [
        (data.calendars[name], last)
        for name, last in simulation.through.items()
        if data.markets[name].currency == simulation.currency
    ]
    sessions = np.unique(np.concatenate([days64([]), *(calendar.between(start, last) for calendar, last in calendars)]))
    net, twin = (value_account(simulation, account, sessions) for account in (simulation.net, simulation.twin))
    missing = np.isnan(net.equity + twin.equity)
    before = max((calendar.day(max(calendar.index_from(start) - 1, 0)) for calendar, _ in calendars), default=start)
    days = [before, *map(as_date, sessions)]
    costs = sum((fill.cost for fill in simulation.fills), ZERO)
    status = (
        BookStatus.NO_SESSIONS if not len(sessions) else BookStatus.MISSING_MARKS if missing.any() else BookStatus.OK
    )
    columns = ([known(value, 2) for value in column[1:].tolist()] for column in (net.equity, twin.equity, net.cash))
    return ShadowBook(
        status=status,
        missing_marks=tuple(days[place] for place in np.flatnonzero(missing)),
        unmarked_tickers=tuple(sorted({t for side in (net, twin) for t, gaps in side.unmarked.items() if gaps.any()})),
        opening_equity=known(twin.equity[0], 2),
        costs=costs,
        metrics=_metrics(simulation, net, twin.equity, sessions, float(costs))
        if status is BookStatus.OK
        else Metrics(),
        curve=tuple(map(CurvePoint, days[1:], *columns)),
        fills=tuple(simulation.fills),
        deposits=tuple(simulation.deposits),
    )


def _metrics(simulation: Simulation, net: Valuation, held: Floats, sessions: Days, costs: float) -> Metrics:
    paid_in = np.zeros(len(sessions))
    landed = np.searchsorted(sessions, days64(deposit.day for deposit in simulation.deposits))
    np.add.at(paid_in, landed, [float(deposit.amount) for deposit in simulation.deposits])
    # Rounded, so that float noise on a flat day is not taken for a rise.
    own_moves, held_moves = np.diff(net.equity) - paid_in, np.round(np.diff(held) - paid_in, 6)
    benefit = net.equity[-1] - held[-1]
    traded = np.asarray(float(sum(fill.notional for fill in simulation.fills)))
    return Metrics(
        net_benefit=known(benefit, 2),
        gross_benefit=known(benefit + costs, 2),
        missed_gain=known(max(0.0, -benefit), 2),
        upside_capture=known(float(ratio(own_moves[held_moves > 0].sum(), held_moves[held_moves > 0].sum()))),
        max_drawdown=known(np.fmin.reduce(ratio(net.equity, np.maximum.accumulate(net.equity))) - 1),
        turnover=known(float(ratio(traded, held[0]))),
        idle_cash=known(ratio(net.cash, net.equity)[1:].mean()),
    )
