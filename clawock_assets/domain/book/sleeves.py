"""Turns a log's ratings, weights and amounts into shares, against the book that its earlier entries left.

A sleeve is one name's part of a book: its shares, and the cash that its own trades have freed. Dividends and the
change from whole lots stay outside, as they do in the twin, so that always saying Buy equals holding.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import numpy as np

from clawock_assets.domain.book.outcomes import Outcome
from clawock_assets.domain.book.settlement import Settler
from clawock_assets.domain.book.simulation import Opening, Simulation
from clawock_assets.domain.core.money import ZERO, cents, exact, whole_lots
from clawock_assets.domain.core.time import as_date, day64
from clawock_assets.domain.facts.real_book import Statement, restated_shares
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.market.portfolio import Holding, Side
from clawock_assets.domain.proposals.entries import Intent, Rating
from clawock_assets.domain.proposals.records import Call
from clawock_assets.domain.proposals.vocabulary import Action

STARTING_EQUITY = Decimal(100_000)
SIZING_RULE = "sleeves of Buy 100%, Overweight at least 75%, Underweight at most 25%, Sell 0, or as stated"
_INVESTED = {
    Rating.BUY: Decimal(1),
    Rating.OVERWEIGHT: Decimal("0.75"),
    Rating.UNDERWEIGHT: Decimal("0.25"),
    Rating.SELL: ZERO,
}
_A_DAY = timedelta(days=1)


def close_before(data: MarketData, ticker: str, session: date) -> Decimal | None:
    """The last close before the session, in the shares of the day before it."""
    history = data.prices[ticker]
    place = int(np.searchsorted(history.bars.session, day64(session))) - 1
    if place < 0:
        return None
    multiple = history.split_multiple(as_date(history.bars.session[place]), session - _A_DAY)
    return exact(float(history.bars.close[place])) / multiple


def by_currency(data: MarketData, tickers: Sequence[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for ticker in tickers:
        grouped[data.market_of(ticker).currency].append(ticker)
    return dict(grouped)


def equal_sleeves(data: MarketData, tickers: Sequence[str], day: date) -> Statement:
    """Each currency's starting equity in equal parts of the names that have a close before the day."""
    holdings, cash = [], {}
    for currency, names in by_currency(data, tickers).items():
        closes = {ticker: close for ticker in names if (close := close_before(data, ticker, day))}
        cash[currency] = STARTING_EQUITY
        for ticker, close in closes.items():
            price = close / data.prices[ticker].split_multiple(day - _A_DAY, day)
            if shares := whole_lots(STARTING_EQUITY / len(closes) / price, data.lot_of(ticker) or 1):
                holdings.append(Holding(ticker, shares))
                cash[currency] -= cents(shares * price)
    return Statement(day, True, tuple(holdings), cash)


class Sizer:
    """One method's book in one currency. Every size comes from the closes before the call's first session."""

    def __init__(self, settler: Settler, currency: str, opening: Opening, sleeve_cash: Mapping[str, Decimal]) -> None:
        self._settler, self._data = settler, settler.data
        ends = {market: last for market in self._data.markets if (last := self._data.observed_through(market))}
        self._simulation = Simulation(settler, currency, opening, ends)
        self._cash = defaultdict(Decimal, sleeve_cash)
        self._counted = 0

    def size(self, earlier: Sequence[Call], wanted: Sequence[tuple[Call, Intent]]) -> list[Call]:
        """`earlier` calls have their sizes already. Amounts are in the ticker's currency. The order is kept."""
        by_session: defaultdict[date, list[int]] = defaultdict(list)
        calls = [call for call, _ in wanted]
        for place, call in enumerate(calls):
            by_session[call.first_session or date.max].append(place)
        # A market order fills at the same open whatever its side and size.
        outcomes = self._settler.settle([replace(call, action=Action.CUT) for call in calls])
        unplayed: list[tuple[Call, Outcome]] = list(zip(earlier, self._settler.settle(earlier), strict=True))
        for session, places in sorted(by_session.items()):
            self._play(unplayed, session)
            equity = self._equity(session) if any(wanted[place][1].weight for place in places) else ZERO
            # Friday's and Saturday's targets would both trade on Monday: the later one is what the agent wants.
            latest = {calls[place].ticker: place for place in places if wanted[place][1].is_target}
            for place in places:
                call, intent = wanted[place]
                overtaken = intent.is_target and latest[call.ticker] != place
                calls[place] = self._sized(call, intent, session, equity, overtaken)
            unplayed = [(calls[place], outcomes[place]) for place in places]
        return calls

    def _play(self, settled: Sequence[tuple[Call, Outcome]], before: date) -> None:
        fills = self._simulation.play(settled, before).fills
        for fill in fills[self._counted :]:
            self._cash[fill.ticker] += fill.cash_flow
        self._counted = len(fills)

    def _held(self, ticker: str, session: date) -> Decimal:
        shares = self._simulation.net.holding(ticker).shares
        opened = max(self._simulation.opening.day, session - _A_DAY)
        # The opening book is in the shares of its own day, a split on that day included.
        return restated_shares(shares, self._data.prices[ticker].split_multiple(opened, session - _A_DAY))

    def _equity(self, session: date) -> Decimal:
        account = self._simulation.net
        values = (self._held(t, session) * (close_before(self._data, t, session) or ZERO) for t in account.holdings)
        return account.cash + sum(values, ZERO)

    def _sized(self, call: Call, intent: Intent, session: date, equity: Decimal, overtaken: bool) -> Call:
        held, price = self._held(call.ticker, session), close_before(self._data, call.ticker, session)
        change = self._change(call, intent, session, held, price, equity) if price and not overtaken else ZERO
        return replace(
            call,
            action=_action(intent, held, change),
            shares=abs(change) or None,
            held_shares=held,
            priced_on=session - _A_DAY,
            ledger_price=float(price) if price else None,
        )

    def _change(
        self, call: Call, intent: Intent, session: date, held: Decimal, price: Decimal, equity: Decimal
    ) -> Decimal:
        ticker, rating, lot = call.ticker, intent.rating, self._data.lot_of(call.ticker) or 1
        if rating is None:
            target = max(intent.weight or ZERO, ZERO) * equity / price
            return whole_lots(target - held, lot) if target else -held
        if rating is Rating.HOLD:
            return ZERO
        sign = 1 if rating.side is Side.BUY else -1
        if intent.shares is not None:
            multiple = self._data.prices[ticker].split_multiple(call.plan_date, session - _A_DAY)
            return sign * restated_shares(intent.shares, multiple)
        if intent.amount is not None:
            return sign * whole_lots(intent.amount / price, lot)
        cash, invested = self._cash[ticker], _INVESTED[rating]
        if rating.side is Side.BUY:
            budget = cash - (1 - invested) * (cash + held * price)
            costs, fund = self._data.market_of(ticker).costs, self._data.instruments[ticker].is_fund
            return costs.affordable(budget, price, lot, session, fund)
        excess = max(held - invested * (held + cash / price), ZERO)
        return -min(held, Decimal(math.ceil(excess / lot) * lot))


def _action(intent: Intent, held: Decimal, change: Decimal) -> Action:
    """A rating that finds nothing to trade is still a call, and is scored as one."""
    side = intent.rating.side if intent.rating else Side.BUY if change > 0 else Side.SELL if change else None
    if side is Side.SELL:
        whole = intent.rating is Rating.SELL if intent.rating else -change == held
        return Action.CUT if whole else Action.TRIM_ON_REBOUND
    return Action.ADD_ONLY_ON_TRIGGER if side else Action.HOLD_AND_WATCH
