"""Rows of cells before any header is known: what every file format is first turned into."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from clawock_assets.sources.tables.cells import Cell

NumberedRow = tuple[int, Sequence[Cell]]

HEAD_ROWS = 100
"""The header must stand within this many rows of the top."""
# Each cell of the head is matched against every name, for each way of splitting the file, so wide rows end it early.
_HEAD_CHARACTERS = 1_000_000
_CHARACTERS_A_CELL = 10


@dataclass(frozen=True, slots=True)
class Grid:
    head: Sequence[NumberedRow]
    rest: Iterator[NumberedRow]
    """Lazy, since a file is tried in several ways and only one is read to the end."""
    unit: str
    """What a row's number counts: line, row or record."""
    label: str = ""
    """The sheet or JSON key, where a file holds several tables."""
    separator: str | None = None
    ticker: str | None = None


def head_of(rows: Iterator[NumberedRow]) -> Iterator[NumberedRow]:
    size = 0
    for row in islice(rows, HEAD_ROWS):
        yield row
        size += sum(_CHARACTERS_A_CELL + len(str(cell)) for cell in row[1])
        if size >= _HEAD_CHARACTERS:
            return


def split_head(rows: Iterable[NumberedRow]) -> tuple[list[NumberedRow], Iterator[NumberedRow]]:
    rest = iter(rows)
    return list(head_of(rest)), rest
