"""What the user says about the real book: statements, trades and cash movements."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum


class Side(StrEnum):
    BUY = "buy"
    SELL = "sell"


@dataclass(frozen=True, slots=True)
class Holding:
    ticker: str
    shares: Decimal
    cost_basis: Decimal | None = None
    """The average cost of one share."""


@dataclass(frozen=True, slots=True)
class Trade:
    """Something the broker really did."""

    day: date
    ticker: str
    side: Side
    shares: Decimal
    price: Decimal
    fees: Decimal | None = None
    decision_id: str | None = None


@dataclass(frozen=True, slots=True)
class Deposit:
    """Cash paid in, or taken out if negative."""

    day: date
    currency: str
    amount: Decimal
