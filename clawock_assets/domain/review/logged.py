"""Reviews an entry of another agent's log. It gets the fact checks only, and so needs no ledger.

An entry states no level, claim or citation: the one fact that it can get wrong is that its ticker has a price.
"""

from datetime import date, datetime, timedelta

import numpy as np

from clawock_assets.domain.core.findings import Channel, Finding
from clawock_assets.domain.core.time import as_date, day64
from clawock_assets.domain.facts.ledger import PRICEABLE_FOR_DAYS
from clawock_assets.domain.facts.real_book import BookKind
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.market.portfolio import Side
from clawock_assets.domain.market.tickers import nearest_hint
from clawock_assets.domain.proposals.entries import Intent
from clawock_assets.domain.proposals.evidence import Evidence, ModelRegistry
from clawock_assets.domain.proposals.records import UNREVIEWED, Author, Call, ReviewStatus
from clawock_assets.domain.proposals.vocabulary import Action

NOT_PRICEABLE = "FACT_TICKER_NOT_PRICEABLE"
_ACTIONS = {Side.BUY: Action.ADD_ONLY_ON_TRIGGER, Side.SELL: Action.CUT, None: Action.HOLD_AND_WATCH}


def review_entry(
    decision_id: str,
    author: Author,
    day: date,
    ticker: str,
    intent: Intent,
    decided_at: datetime,
    *,
    data: MarketData,
    models: ModelRegistry,
    now: datetime,
) -> tuple[Call, Finding | None]:
    """The call, still without a size, and what refuses it."""
    market = data.market_name(ticker)
    calendar = data.calendars[market] if market else None
    session = calendar.first_tradable(day, decided_at) if calendar else None
    forward = calendar and session and now < calendar.open_of(session)
    reason = _why_not_priceable(data, ticker, session)
    call = Call(
        decision_id=decision_id,
        plan_date=day,
        ticker=ticker,
        action=_ACTIONS[intent.rating.side if intent.rating else None],
        author=author,
        decided_at=min(decided_at, now),
        first_session=session,
        evidence=Evidence.FORWARD if forward else models.late_grade(author.model, day),
        status=ReviewStatus.REFUSED if reason else ReviewStatus.FILED,
        policy_review=UNREVIEWED,
        refused_for=(NOT_PRICEABLE,) if reason else (),
        bars_version=data.versions.bars,
        book=BookKind.PAPER,
    )
    return call, Finding(Channel.FACT, NOT_PRICEABLE, reason, ticker=ticker) if reason else None


def _why_not_priceable(data: MarketData, ticker: str, session: date | None) -> str | None:
    history = data.prices.get(ticker)
    if history is None or history.last_session is None:
        return f"{ticker} has no bars. {nearest_hint(ticker, data.prices)}Add its prices."
    calendar, sessions = data.calendar_of(ticker), history.bars.session
    # Sized now, it could not allow for the fills of the sessions in between.
    if session is None or calendar.index_from(session) - 1 > calendar.index_from(history.last_session):
        return f"{ticker}'s bars end on {history.last_session}, before the entry. Add later prices."
    place = int(np.searchsorted(sessions, day64(session))) - 1
    if place < 0:
        return f"{ticker}'s bars start on {as_date(sessions[0])}, after the entry. Add earlier prices."
    if as_date(sessions[place]) < calendar.day(calendar.index_from(session) - 1) - timedelta(PRICEABLE_FOR_DAYS):
        return f"{ticker} has no bar in the {PRICEABLE_FOR_DAYS} days before the entry. Add the missing prices."
    return None
