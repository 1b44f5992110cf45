"""News, filings, earnings and insider trades, with the time at which each could be known."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import StrEnum

from clawock_assets.domain.core.digests import make_id


class EventType(StrEnum):
    ANNUAL_REPORT = "annual_report"
    QUARTERLY_REPORT = "quarterly_report"
    CURRENT_REPORT = "current_report"
    EARNINGS = "earnings"
    REGULATORY = "regulatory"
    FINANCING = "financing"
    CONTRACT = "contract"
    PRODUCT = "product"
    OWNERSHIP = "ownership"
    INSIDER_TRADE = "insider_trade"
    RATING = "rating"
    NEWS = "news"


@dataclass(frozen=True, slots=True)
class EventReport:
    """One source's account of an event."""

    ticker: str
    day: date | None
    """The day that it is dated, in its market's zone: of publication, or of an insider's trade."""
    known_at: datetime | None
    """The latest time at which it can have become public. None if undated: then it cannot be cited."""
    type: EventType
    title: str
    source: str | None = None
    link: str | None = None
    eps_actual: float | None = None
    eps_estimate: float | None = None
    insider_shares: float | None = None
    """Positive for a purchase, negative for a sale; None for grants, exercises and gifts."""
    insider_price: float | None = None
    reference: str | None = None
    """The publisher's own key, where two events can share a day and a title."""

    @property
    def event_id(self) -> str:
        """The same for every source that carries the same story on the same day."""
        figures = (self.eps_actual, self.insider_shares, self.insider_price, self.reference)
        return make_id("evt", (self.ticker, self.day, self.type, title_words(self.title), figures))


@dataclass(frozen=True, slots=True)
class Event:
    """An event as it stood at a cut: its earliest report, and every source that had carried it by then."""

    event_id: str
    observed: EventReport
    sources: tuple[str, ...]


def title_words(title: str) -> list[str]:
    return re.findall(r"\w+", title.casefold())


def merge_reports(reports: Iterable[tuple[str, EventReport]]) -> list[Event]:
    """Duplicates count once, and corroborate. Takes (event id, report) pairs, earliest first."""
    events: dict[str, Event] = {}
    for event_id, report in reports:
        event = events.get(event_id) or Event(event_id, report, ())
        if report.source and report.source not in event.sources:
            event = replace(event, sources=(*event.sources, report.source))
        events[event_id] = event
    return list(events.values())
