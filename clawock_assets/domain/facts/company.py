"""What a company's filings and its insiders' trades said by a cut."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from clawock_assets.domain.core.arrays import known
from clawock_assets.domain.market.events import EventReport, EventType
from clawock_assets.domain.market.fundamentals import Fundamental

INSIDER_WINDOW = timedelta(days=90)
_STALE_ACCOUNTS = timedelta(days=550)


def current_accounts(filed: Sequence[Fundamental]) -> list[Fundamental]:
    """Each period as last filed, oldest first; of two that end together, the longer comes last."""
    return [record for _, record in sorted({(r.period_end, r.months): r for r in filed}.items())]


def revenue_growth(filed: Sequence[Fundamental], cut: datetime) -> float | None:
    """Percent, of the latest period over the same period a year before."""
    periods = [record for record in current_accounts(filed) if record.revenue is not None]
    if not periods or cut.date() - periods[-1].period_end > _STALE_ACCOUNTS:
        return None
    latest = periods[-1]
    for earlier in periods:
        # Fiscal years of 52 and 53 weeks do not end on the same date.
        a_year_before = abs((latest.period_end - earlier.period_end).days - 365) <= 14
        if a_year_before and earlier.months == latest.months and (earlier.revenue or 0) > 0:
            return known(((latest.revenue or 0) / (earlier.revenue or 1) - 1) * 100)
    return None


def net_insider_flow(events: Sequence[EventReport], cut: datetime) -> float | None:
    """Purchases less sales over 90 days. With no insider filing in that time it is unknown, not zero."""
    since = (cut - INSIDER_WINDOW).date()
    reports = [e for e in events if e.type is EventType.INSIDER_TRADE and (e.day or since) >= since]
    trades = [(report.insider_shares, report.insider_price) for report in reports if report.insider_shares]
    if not reports or any(price is None for _, price in trades):
        return None
    return known(sum(shares * (price or 0) for shares, price in trades), 2)
