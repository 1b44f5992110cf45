"""What is wrong with a ticker's stored bars. Gaps are reported, and never filled."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np

from clawock_assets.domain.core.time import as_date
from clawock_assets.domain.market.data import MarketData

STALE_AFTER_SESSIONS = 3


@dataclass(frozen=True, slots=True)
class TickerHealth:
    ticker: str
    last_session: date | None
    sessions_behind: int | None
    stale: bool
    gaps: tuple[date, ...]
    suspects: tuple[date, ...]


def is_stale(sessions_behind: int | None) -> bool:
    return sessions_behind is None or sessions_behind > STALE_AFTER_SESSIONS


def ticker_health(data: MarketData, ticker: str, now: datetime) -> TickerHealth:
    history, calendar = data.history(ticker), data.calendar_of(ticker)
    last, sessions = history.last_session, history.bars.session
    expected = calendar.between(as_date(sessions[0]), last) if last else sessions
    gaps = np.setdiff1d(expected, sessions, assume_unique=True)
    behind = calendar.sessions_behind(last, now)
    stale = is_stale(behind) and not data.instruments[ticker].retired
    return TickerHealth(ticker, last, behind, stale, tuple(map(as_date, gaps)), tuple(history.suspects))


def suspects_note(ticker: str, suspects: Sequence[date]) -> str:
    return (
        f"{ticker} has a suspected split on {', '.join(map(str, suspects))}. Numbers across it are withheld until "
        "`clawock import actions` records a split or a genuine move on that date. If the jump is where two files "
        "meet, import the whole history from one download, with --revise."
    )
