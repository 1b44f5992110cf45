"""Everything that a rule may look at, and the form of what it says."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from clawock_assets.domain.core.findings import Channel
from clawock_assets.domain.core.money import exact
from clawock_assets.domain.facts.ledger import FactLedger, TickerRow
from clawock_assets.domain.facts.receipts import Receipt
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.market.portfolio import Side
from clawock_assets.domain.proposals.plan import Decision
from clawock_assets.domain.proposals.records import Author, Call


@dataclass(frozen=True, slots=True)
class Order:
    """A decision with its time fixed, its ledger row found and its size turned into shares."""

    index: int
    decision_id: str
    decision: Decision
    author: Author
    decided_at: datetime
    first_session: date | None
    row: TickerRow | None
    shares: Decimal | None = None

    @property
    def ticker(self) -> str:
        return self.decision.ticker

    @property
    def side(self) -> Side | None:
        return self.decision.action.side

    @property
    def price(self) -> Decimal | None:
        """What feasibility values it at: its trigger, or else the ledger's price."""
        price = self.decision.condition.trigger or (self.row and self.row.price)
        return exact(price) if price else None


@dataclass(frozen=True, slots=True)
class CitedReceipt:
    receipt: Receipt | None
    """None if its stored bytes were altered."""
    issues: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Case:
    ledger: FactLedger
    orders: tuple[Order, ...]
    filed_at: datetime
    backdated: bool
    data: MarketData
    """Not cut: a rule must be able to tell a fact that came later from one that never existed."""
    receipts: Mapping[str, CitedReceipt]
    open_adds: tuple[Call, ...]

    def active(self, side: Side | None = None) -> list[tuple[Order, TickerRow]]:
        """The buys, the sales, or both, among the orders whose ticker the ledger knows."""
        return [(o, o.row) for o in self.orders if o.row and o.side and side in (None, o.side)]


@dataclass(frozen=True, slots=True)
class Problem:
    order: Order | None
    message: str
    observed: float | Decimal | str | None = None
    limit: float | Decimal | str | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    when: str
    check: Callable[[Case], Iterable[Problem]]

    @property
    def channel(self) -> Channel:
        prefix = self.code.partition("_")[0]
        return {"FACT": Channel.FACT, "STRAT": Channel.STRATEGY}.get(prefix, Channel.FEASIBILITY)
