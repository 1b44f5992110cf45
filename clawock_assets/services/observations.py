"""What is stored about one ticker, as it was known by the end of a day."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np

from clawock_assets.domain.core.arrays import known
from clawock_assets.domain.core.digests import plain
from clawock_assets.domain.core.errors import RefusalError, quoted
from clawock_assets.domain.core.time import as_date, as_datetime, end_of_day
from clawock_assets.domain.facts.factors import factor_panel
from clawock_assets.domain.facts.market_facts import MarketFacts
from clawock_assets.domain.market.bars import PRICE_FIELDS
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.market.health import ticker_health
from clawock_assets.domain.market.tickers import ticker_id, unknown_ticker
from clawock_assets.services.desk import Desk
from clawock_assets.services.receipts import not_in_the_future

DEFAULT_ROWS = 20
MOST_ROWS = 120


@dataclass(frozen=True, slots=True)
class _Request:
    data: MarketData
    facts: MarketFacts
    ticker: str
    count: int
    cut: datetime


def observe(
    desk: Desk, ticker: str, kind: str = "bars", count: int = DEFAULT_ROWS, as_of: date | None = None
) -> dict[str, Any]:
    if kind not in _KINDS:
        raise RefusalError(f"There are no observations of kind {quoted(kind)}. Use one of {', '.join(_KINDS)}.")
    if not 1 <= count <= MOST_ROWS:
        raise RefusalError(f"n is {count}; it must be from 1 to {MOST_ROWS}. Page back with as_of.")
    ticker, day, instruments = ticker_id(ticker), not_in_the_future(desk, as_of), desk.reader.instruments()[0]
    if ticker not in instruments:
        raise unknown_ticker(ticker, instruments)
    # An event belongs to the day on which it came out where the exchange is.
    end = desk.calendars[instruments[ticker].market].end_of(day) if kind == "events" else end_of_day(day)
    cut = min(desk.clock(), end) if as_of else desk.clock()
    data = desk.reader.read(cut, day=day, tickers=None if kind == "factors" else [ticker])
    facts = MarketFacts(data, desk.config.news, desk.config.factors)
    return {"ticker": ticker, "kind": kind, **plain(_KINDS[kind](_Request(data, facts, ticker, count, cut)))}


def _bars(request: _Request) -> dict[str, Any]:
    data, history = request.data, request.data.history(request.ticker)
    rows = history.rows.take(slice(-request.count, None))
    sessions = [as_date(session) for session in rows.bars.session]
    health = ticker_health(data, request.ticker, request.cut)
    missing = [f"No bar for the session of {gap}." for gap in health.gaps if gap > sessions[0]]
    if not sessions:
        missing.append("No bars are stored for that date or before.")
    elif health.sessions_behind:
        missing.append(f"No bars for the {health.sessions_behind} session(s) after {sessions[-1]}.")
    return {
        "source": data.describe_sources(np.unique(rows.entry).tolist()) or None,
        "adjustment": history.basis,
        "observed_through": history.last_session,
        "missing": missing,
        "splits": [split for split in history.splits if sessions and split.applied and split.session > sessions[0]],
        "suspects": [suspect for suspect in health.suspects if suspect > sessions[0]],
        "rows": [
            {
                "session": session,
                **{name: rows.bars.field(name)[row] for name in PRICE_FIELDS},
                "volume": known(rows.bars.volume[row]),
                "degenerate": flat,
                "fetched_at": as_datetime(rows.recorded_at[row]),
            }
            for row, (session, flat) in enumerate(zip(sessions, rows.bars.degenerate, strict=True))
        ],
    }


def _factors(request: _Request) -> dict[str, Any]:
    data, history = request.data, request.data.history(request.ticker)
    if history.last_session is None:
        return {
            "observed_through": None,
            "missing": ["No bars are stored for that date or before."],
            "measurements": {},
        }
    panel = factor_panel(data, data.instruments[request.ticker].market, history.bars.session[-1:])
    measurements = panel.measurements(request.ticker, history.last_session)
    missing = [
        f"{name} cannot be measured from what is stored." for name, value in measurements.items() if value is None
    ]
    return {"observed_through": history.last_session, "missing": missing, "measurements": measurements}


def _events(request: _Request) -> dict[str, Any]:
    news = request.facts.news.of(request.ticker)
    events = news.latest(request.cut, request.count)
    return {
        "observed_through": events[-1].observed.known_at if events else None,
        "missing": [] if events else ["No event is recorded. That is not the same as no news."],
        "total": news.count(request.cut),
        "rows": events,
    }


_KINDS = {"bars": _bars, "factors": _factors, "events": _events}
