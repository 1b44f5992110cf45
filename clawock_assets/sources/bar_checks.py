"""Which of a ticker's rows are bars, and why each of the others is not."""

from collections.abc import Callable
from datetime import datetime

import numpy as np

from clawock_assets.domain.core.arrays import Flags, Floats, Ints
from clawock_assets.domain.core.errors import InputError
from clawock_assets.domain.core.time import instant64
from clawock_assets.domain.market.bars import BAR_FIELDS, FLOAT_NOISE, PRICE_FIELDS
from clawock_assets.sources.bar_columns import BarColumns, TickerRows
from clawock_assets.sources.tables import Quarantined, Row, RowError

_WEEKLY_OR_LONGER = (7, *range(28, 32), *range(89, 93), 365)


def check_daily(columns: BarColumns, own: TickerRows) -> None:
    """Refuses a file whose rows would each pass for a daily bar without being one."""
    table, dated = columns.table, ~np.isnat(own.days)
    days = np.unique(own.days[dated])
    if len(days) * 1.5 < dated.sum():
        rows = map(columns.row, own.rows[dated].tolist())
        if len({(row.stamp("date"), row.text("time")) for row in rows}) > len(days) * 1.5:
            raise InputError(f"{table.name}: it holds intraday bars, several a day. Export daily bars.")
    if len(days) >= 6 and int(np.median(np.diff(days).astype(np.int64))) in _WEEKLY_OR_LONGER:
        raise InputError(f"{table.name}: it holds weekly or monthly bars. Export daily bars.")
    days = days[(days > own.calendar.days[0]) & (days < own.calendar.days[-1])]
    if np.count_nonzero(~own.calendar.are_sessions(days)) >= 4:
        for shift, word in ((1, "early"), (-1, "late")):
            if own.calendar.are_sessions(days + np.timedelta64(shift, "D")).all():
                raise InputError(
                    f"{table.name}: the dates of {own.ticker} fit {own.calendar.name} only if each is a day "
                    f"{word}, as after a change of time zone. Export them in the exchange's zone."
                )


def sort_out(columns: BarColumns, own: TickerRows, now: datetime) -> tuple[Ints, list[Quarantined]]:
    """The places in `own` of the good rows, one a session and oldest first, and the bad rows."""
    values = np.stack([columns.values[field][own.rows] for field in BAR_FIELDS])
    unreadable = columns.malformed[own.rows] | np.isnat(own.days) | np.isinf(values).any(axis=0)
    quarantined = [explain(columns, row, _read_cells) for row in own.rows[unreadable].tolist()]
    good = ~unreadable

    def set_aside(reason: str, failed: Flags, detail: str) -> None:
        for place in np.flatnonzero(failed & good):
            figures = dict(zip(BAR_FIELDS, values[:, place].tolist(), strict=True))
            text = detail.format(day=own.days[place], market=own.calendar.name, **figures)
            quarantined.append(columns.table.quarantine(own.rows[place], RowError(reason, text)))
        good[failed] = False

    for check in (*_session_checks(own, now), *_price_checks(values)):
        set_aside(*check)
    places = np.flatnonzero(good)
    places = places[np.argsort(own.days[places], kind="stable")]
    repeated = own.days[places[1:]] == own.days[places[:-1]]
    same = np.isclose(values[:, places[1:]], values[:, places[:-1]], rtol=FLOAT_NOISE, atol=0, equal_nan=True)
    disputed = own.days[places[1:]][repeated & ~same.all(axis=0)]
    set_aside("conflicting_rows", np.isin(own.days, disputed), "Two different rows are dated {day}.")
    good[places[1:][repeated]] = False
    return places[good[places]], quarantined


def explain(columns: BarColumns, index: int, read: Callable[[Row], object]) -> Quarantined:
    """Reads again, cell by cell, a row that the columns showed to be unreadable."""
    error = RowError("malformed_row", "The row cannot be read.")
    try:
        columns.table.check_aligned(index)
        read(columns.row(index))
    except RowError as cause:
        error = cause
    return columns.table.quarantine(index, error)


def _read_cells(row: Row) -> None:
    row.day("date")
    for field in BAR_FIELDS:
        row.number(field)


def _session_checks(own: TickerRows, now: datetime) -> list[tuple[str, Flags, str]]:
    calendar, days = own.calendar, own.days
    closes = calendar.closes[np.minimum(np.searchsorted(calendar.days, days), len(calendar.days) - 1)]
    span = f"{calendar.days[0]} to {calendar.days[-1]}"
    shut: Flags = ~calendar.are_sessions(days)
    outside: Flags = (days < calendar.days[0]) | (days > calendar.days[-1])
    return [
        ("outside_calendar", outside, "{day} is outside the calendar of {market}, " + span + "."),
        (
            "not_a_session",
            shut,
            "{day} was not a session of {market}.",
        ),
        ("session_not_closed", closes > instant64(now), "The session of {day} has not closed yet."),
    ]


def _price_checks(values: Floats) -> list[tuple[str, Flags, str]]:
    prices, volume = values[: len(PRICE_FIELDS)], values[-1]
    _, high, low, _ = prices
    ceiling, floor = high * (1 + FLOAT_NOISE), low * (1 - FLOAT_NOISE)
    shown = "open {open}, high {high}, low {low}, close {close}"
    return [
        ("missing_price", np.any(np.isnan(prices), axis=0), "A price is missing on {day}."),
        (
            "non_positive_price",
            np.any(prices <= 0, axis=0),
            "A price on {day} is not above zero: " + shown + ".",
        ),
        ("high_below_low", ceiling < low, "On {day} the high of {high} is below the low of {low}."),
        (
            "outside_range",
            np.any((prices > ceiling) | (prices < floor), axis=0),
            "On {day} the open or close is outside the day's range: " + shown + ".",
        ),
        ("negative_volume", volume < 0, "The volume on {day} is {volume}."),
    ]
