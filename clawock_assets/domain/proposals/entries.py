"""What another agent's log says, in one form whatever program wrote it."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum

from clawock_assets.domain.facts.real_book import Statement
from clawock_assets.domain.market.portfolio import Side
from clawock_assets.domain.proposals.records import BookKey


class Rating(StrEnum):
    BUY = "buy"
    OVERWEIGHT = "overweight"
    HOLD = "hold"
    UNDERWEIGHT = "underweight"
    SELL = "sell"

    @property
    def side(self) -> Side | None:
        return None if self is Rating.HOLD else Side.BUY if self in (Rating.BUY, Rating.OVERWEIGHT) else Side.SELL


@dataclass(frozen=True, slots=True)
class Intent:
    """A rating alone, a rating with shares or an amount, or a weight alone."""

    rating: Rating | None = None
    shares: Decimal | None = None
    amount: Decimal | None = None
    currency: str | None = None
    """The amount's; by default the ticker's own."""
    weight: Decimal | None = None
    """A target share of the currency's book. Below zero it is a short, which is followed as far as selling out."""

    @property
    def is_target(self) -> bool:
        """Whether it says where the position should end up, and not how much to trade."""
        return self.shares is None and self.amount is None and self.rating is not Rating.HOLD


@dataclass(frozen=True, slots=True)
class LogEntry:
    """Either it has a day, a ticker and an intent, or it has a failure. A failure is never a hold."""

    agent: str
    where: str = ""
    """The place in its file, if the file has several entries."""
    day: date | None = None
    ticker: str | None = None
    intent: Intent | None = None
    failure: str | None = None
    stamp: datetime | None = None
    """When it was decided, if the log gives a time. Without a zone it is the market's time."""
    model: str | None = None
    replicate: str | None = None
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class LogBook:
    """What some imported methods started from. Stored data: a field may be added only with a default."""

    keys: tuple[BookKey, ...]
    sleeves: tuple[str, ...]
    statement: Statement | None
    """The book that was assumed for them; None where they started from the real one."""
