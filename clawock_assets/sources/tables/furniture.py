"""Rows that are not data: blanks, rules, comments, totals, notes and repeats of the header.

These are dropped without a word, so each test is narrow: a row in doubt stays, and fails as data.
"""

import re
from collections.abc import Mapping, Sequence

from clawock_assets.sources.tables.cells import Cell, text_of
from clawock_assets.sources.tables.date_spellings import is_date
from clawock_assets.sources.tables.header import Header
from clawock_assets.sources.tables.layout import Layout

Filled = Mapping[int, str]

_RULE = re.compile(r"[-=_*:+~ ]*")
# Not a spreadsheet's #REF!, #N/A or ####, and not a row's number such as #1.
_COMMENT = re.compile(r"//|#+ \S|#(?!N/A|[A-Z/0]+[!?])[^\W\d]")
_TOTAL = re.compile(r"(?i:(?:grand |sub|account )?totals?|summe|gesamt(?:summe)?|[合总總小][计計]):?|Sum|Average")
_PROSE = re.compile(r"[a-z]{2}.*(?: |:$)| .*[a-z]{2}|[\u3400-\u9fff](?:.{5}|.*[：:])|(?:[A-Z]{2,} ){2}[A-Z]{3}")
# A row typed with the wrong separator lands in one cell, and must not pass for a note.
_DATA_IN_ONE_CELL = re.compile(
    r"\d{4}|\d+[-/.,;]|(?!page|seite)[a-z.\-]{1,5}[ ,;\t]+(?:\d|buy|sell)|.*\bcash\b|.*[;\t].*[;\t]",
    re.IGNORECASE,
)
# Furniture repeats itself, on every page of an export.
_REMEMBERED_ROWS = 100


class Furniture:
    def __init__(self, header: Header, layout: Layout) -> None:
        self._names = header.names
        self._used = {column for columns in header.fields.values() for column in columns}
        self._titles = header.fields.get("title", ())
        self._tickers = header.fields.get("ticker", ())
        self._dates = [header.fields[field][0] for field in layout.dates if field in header.fields]
        self._seen: set[tuple[Cell, ...]] = set()

    def holds(self, row: Sequence[Cell]) -> bool:
        whole = len(row) >= len(self._names)
        # The fast path: nearly every row of a long file is plainly dated.
        if whole and self._dates and str(row[self._dates[0]])[:2].isdigit() and str(row[0])[:1] != "#":
            return False
        if (cells := tuple(row)) in self._seen:
            return True
        found = self._examine(row, whole)
        if found and len(self._seen) < _REMEMBERED_ROWS:
            self._seen.add(cells)
        return found

    def _examine(self, row: Sequence[Cell], whole: bool) -> bool:
        filled = {at: text for at, cell in enumerate(row) if not _RULE.fullmatch(text := text_of(cell))}
        if all(at < len(self._names) and text == self._names[at] for at, text in filled.items()):
            return True
        if whole and any(column in filled for column in self._titles):
            return False
        if _COMMENT.match(filled.get(0, "")):
            return True
        if any(is_date(filled.get(column, "")) for column in self._dates[:1]) and whole:
            return False
        return self._is_total(filled) or self._is_note(filled)

    def _is_total(self, filled: Filled) -> bool:
        column, first = next(iter(filled.items()))
        # Beside a ticker, Total is a company's name.
        named = any(at != column and not filled.get(at, "0")[0].isdigit() for at in self._tickers)
        return bool(_TOTAL.fullmatch(first)) and not named

    def _is_note(self, filled: Filled) -> bool:
        """A sentence, perhaps split by a separator in it, or a label and its value."""
        (column, first), *rest = filled.items()
        if not _PROSE.search(first[:200]) or _DATA_IN_ONE_CELL.match(first[:200]) or is_date(first):
            return False
        if not rest:
            return True
        if column not in self._used or len(filled) >= max(len(self._names), 3) or len(rest) > 2:
            return False
        labelled = re.search("[:：](?: |$)", first)
        return bool(labelled) or all(is_date(text) or not re.search(r"\d", text) for _, text in rest)
