"""One currency's cash and shares, and the exact arithmetic of changing them."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from clawock_assets.domain.core.money import ZERO, cents
from clawock_assets.domain.facts.real_book import bought, restated, sold
from clawock_assets.domain.market.portfolio import Holding, Side


class Cap(StrEnum):
    """What made a fill smaller than its call."""

    INVENTORY = "inventory"
    CASH = "cash"
    SWAP_PROCEEDS = "swap_proceeds"


class BookFill(NamedTuple):
    session: date
    decision_id: str
    ticker: str
    side: Side
    requested: Decimal
    shares: Decimal
    price: Decimal
    cost: Decimal
    capped_by: Cap | None
    notional: Decimal
    cash_flow: Decimal


@dataclass(slots=True)
class Account:
    """Changes as a simulation runs, and keeps each change with its session so that curves can be drawn after."""

    cash: Decimal
    holdings: dict[str, Holding]
    cash_steps: list[tuple[date, Decimal]] = field(default_factory=list)
    share_steps: dict[str, list[tuple[date, Decimal]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.cash_steps.append((date.min, self.cash))
        self.share_steps.update({ticker: [(date.min, held.shares)] for ticker, held in self.holdings.items()})

    def holding(self, ticker: str) -> Holding:
        return self.holdings.get(ticker) or Holding(ticker, ZERO)

    def credit(self, session: date, amount: Decimal) -> None:
        self.cash += amount
        self.cash_steps.append((session, self.cash))

    def split(self, session: date, ticker: str, ratio: Decimal) -> None:
        if ticker in self.holdings:
            self._hold(session, restated(self.holdings[ticker], ratio))

    def pay_dividend(self, session: date, ticker: str, amount: Decimal) -> None:
        if ticker in self.holdings:
            self.credit(session, cents(self.holdings[ticker].shares * amount))

    def trade(self, fill: BookFill) -> None:
        held = self.holding(fill.ticker)
        self._hold(
            fill.session,
            bought(held, fill.shares, fill.price) if fill.side is Side.BUY else sold(held, fill.shares),
        )
        self.credit(fill.session, fill.cash_flow)

    def _hold(self, session: date, holding: Holding) -> None:
        self.holdings[holding.ticker] = holding
        if holding.ticker not in self.share_steps:
            self.share_steps[holding.ticker] = [(date.min, ZERO)]
        self.share_steps[holding.ticker].append((session, holding.shares))
