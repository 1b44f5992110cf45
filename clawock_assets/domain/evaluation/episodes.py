"""Repeating a call day after day is one opinion, not many. An episode is such a run."""

from collections.abc import Sequence

import numpy as np

from clawock_assets.domain.core.digests import make_id
from clawock_assets.domain.core.time import day64
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.proposals.records import Call

LONGEST_GAP = 4
LONGEST_RUN = 20


def episode_ids(calls: Sequence[Call], data: MarketData) -> list[str]:
    sessions = [_session_number(call, data) for call in calls]
    ids = [""] * len(calls)
    running: dict[tuple[str, ...], tuple[int, int, str]] = {}
    for place in sorted(range(len(calls)), key=sessions.__getitem__):
        call, session = calls[place], sessions[place]
        key = (call.ticker, call.strategy_id, call.action, call.author.replicate)
        first, previous, episode_id = running.get(key, (session, session, ""))
        if not episode_id or session - previous > LONGEST_GAP or session - first >= LONGEST_RUN:
            first, episode_id = session, make_id("epi", (key, call.first_session or call.plan_date))
        running[key], ids[place] = (first, session, episode_id), episode_id
    return ids


def _session_number(call: Call, data: MarketData) -> int:
    market, day = data.market_name(call.ticker), call.first_session or call.plan_date
    return data.calendars[market].index_from(day) if market else int(np.busday_count("1970-01-01", day64(day)))
