"""Reading a table one row at a time, either leniently or all or nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import TypeVar
from zoneinfo import ZoneInfo

from clawock_assets.domain.core.errors import quoted
from clawock_assets.domain.market.sessions import Calendar
from clawock_assets.sources.tables.cells import is_null
from clawock_assets.sources.tables.dates import Stamps, local_day, read_stamps, zoned
from clawock_assets.sources.tables.numbers import Numbers
from clawock_assets.sources.tables.source import CalendarOf, Quarantined, RowError
from clawock_assets.sources.tables.table import Table
from clawock_assets.sources.tables.tickers import ticker_ids, ticker_of

Record = TypeVar("Record")


@dataclass(frozen=True, slots=True)
class Row:
    """Each accessor gives None for an absent or null cell, and raises RowError for an unreadable one."""

    table: Table
    numbers: Numbers
    stamps: Stamps
    index: int

    def ticker(self) -> str:
        return ticker_of(self.table.cell("ticker", self.index))

    def text(self, field: str) -> str | None:
        text = " ".join(self.table.text(field, self.index).split())
        return None if is_null(text) else text

    def number(self, field: str) -> Decimal | None:
        return self.numbers.exact(field, self.table.cell(field, self.index))

    def figure(self, field: str) -> float | None:
        number = self.number(field)
        return None if number is None else float(number)

    def positive(self, field: str) -> Decimal:
        number = self.number(field)
        if number is None:
            raise missing(field)
        if number <= 0:
            raise RowError(f"non_positive_{field}", f"The {field} is {number}. It must be above zero.")
        return number

    def stamp(self, field: str) -> datetime | None:
        if (text := self.text(field)) is None:
            return None
        if (stamp := self.stamps[self.table.cell(field, self.index)]) is None:
            raise RowError("unreadable_date", f"{quoted(text)} is not a date. Correct it, or pass --date-format.")
        return zoned(stamp, self.table.headers[field])

    def day(self, field: str, zone: ZoneInfo | None = None) -> date:
        if (stamp := self.stamp(field)) is None:
            raise missing(field)
        return local_day(stamp, zone)


def missing(field: str) -> RowError:
    return RowError(f"missing_{field}", f"The row has no {field.replace('_', ' ')}. Fill it in.")


def row_calendars(table: Table, calendar_of: CalendarOf) -> list[Calendar | None]:
    cells = table.columns["ticker"]
    calendars = {cell: calendar_of(ticker) for cell, ticker in ticker_ids(cells).items()}
    return list(map(calendars.get, cells))


def read_all_rows(table: Table, read: Callable[[Row], Record], sessions_of: CalendarOf | None = None) -> list[Record]:
    """One record a row, or InputError for the first bad one. With `sessions_of`, dates are sessions."""
    records = []
    for row in _rows(table, sessions_of):
        try:
            table.check_aligned(row.index)
            records.append(read(row))
        except RowError as error:
            raise table.error(row.index, error.detail) from None
    return records


def read_good_rows(table: Table, read: Callable[[Row], Record]) -> tuple[dict[int, Record], list[Quarantined]]:
    """The records by the index of their row, and the bad rows."""
    records, quarantined = {}, []
    for row in _rows(table, None):
        try:
            table.check_aligned(row.index)
            records[row.index] = read(row)
        except RowError as error:
            quarantined.append(table.quarantine(row.index, error))
    return records, quarantined


def _rows(table: Table, sessions_of: CalendarOf | None) -> Iterator[Row]:
    numbers = Numbers(table)
    stamps = read_stamps(table, row_calendars(table, sessions_of) if sessions_of else None)
    return (Row(table, numbers, stamps, index) for index in range(len(table)))
