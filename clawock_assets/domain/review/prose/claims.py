"""The numbers of a brief that say something about a market or a book."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from clawock_assets.domain.review.prose import wording
from clawock_assets.domain.review.prose.numerals import (
    Measure,
    Numeral,
    numerals,
    stated_measure,
    without_dates_and_ids,
)
from clawock_assets.domain.review.prose.passages import Passage, passages
from clawock_assets.domain.review.prose.subjects import Mention, Names, Outline, Subject, owners
from clawock_assets.domain.review.prose.wording import Direction, Topic

_REACH = 120
"""How many characters to either side can bear on a number."""
_NAMED_AFTER = re.compile(r"^\s?(?:(?:hard|single.name|loss) )?(?:[a-zσ-]+|[一-鿿]{1,4})")
_SIGNS = {"+": Direction.UP, "-": Direction.DOWN, "±": Direction.EITHER}


@dataclass(frozen=True, slots=True)
class Claim:
    line: int
    text: str
    size: Decimal
    step: Decimal
    """The worth of its last digit: 0.1 for 3.2, and 100,000 for 1.2M."""
    measure: Measure | None
    currencies: tuple[str, ...]
    direction: Direction | None
    signed: bool
    """Whether the direction is a sign, and not a word."""
    subject: Subject
    label: Topic | None
    window: int | None
    clause: str
    """The words between it and the numbers to either side, in lower case."""
    context: str


def claims_in(text: str, names: Names) -> Iterator[Claim]:
    outline = Outline(names)
    for passage in passages(text):
        mentions = names.mentions(without_dates_and_ids(passage.text))
        yield from claims_of(passage, mentions, outline.enter(passage, mentions))


def claims_of(passage: Passage, mentions: Sequence[Mention], inherited: Subject) -> Iterator[Claim]:
    if not re.search(r"\d|cent|百分之", passage.text):
        return
    heading, text = _heading_of(passage), _masked(passage.text, mentions)
    found = [one for one in numerals(text) if _is_claim(one, *_around(text, one, heading))]
    subjects = owners(passage.text, [(one.start, one.end) for one in found], mentions, inherited)
    lead = ""
    for index, (numeral, subject) in enumerate(zip(found, subjects, strict=True)):
        before, after = _around(text, numeral, heading)
        measure = numeral.measure or stated_measure(heading or "".join(re.findall(r"_p[a-z]+\W*$", before[-12:])))
        relative = measure not in (None, Measure.MONEY)
        worded = wording.direction_of(before, after, carries=relative)
        # "Fell +3%" contradicts itself, and is held to its verb.
        signed = bool(numeral.sign) and not (numeral.sign == "+" and worded is Direction.DOWN)
        between = text[found[index - 1].end : numeral.start][-_REACH:] if index else before
        lead = lead if index and wording.continues(between) else between
        label = wording.label_of(before)
        yield Claim(
            line=passage.line_at(numeral.start),
            text=passage.text[numeral.start : numeral.end],
            size=numeral.size.scaleb(numeral.power),
            step=Decimal(1).scaleb(int(numeral.size.as_tuple().exponent) + numeral.power),
            measure=measure,
            currencies=numeral.currencies,
            direction=_SIGNS[numeral.sign] if signed else worded,
            signed=signed,
            subject=subject,
            label=None if label is wording.CLOSE and (relative or worded) else label,
            window=wording.window_of(before, after),
            clause=lead + " " + "".join(_NAMED_AFTER.findall(after)),
            context=f"{before} {after}",
        )


def _heading_of(passage: Passage) -> str:
    """What a table says of a cell. The words that stand last are the ones that label it."""
    row, column = (passage.row or "").partition(" | ")[0].lower(), passage.column.lower()
    by_row = wording.label_of(row) or wording.is_count(f"{row} ", "", whole=True) or wording.is_priced(row)
    return without_dates_and_ids(f"{column} {row}" if by_row else f"{row} {column}").strip()


def _masked(text: str, mentions: Sequence[Mention]) -> str:
    letters = list(without_dates_and_ids(text))
    for mention in mentions:
        letters[mention.start : mention.end] = "§" * (mention.end - mention.start)
    # Letter by letter, since a few capitals grow longer in lower case.
    return "".join(" " if letter == "\n" else letter.lower()[0] for letter in letters)


def _around(text: str, numeral: Numeral, heading: str) -> tuple[str, str]:
    end = numeral.range_end or numeral.end
    return f"{heading[-_REACH:]} {text[max(0, numeral.start - _REACH) : numeral.start]}", text[end : end + _REACH]


def _is_claim(numeral: Numeral, before: str, after: str) -> bool:
    if numeral.measure:
        return True
    whole = numeral.size.as_tuple().exponent == 0
    if wording.is_count(before[-48:], after, whole and not numeral.power) or wording.is_threshold(before):
        return False
    if not whole or numeral.sign or wording.is_priced(before[-48:]) or wording.label_of(before):
        return True
    if numeral.power:
        return not (numeral.power == 6 and numeral.size <= 12 and re.match(r" ?(?:ret|mom|high|low|vol|chan|$)", after))
    is_year = 1980 <= numeral.size < 2040 and numeral.end - numeral.start == 4
    return not is_year and (numeral.size >= 10 or wording.direction_of(before, "", carries=False) is not None)
