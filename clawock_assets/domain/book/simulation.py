"""Plays one currency's fills into a book, beside a twin that only holds."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import IntEnum
from functools import partial
from operator import itemgetter

import numpy as np

from clawock_assets.domain.book.account import Account, BookFill, Cap
from clawock_assets.domain.book.outcomes import Fill, Outcome
from clawock_assets.domain.book.settlement import Settler
from clawock_assets.domain.core.bulk import collector_paused
from clawock_assets.domain.core.money import ZERO, cents, exact
from clawock_assets.domain.facts.real_book import Book, restated_shares
from clawock_assets.domain.market.costs import CostModel
from clawock_assets.domain.market.portfolio import Deposit, Side
from clawock_assets.domain.proposals.records import Call
from clawock_assets.domain.proposals.vocabulary import Action


class _Phase(IntEnum):
    """The order of things within a session."""

    SPLIT = 0
    DIVIDEND = 1
    DEPOSIT = 2
    SELL = 3
    BUY = 4
    BUY_BACK = 5


@dataclass(frozen=True, slots=True)
class Opening:
    """The real book at the start of the first plan date, and the cash paid in or out since."""

    day: date
    book: Book
    deposits: Sequence[Deposit]


class Simulation:
    """`through` is each market's last session to play. Cash is never negative, and there are no shorts."""

    def __init__(self, settler: Settler, currency: str, opening: Opening, through: Mapping[str, date]) -> None:
        self.settler, self.data, self.currency = settler, settler.data, currency
        self.opening, self.through = opening, through
        held = {t: h for t, h in opening.book.holdings.items() if self._is_ours(t) and h.shares > 0}
        cash = max(opening.book.cash.get(currency, ZERO), ZERO)
        self.net, self.twin = Account(cash, dict(held)), Account(cash, dict(held))
        self.fills: list[BookFill] = []
        self.deposits: list[Deposit] = []
        self.unpriced: list[tuple[date, str]] = []
        """Buy-backs that had no close to trade at."""
        self._steps: list[tuple[date, _Phase, Callable[[], None]]] = []
        self._swap_cash: defaultdict[object, Decimal] = defaultdict(Decimal)
        self._sold: dict[str, BookFill] = {}
        self._costs: dict[str, tuple[CostModel, bool]] = {}
        """For each ticker that the book has met: its market's costs, and whether it is a fund."""
        self._plan_deposits()

    @collector_paused()
    def play(self, settled: Sequence[tuple[Call, Outcome]], before: date = date.max) -> "Simulation":
        """Stopped `before` a session, it can be played on with calls that fill from then on."""
        tickers = set(filter(self._is_ours, {call.ticker for call, _ in settled}))
        ours = [pair for pair in settled if pair[0].ticker in tickers]
        swaps = {call.swap_key for call, _ in ours if call.group_id and call.action.side is Side.SELL}
        traded = set(self.net.holdings)
        for call, outcome in ours:
            if outcome.fill and call.shares and call.action.side:
                traded.add(call.ticker)
                self._plan_fill(call, outcome.fill, call.shares, bool(swaps) and call.swap_key in swaps)
        for ticker in sorted(traded - self._costs.keys()):
            self._plan_actions(ticker)
            self._costs[ticker] = self.data.market_of(ticker).costs, self.data.instruments[ticker].is_fund
        # The sort is stable, which keeps filing order within a phase.
        self._steps.sort(key=itemgetter(0, 1))
        due = bisect_left(self._steps, before, key=itemgetter(0))
        for _, _, step in self._steps[:due]:
            step()
        del self._steps[:due]
        return self

    def _is_ours(self, ticker: str) -> bool:
        return ticker in self.data.instruments and self.data.market_of(ticker).currency == self.currency

    def _plan(self, ticker: str, session: date, phase: _Phase, step: Callable[[], None]) -> None:
        if session <= self.through.get(self.data.instruments[ticker].market, date.min):
            self._steps.append((session, phase, step))

    def _plan_fill(self, call: Call, fill: Fill, shares: Decimal, in_swap: bool) -> None:
        multiple = self.data.prices[call.ticker].share_multiple(call.shares_day, call.bars_version, fill.session)
        wanted, price = restated_shares(shares, multiple), exact(fill.price)
        if call.action.side is Side.BUY:
            self._plan(
                call.ticker,
                fill.session,
                _Phase.BUY,
                partial(self._buy, call, fill.session, wanted, price, in_swap),
            )
            return
        self._plan(call.ticker, fill.session, _Phase.SELL, partial(self._sell, call, fill.session, wanted, price))
        if call.action is Action.T_ONLY:
            self._plan_buy_back(call, fill.session)

    def _plan_buy_back(self, call: Call, sold_on: date) -> None:
        calendar = self.data.calendar_of(call.ticker)
        if (following := calendar.index_from(sold_on) + 1) < len(calendar.days):
            self._plan(call.ticker, calendar.day(following), _Phase.BUY_BACK, partial(self._buy_back, call, following))

    def _plan_actions(self, ticker: str) -> None:
        history, start = self.data.prices[ticker], self.opening.day
        for account in (self.net, self.twin):
            # The opening book is already in the shares of its own day.
            for split in (split for split in history.splits if split.applied and split.session > start):
                self._plan(
                    ticker,
                    split.session,
                    _Phase.SPLIT,
                    partial(account.split, split.session, ticker, exact(split.ratio)),
                )
            for paid in (paid for paid in history.dividends if paid.session >= start):
                step = partial(account.pay_dividend, paid.session, ticker, exact(paid.amount))
                self._plan(ticker, paid.session, _Phase.DIVIDEND, step)

    def _plan_deposits(self) -> None:
        markets = [name for name in self.through if self.data.markets[name].currency == self.currency]
        for deposit in self.opening.deposits:
            if markets and deposit.currency == self.currency and deposit.day >= self.opening.day:
                session, market = min((self.data.calendars[name].session_from(deposit.day), name) for name in markets)
                if session <= self.through[market]:
                    self._steps.append((session, _Phase.DEPOSIT, partial(self._deposit, session, deposit.amount)))

    def _deposit(self, session: date, amount: Decimal) -> None:
        # Both books must part with the same cash, or a withdrawal would count as a gain for one of them.
        amount = max(amount, -self.net.cash, -self.twin.cash)
        self.net.credit(session, amount)
        self.twin.credit(session, amount)
        self.deposits.append(Deposit(session, self.currency, amount))

    def _sell(self, call: Call, session: date, wanted: Decimal, price: Decimal) -> None:
        shares = min(wanted, self.net.holding(call.ticker).shares)
        fill = self._fill(call, session, Side.SELL, wanted, shares, price, Cap.INVENTORY)
        if self.net.cash + fill.cash_flow < 0:  # The minimum commission is more than the sale brings.
            fill = self._fill(call, session, Side.SELL, wanted, ZERO, price, Cap.CASH)
        self._sold[call.decision_id] = fill
        if call.group_id:
            self._swap_cash[call.swap_key] += fill.cash_flow
        self._record(fill)

    def _buy(self, call: Call, session: date, wanted: Decimal, price: Decimal, in_swap: bool) -> None:
        budget, cap = self.net.cash, Cap.CASH
        if in_swap and self._swap_cash[call.swap_key] < budget:
            budget, cap = self._swap_cash[call.swap_key], Cap.SWAP_PROCEEDS
        fill = self._fill(call, session, Side.BUY, wanted, wanted, price, cap)
        if -fill.cash_flow > budget:
            costs, fund = self._costs[call.ticker]
            shares = costs.affordable(budget, price, self.data.lot_of(call.ticker) or 1, session, fund)
            fill = self._fill(call, session, Side.BUY, wanted, shares, price, cap)
        if in_swap:
            self._swap_cash[call.swap_key] += fill.cash_flow
        self._record(fill)

    def _buy_back(self, call: Call, place: int) -> None:
        sale, grid = (
            self._sold[call.decision_id],
            self.settler.grid(self.data.instruments[call.ticker].market),
        )
        session, row = grid.calendar.day(place), np.array([grid.row(call.ticker)])
        close = float(grid.close[grid.cells(row, np.array([place]))][0])
        if sale.shares and (np.isnan(close) or grid.crosses_suspect(row, np.array([place - 1]), np.array([place]))[0]):
            self.unpriced.append((session, call.ticker))
        elif sale.shares:
            multiple = self.data.prices[call.ticker].split_multiple(sale.session, session)
            self._buy(call, session, restated_shares(sale.shares, multiple), exact(close), in_swap=False)

    def _fill(
        self, call: Call, session: date, side: Side, wanted: Decimal, shares: Decimal, price: Decimal, cap: Cap
    ) -> BookFill:
        costs, fund = self._costs[call.ticker]
        cost, notional = costs.cost(side, shares, price, session, fund) if shares else ZERO, cents(shares * price)
        flow, capped_by = (notional if side is Side.SELL else -notional) - cost, cap if shares < wanted else None
        return BookFill(
            session, call.decision_id, call.ticker, side, wanted, shares, price, cost, capped_by, notional, flow
        )

    def _record(self, fill: BookFill) -> None:
        self.fills.append(fill)
        if fill.shares:
            self.net.trade(fill)
