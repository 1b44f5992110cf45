"""The running verdict: does a shadow book beat its buy-and-hold twin?"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np

from clawock_assets.domain.book.settlement import Settler
from clawock_assets.domain.book.shadow import BookStatus, ShadowBook
from clawock_assets.domain.book.simulation import Opening
from clawock_assets.domain.core.arrays import Floats
from clawock_assets.domain.core.time import days64
from clawock_assets.domain.evaluation.exposure import SameCash, ShuffledDates, same_cash, shuffled_dates
from clawock_assets.domain.evaluation.sequence import FIRST_READING, Answer, Reading, read_sequence
from clawock_assets.domain.proposals.evidence import Evidence


class Doubt(StrEnum):
    """Why the verdict is `cannot_tell`."""

    NO_SESSIONS = "no_sessions"
    MISSING_MARKS = "missing_marks"
    NEVER_DIFFERED = "never_differed"
    TOO_EARLY = "too_early"
    WITHIN_NOISE = "within_noise"


@dataclass(frozen=True, slots=True)
class HoldingVerdict:
    currency: str
    reading: Reading
    reason: Doubt | None
    net_benefit: float | None
    first_session: date | None
    last_session: date | None
    evidence: Evidence | None
    """The weakest grade among the book's calls."""
    same_cash: SameCash | None = None
    shuffled_dates: ShuffledDates | None = None


def log_returns(book: ShadowBook) -> tuple[Floats, Floats]:
    """Of the book and of its twin, for each session. NaN where there was nothing to earn a return on."""
    paid_in = np.zeros(len(book.curve))
    landed = np.searchsorted(days64(point.session for point in book.curve), days64(one.day for one in book.deposits))
    np.add.at(paid_in, landed, [float(deposit.amount) for deposit in book.deposits])
    equity = np.array([[book.opening_equity] * 2, *([p.equity, p.buy_and_hold] for p in book.curve)], float).T
    # A deposit lands before the session's fills, so it is part of what the session starts with.
    start, end = equity[:, :-1] + paid_in, equity[:, 1:]
    own, held = np.log(np.divide(end, start, out=np.full_like(end, np.nan), where=(start > 0) & (end > 0)))
    return own, held


def holding_verdict(
    settler: Settler, opening: Opening, currency: str, book: ShadowBook, grades: Iterable[Evidence]
) -> HoldingVerdict:
    evidence = max(grades, key=list(Evidence).index, default=None)
    first, last = (book.curve[0].session, book.curve[-1].session) if book.curve else (None, None)
    if book.status is not BookStatus.OK:
        return HoldingVerdict(currency, Reading(), Doubt(book.status), None, first, last, evidence)
    own, held = log_returns(book)
    differences = own - held
    reading = read_sequence(differences[np.isfinite(differences)])
    return HoldingVerdict(
        currency=currency,
        reading=reading,
        reason=_doubt(reading, book),
        net_benefit=book.metrics.net_benefit,
        first_session=first,
        last_session=last,
        evidence=evidence,
        same_cash=same_cash(settler, opening, currency, book, own),
        shuffled_dates=shuffled_dates(settler, opening, book),
    )


def _doubt(reading: Reading, book: ShadowBook) -> Doubt | None:
    if reading.verdict is not Answer.CANNOT_TELL:
        return None
    if all(point.equity == point.buy_and_hold for point in book.curve):
        return Doubt.NEVER_DIFFERED
    return Doubt.TOO_EARLY if reading.sessions < FIRST_READING else Doubt.WITHIN_NOISE
