"""For each session, a short value that changes whenever anything that could affect that session does.

Every input gets a 64-bit token and the first day that it can affect. A session's fingerprint is the sum of
the tokens up to it, so all sessions cost one pass, and today's bars leave yesterday up to date.
"""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from clawock_assets import __version__
from clawock_assets.domain.core.time import as_date, days64
from clawock_assets.domain.market.portfolio import Deposit, Trade
from clawock_assets.domain.review.rules import authorization
from clawock_assets.services.view import DeskView

_ALWAYS = date(1970, 1, 1)
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Fingerprints:
    def __init__(self, view: DeskView) -> None:
        self._view = view
        dated = [*_market_inputs(view), *_book_inputs(view)]
        hashes = [hashlib.blake2b(repr(item).encode(), digest_size=8).digest() for _, item in dated]
        # Bars are only ever added, so the entry that brought each one is identity enough.
        bars = [history.versions for history in view.data.prices.values()]
        days = np.concatenate([days64(day for day, _ in dated), *(rows.bars.session for rows in bars)])
        tokens = np.concatenate(
            [
                np.frombuffer(b"".join(hashes), "<u8"),
                *(rows.entry.astype(np.uint64) * _ODD_MULTIPLIER for rows in bars),
            ]
        )
        order = np.argsort(days, kind="stable")
        self._days, self._sums = days[order], np.cumsum(tokens[order])

    def of_sessions(self, sessions: Sequence[date]) -> list[str]:
        sums = self._sums[np.searchsorted(self._days, days64(sessions), side="right") - 1].tolist()
        # A ledger cannot be frozen before its cutoff, so passing the cutoff is a change too.
        early = ["-early" * (self._view.cutoff(session) > self._view.now) for session in sessions]
        return [f"{total:016x}{mark}" for total, mark in zip(sums, early, strict=True)]

    def of_everything(self) -> str:
        return f"{int(self._sums[-1]):016x}-{len(self._view.journal.lines)}"


def _market_inputs(view: DeskView) -> Iterator[tuple[date, object]]:
    data = view.data
    yield _ALWAYS, (__version__, view.desk.config, authorization().version, view.desk.synthetic)
    wound_back = _is_wound_back(view)
    for ticker, history in data.prices.items():
        yield (as_date(history.bars.session[0]) if len(history.bars) else _ALWAYS), data.instruments[ticker]
        for split in history.splits:
            yield (_ALWAYS if wound_back else split.session), (ticker, split)
        yield from ((_ALWAYS if wound_back else suspect, (ticker, suspect)) for suspect in history.suspects)
        yield from ((dividend.session, (ticker, dividend)) for dividend in history.dividends)
    for reports in data.reports.values():
        yield from ((report.known_at.date(), report) for _, report in reports if report.known_at)
    for accounts in data.fundamentals.values():
        yield from ((record.known_at.date(), record) for record in accounts)


def _book_inputs(view: DeskView) -> Iterator[tuple[date, object]]:
    book, wound_back = view.real_book, _is_wound_back(view)
    yield from ((one.record.as_of if one.record.dated else _ALWAYS, one) for one in book.statements)
    movements: list[Trade | Deposit] = [*(trade.record for trade in book.trades), *book.deposits]
    for movement in movements:
        before_statement = wound_back and movement.day < min(one.record.as_of for one in book.statements)
        yield (_ALWAYS if before_statement else movement.day), movement
    yield from ((proposal.date, proposal.review_id) for proposal in view.log.proposals if proposal.date)


def _is_wound_back(view: DeskView) -> bool:
    """An undated statement is carried into the past, and with it every split and trade before its date."""
    return view.real_book.statement_for(_ALWAYS) is not None
