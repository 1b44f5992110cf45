"""Which real trade, if any, carried out a call, and whether one still could."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime

from clawock_assets.domain.book.outcomes import Outcome
from clawock_assets.domain.market.portfolio import Trade
from clawock_assets.domain.market.sessions import Calendar
from clawock_assets.domain.proposals.records import Call


class TradeIndex:
    def __init__(self, trades: Iterable[Trade]) -> None:
        self._by_ticker: defaultdict[str, list[Trade]] = defaultdict(list)
        for trade in sorted(trades, key=lambda trade: trade.day):
            self._by_ticker[trade.ticker].append(trade)

    def following(self, call: Call, calendar: Calendar) -> Trade | None:
        """The first trade that names the call, or else goes its way within its window and names no other."""
        trades = [trade for trade in self._by_ticker.get(call.ticker, ()) if trade.side is call.action.side]
        if not trades or call.first_session is None:
            return None
        first = calendar.index_from(call.first_session)
        for trade in trades:
            within = 0 <= calendar.index_through(trade.day) - first < call.valid_for_sessions
            if trade.decision_id == call.decision_id or (within and trade.decision_id is None):
                return trade
        return None


def can_still_trigger(call: Call, outcome: Outcome, calendar: Calendar, at: datetime) -> bool:
    """Judged by the sessions that had closed by then, whatever later bars have shown since."""
    decided = (outcome.decided_on or date.max) <= (calendar.last_closed(at) or date.min)
    return not (decided or window_has_closed(call, calendar, at))


def window_has_closed(call: Call, calendar: Calendar, at: datetime) -> bool:
    if call.first_session is None:
        return True
    closed = calendar.index_through(calendar.last_closed(at) or date.min)
    return calendar.index_from(call.first_session) + call.valid_for_sessions - 1 <= closed
