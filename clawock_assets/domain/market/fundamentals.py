"""Figures from a company's accounts, known from the day that they were filed."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, slots=True)
class Fundamental:
    """One period's figures as one filing stated them. A restatement is another record, known later."""

    ticker: str
    period_end: date
    months: int
    """The length of the period: 3, 6 or 12."""
    known_at: datetime
    revenue: float | None = None
    gross_profit: float | None = None
    operating_income: float | None = None
    net_income: float | None = None
    total_assets: float | None = None
