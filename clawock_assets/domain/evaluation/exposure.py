"""Two checks that tell skill from exposure: owning less in a falling market beats holding, and takes no skill."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from clawock_assets.domain.book.account import BookFill
from clawock_assets.domain.book.settlement import Settler
from clawock_assets.domain.book.shadow import ShadowBook
from clawock_assets.domain.book.simulation import Opening
from clawock_assets.domain.core.arrays import Floats, known
from clawock_assets.domain.core.time import Days, day64, days64
from clawock_assets.domain.evaluation.sequence import Reading, read_sequence
from clawock_assets.domain.market.portfolio import Side

_TIE = 1e-9


class Basket(StrEnum):
    OPENING_HOLDINGS = "opening_holdings"
    TRADED_NAMES = "traded_names"
    """In equal parts, for a book that opened with cash alone."""


@dataclass(frozen=True, slots=True)
class SameCash:
    """Against a book that keeps this one's mean share in cash every day, at no cost, and the rest in the basket."""

    cash_share: float
    basket: Basket
    reading: Reading


@dataclass(frozen=True, slots=True)
class ShuffledDates:
    """The same trades, all moved by the same number of sessions and wrapped round the end, for every such number.

    That keeps their sizes, their order and the time spent in the market, and loses only their timing.
    """

    shuffles: int
    beaten: int
    p_value: float
    """The share of all the timings, the real one included, that did at least as well."""


@dataclass(frozen=True, slots=True, eq=False)
class _Moves:
    """One name over a book's sessions. A move without a bar, or across a suspected split, is zero."""

    overnight: Floats
    daytime: Floats
    open: Floats
    units: Floats
    close_before: Floats
    """Of one original share."""

    @property
    def whole(self) -> Floats:
        return (1 + self.overnight) * (1 + self.daytime) - 1


def _moves(settler: Settler, ticker: str, sessions: Days) -> _Moves:
    grid = settler.grid(settler.data.instruments[ticker].market)
    places = np.searchsorted(grid.calendar.days, np.concatenate([sessions[:1] - 1, sessions]), side="right") - 1
    before, now, rows = places[:-1], places[1:], np.full(len(sessions), grid.row(ticker))
    then, today = grid.cells(rows, before), grid.cells(rows, now)
    whole, daytime = grid.worth(rows, before, now) / grid.close[then], grid.close[today] / grid.open[today]
    usable = (now > before) & np.isfinite(whole * daytime) & ~grid.crosses_suspect(rows, before, now)
    return _Moves(
        overnight=np.where(usable, whole / daytime - 1, 0.0),
        daytime=np.where(usable, daytime - 1, 0.0),
        open=grid.open[today],
        units=grid.units[today],
        close_before=grid.close[then] * grid.units[then],
    )


def same_cash(settler: Settler, opening: Opening, currency: str, book: ShadowBook, own: Floats) -> SameCash | None:
    """`own` is the book's log return in each session."""
    data, sessions = settler.data, days64(point.session for point in book.curve)
    traded = sorted({fill.ticker for fill in book.fills if fill.shares})
    held = {
        ticker: _opening_shares(settler, opening, ticker)
        for ticker, holding in opening.book.holdings.items()
        if holding.shares > 0 and ticker in data.instruments and data.market_of(ticker).currency == currency
    }
    if not traded or book.metrics.idle_cash is None:
        return None
    moves = {ticker: _moves(settler, ticker, sessions) for ticker in held or traded}
    returns = np.array([move.whole for move in moves.values()])
    if held:
        values = np.array([held[ticker] * move.close_before for ticker, move in moves.items()])
    else:
        values = np.cumprod(1 + returns, axis=1) / (1 + returns)
    matched = np.log1p((1 - book.metrics.idle_cash) * (values * returns).sum(axis=0) / values.sum(axis=0))
    differences = own - matched
    basket = Basket.OPENING_HOLDINGS if held else Basket.TRADED_NAMES
    return SameCash(book.metrics.idle_cash, basket, read_sequence(differences[np.isfinite(differences)]))


def shuffled_dates(settler: Settler, opening: Opening, book: ShadowBook) -> ShuffledDates | None:
    """Before costs, which every timing pays alike."""
    sessions = days64(point.session for point in book.curve)
    fills: defaultdict[str, list[BookFill]] = defaultdict(list)
    for fill in book.fills:
        if fill.shares:
            fills[fill.ticker].append(fill)
    if not fills or len(sessions) < 2:
        return None
    gains = np.zeros(2 * len(sessions))
    for ticker, own in fills.items():
        moves = _moves(settler, ticker, sessions)
        returns = np.column_stack([moves.overnight, moves.daytime]).ravel()
        weights = _weights(own, _opening_shares(settler, opening, ticker), moves, sessions, book)
        # A circular cross-correlation: the gain at every shift, at once.
        gains += np.fft.irfft(np.fft.rfft(returns) * np.fft.rfft(weights).conj())
    real, shifted = gains[0], gains[2::2]
    beaten = int((real > shifted + _TIE).sum())
    return ShuffledDates(len(shifted), beaten, known(1 - beaten / len(sessions)) or 0.0)


def _weights(fills: list[BookFill], opened_with: float, moves: _Moves, sessions: Days, book: ShadowBook) -> Floats:
    """The name's share of the book, for each night and each day.

    It is fixed at each trade: a share that drifted with the price would carry the price's path to other dates.
    """

    def weight(shares: float, place: int, price: float) -> float:
        equity = (book.curve[place - 1].equity if place else book.opening_equity) or book.curve[place].equity
        return shares * price / equity if equity and shares else 0.0

    held = opened_with
    weights = np.full(2 * len(sessions), weight(held, 0, moves.close_before[0]))
    for fill in fills:
        place, price = int(np.searchsorted(sessions, day64(fill.session))), float(fill.price)
        held += float(fill.shares if fill.side is Side.BUY else -fill.shares) / moves.units[place]
        # A fill later than the open gets no credit for the move that triggered it.
        start = 2 * place + (1 if price == moves.open[place] else 2)
        weights[start:] = weight(held, place, price * moves.units[place])
    return weights


def _opening_shares(settler: Settler, opening: Opening, ticker: str) -> float:
    """Counted in original shares, which no split changes."""
    units = settler.data.prices[ticker].units(days64([opening.day]))
    return max(float(opening.book.shares(ticker)), 0.0) / float(units[0])
