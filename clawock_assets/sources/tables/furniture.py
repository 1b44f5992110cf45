"""Rows that are not data: blanks, rules, comments, totals, notes and repeats of the header."""

import re
from collections.abc import Sequence

from clawock_assets.sources.tables.cells import Cell, text_of
from clawock_assets.sources.tables.date_spellings import is_date
from clawock_assets.sources.tables.header import Header
from clawock_assets.sources.tables.layout import Layout

_RULE = re.compile(r"[-=_*:+~ ]*")
_TOTAL = re.compile(
    r"(?:(?:grand |sub|account )?totals?|summe|gesamt(?:summe)?|[合总總小][计計]):?|Sum|Average",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[a-z]{2}.*[ :]|[ :].*[a-z]{2}|[\u3400-\u9fff].{3}|[A-Z]{3} [A-Z]{2,} [A-Z]{3}")
# A row typed with the wrong separator lands in one cell, and must not pass for a note.
_DATA_IN_ONE_CELL = re.compile(
    r"\d{2,}[-/.,;\t]|\d{4}|\d[-/.]|[A-Z.:\-]+[ ,;\t].*\d|(?i:cash)\b|.*(?:[;\t].*){2}"
)


class Furniture:
    def __init__(self, header: Header, layout: Layout) -> None:
        self._names = header.names
        self._used = {column for columns in header.fields.values() for column in columns}
        self._free_text = header.fields.get("title", ())
        self._keys = [header.fields[field][0] for field in layout.dates if field in header.fields]

    def holds(self, row: Sequence[Cell]) -> bool:
        if self._keys and len(row) > self._keys[0]:
            # The fast path: nearly every row of a long file is plainly dated.
            key = row[self._keys[0]]
            if isinstance(key, str) and key[:2].isdigit() and len(row) >= len(self._names):
                return isinstance(row[0], str) and row[0].startswith("#") and 0 not in self._free_text
        filled = {
            column: text for column, cell in enumerate(row) if not _RULE.fullmatch(text := text_of(cell))
        }
        if not filled:
            return True
        column, first = next(iter(filled.items()))
        if column in self._free_text and len(row) >= len(self._names):
            return self._repeats_header(filled)
        if first.startswith(("# ", "//")) or (first.startswith("#") and column == 0 and first != "#N/A"):
            return True
        return self._repeats_header(filled) or self._is_total(filled) or self._is_note(filled)

    def _repeats_header(self, filled: dict[int, str]) -> bool:
        return all(at < len(self._names) and text == self._names[at] for at, text in filled.items())

    def _is_total(self, filled: dict[int, str]) -> bool:
        first = next(iter(filled.values()))
        # SUM is a ticker, and a row with a date is data whatever it is called.
        return bool(_TOTAL.fullmatch(first)) and first != "SUM" and not self._is_dated(filled)

    def _is_note(self, filled: dict[int, str]) -> bool:
        column, first = next(iter(filled.items()))
        if len(filled) > 1:
            # A separator inside a sentence splits it, but into fewer cells than a row has.
            if column not in self._used or len(filled) >= len(self._names) or self._is_dated(filled):
                return False
            if any(text[:1].isdigit() and not is_date(text) for text in filled.values()) and ":" not in first:
                return False
            first = " ".join(filled.values())
        sentence = first[:200]
        return bool(_PROSE.search(sentence)) and not _DATA_IN_ONE_CELL.match(sentence) and not is_date(first)

    def _is_dated(self, filled: dict[int, str]) -> bool:
        return any(is_date(filled.get(column, "")) for column in self._keys)
