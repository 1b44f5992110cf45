"""Holds each claim of a brief against the true figures."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from clawock_assets.domain.review.prose.claims import Claim
from clawock_assets.domain.review.prose.figures import Figure
from clawock_assets.domain.review.prose.numerals import Measure
from clawock_assets.domain.review.prose.wording import CLOSE, EARLIER, LIMIT, Direction, words

_FINEST_STEP = Decimal("0.000001")
"""Ledgers and receipts keep six decimals."""
_NEIGHBOURS = 200


class Reason(StrEnum):
    """Why a figure of the right size does not excuse a claim. The earlier is the nearer miss."""

    RECEIPT_READS_PAST_DATE = "receipt_reads_past_date"
    RECEIPT_DOES_NOT_REPLAY = "receipt_does_not_replay"
    WRONG_DIRECTION = "wrong_direction"
    WRONG_CURRENCY = "wrong_currency"
    ANOTHER_TICKER = "another_ticker"
    WRONG_UNIT = "wrong_unit"
    ANOTHER_FIGURE = "another_figure"
    NO_MATCH = "no_match"


@dataclass(frozen=True, slots=True)
class TrueValue:
    value: Decimal
    unit: Measure
    currency: str | None
    tickers: tuple[str, ...]
    source: str
    receipt_id: str | None


@dataclass(frozen=True, slots=True)
class CheckedClaim:
    line: int
    claim: str
    value: Decimal
    unit: Measure | None
    tickers: tuple[str, ...]
    nearest: TrueValue | None
    """What it matched, or else the closest figure that could have stood in its place."""
    reason: Reason | None = None
    """None if it is true."""
    same_size: str | None = None
    """The source of the figure that the reason is about."""


class Truths:
    def __init__(self, figures: Iterable[Figure], receipt_fault: Callable[[str], Reason | None]) -> None:
        """`receipt_fault` replays a receipt, so it is asked only about those that would be used."""
        self._fault = receipt_fault
        self._all = sorted(figures, key=_size)
        self._of_ticker: defaultdict[str | None, list[Figure]] = defaultdict(list)
        for figure in self._all:
            for ticker in figure.subject or (None,):
                self._of_ticker[ticker].append(figure)

    def check(self, claim: Claim) -> CheckedClaim:
        size, slack = _in_percent(claim.size, claim.measure), _in_percent(claim.step, claim.measure)
        slack = max(slack, _FINEST_STEP) / 2
        alike = self._all[
            bisect_left(self._all, size - slack, key=_size) : bisect_right(self._all, size + slack, key=_size)
        ]
        faults = [
            (figure, list(_faults(claim, figure))) for figure in sorted(alike, key=lambda f: abs(_size(f) - size))
        ]
        misses = []
        for figure, found in faults:
            if not (found := found or self._receipt_faults(figure)):
                return _checked(claim, figure)
            if len(found) == 1:
                misses.append((found[0], figure.source))
        reason, source = min(misses, key=lambda miss: list(Reason).index(miss[0]), default=(Reason.NO_MATCH, None))
        return _checked(claim, self._nearest(claim, size), reason, source)

    def _receipt_faults(self, figure: Figure) -> list[Reason]:
        fault = figure.receipt_id and self._fault(figure.receipt_id)
        return [fault] if fault else []

    def _nearest(self, claim: Claim, size: Decimal) -> Figure | None:
        pools = [self._of_ticker[ticker] for ticker in (*sorted(claim.subject), None)] if claim.subject else [self._all]
        places = [bisect_left(pool, size, key=_size) for pool in pools]
        near = (
            f for pool, at in zip(pools, places, strict=True) for f in pool[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        )
        for figure in sorted(near, key=lambda figure: abs(_size(figure) - size) / (_size(figure) + size or 1)):
            # A rise that was really a fall is best answered with that fall.
            excused = {Reason.WRONG_CURRENCY, *[Reason.WRONG_DIRECTION] * figure.change}
            if all(fault in excused for fault in _faults(claim, figure)) and not self._receipt_faults(figure):
                return figure
        return None


def _in_percent(number: Decimal, measure: Measure | None) -> Decimal:
    return number / 100 if measure is Measure.BASIS_POINTS else number


def _size(figure: Figure) -> Decimal:
    return abs(_in_percent(figure.value, figure.measure))


def _faults(claim: Claim, figure: Figure) -> Iterator[Reason]:
    if claim.subject and figure.subject and claim.subject.isdisjoint(figure.subject):
        yield Reason.ANOTHER_TICKER
    if not _same_unit(claim, figure):
        yield Reason.WRONG_UNIT
    elif claim.currencies and figure.currency and figure.currency not in claim.currencies:
        yield Reason.WRONG_CURRENCY
    if not _same_topic(claim, figure):
        yield Reason.ANOTHER_FIGURE
    if not _same_direction(claim, figure):
        yield Reason.WRONG_DIRECTION


def _same_unit(claim: Claim, figure: Figure) -> bool:
    if claim.measure is None:
        # A bare number is a price, unless the words beside it name the other figure.
        if not figure.field:
            return figure.measure in (Measure.MONEY, Measure.PLAIN)
        return figure.measure is Measure.MONEY or _is_named(figure, claim.clause)
    pair = {claim.measure, figure.measure}
    return len(pair) == 1 or (Measure.BASIS_POINTS in pair and bool(pair & {Measure.PERCENT, Measure.POINTS}))


def _is_named(figure: Figure, text: str) -> bool:
    if figure.topics:
        return any(re.search(topic.spoken, text) for topic in figure.topics)
    names = re.findall("[a-z]{4,}", figure.field.replace("sessions", ""))
    return bool(names) and all(name.rstrip("s") in text for name in names)


def _same_topic(claim: Claim, figure: Figure) -> bool:
    label, windowed = claim.label, re.match(r"(?:return|sma)_(\d+)", figure.field)
    if claim.window and windowed and int(windowed[1]) != claim.window:
        return False
    if label and label.functions and figure.expression:
        return re.search(label.functions, figure.expression) is not None
    if label is CLOSE and figure.field == "previous_close":
        return EARLIER.search(claim.context) is not None  # Or a stale price would pass for the latest.
    if label and label.functions:
        return re.search(words(label.fields + "s?"), figure.field) is not None
    if LIMIT in figure.topics:
        return _is_named(figure, claim.clause)  # Nearly every sentence about a price has a stop somewhere in it.
    about_the_book = not (claim.subject or figure.subject) and figure.measure is Measure.MONEY
    return about_the_book or not figure.topics or _is_named(figure, claim.context)


def _same_direction(claim: Claim, figure: Figure) -> bool:
    if not figure.value:
        return True
    if LIMIT in figure.topics and figure.measure is Measure.PERCENT:
        return claim.direction is not Direction.UP  # A stop of 10% is also one of -10%, and one 10% below cost.
    if claim.direction is None or claim.signed or figure.change:
        return claim.direction is Direction.EITHER or (figure.value < 0) == (claim.direction is Direction.DOWN)
    return False  # A level or a size cannot be a rise or a fall.


def _checked(
    claim: Claim, figure: Figure | None, reason: Reason | None = None, same: str | None = None
) -> CheckedClaim:
    nearest = _true_value(figure) if figure else None
    value = -claim.size if claim.direction is Direction.DOWN else claim.size
    return CheckedClaim(
        claim.line, claim.text, value, claim.measure, tuple(sorted(claim.subject)), nearest, reason, same
    )


def _true_value(figure: Figure) -> TrueValue:
    currency = figure.currency if figure.measure is Measure.MONEY else None
    tickers = tuple(sorted(figure.subject))
    return TrueValue(figure.value, figure.measure, currency, tickers, figure.source, figure.receipt_id)
