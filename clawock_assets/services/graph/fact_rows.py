"""The rows of the assets that describe the market, for a span of sessions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clawock_assets.domain.core.time import day64
from clawock_assets.domain.facts.factors import MEASUREMENTS
from clawock_assets.domain.market.bars import BAR_FIELDS
from clawock_assets.domain.market.prices import NO_ROWS
from clawock_assets.services.graph.rows import EventRow, LedgerRow
from clawock_assets.services.ledgers import Ledgers, keep_ledger
from clawock_assets.services.view import DeskView
from clawock_assets.store.derived import ArrayRows, RecordRows, Span


def bar_rows(view: DeskView, span: Span) -> ArrayRows:
    parts = []
    for ticker, all_bars in [
        ("", NO_ROWS.bars),
        *((t, history.bars) for t, history in view.data.prices.items()),
    ]:
        bars = all_bars.take((all_bars.session >= day64(span.first_day)) & (all_bars.session <= day64(span.last_day)))
        named: dict[str, NDArray[Any]] = {"session": bars.session, "ticker": np.full(len(bars), ticker)}
        parts.append(named | {name: bars.field(name) for name in BAR_FIELDS})
    return ArrayRows.sorted_from(parts)


def event_rows(view: DeskView, span: Span) -> RecordRows:
    rows = [
        EventRow(
            report.known_at.date(),
            report.ticker,
            event_id,
            report.known_at,
            report.type,
            report.title,
            report.source,
        )
        for reports in view.data.reports.values()
        for event_id, report in reports
        if report.known_at and span.first_day <= report.known_at.date() <= span.last_day
    ]
    return RecordRows(EventRow, sorted(rows, key=lambda row: (row.known_at, row.ticker)))


def factor_rows(view: DeskView, span: Span) -> ArrayRows:
    parts = []
    for market, calendar in view.data.calendars.items():
        # One session more than the span, because its first ledger stands on the session before.
        before = calendar.day(max(calendar.index_from(span.first_day) - 1, 0))
        panel = view.facts.factors(market, calendar.between(before, span.last_day))
        inside = (panel.sessions >= day64(span.first_day)) & (panel.sessions <= day64(span.last_day))
        tickers, sessions = np.nonzero(panel.traded & inside)
        named: dict[str, NDArray[Any]] = {
            "session": panel.sessions[sessions],
            "ticker": np.array(panel.tickers, str)[tickers],
        }
        parts.append(named | {name: panel.values[name][tickers, sessions].round(6) for name in MEASUREMENTS})
    return ArrayRows.sorted_from(parts)


def ledger_rows(view: DeskView, span: Span) -> RecordRows:
    """Only the span's last ledger is kept whole. Any other is built again, to the same id, when a plan needs it."""
    ledgers = Ledgers(view)
    cuts = [ledgers.cut(session) for session in span.sessions if view.cutoff(session) <= view.now]
    ledgers.expect(cuts)
    rows = []
    for cut in cuts:
        ledger = ledgers.build(cut)
        stale = tuple(ticker for ticker, row in ledger.tickers.items() if row.stale)
        held = tuple(ticker for ticker, row in ledger.tickers.items() if row.position)
        rows.append(LedgerRow(cut.day, ledger.ledger_id, cut.at, len(ledger.tickers), stale, held))
        if cut == cuts[-1]:
            keep_ledger(view.desk, ledger)
    return RecordRows(LedgerRow, rows)
