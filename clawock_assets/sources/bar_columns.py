"""A bar file's columns, parsed whole."""

from dataclasses import dataclass

import numpy as np

from clawock_assets.domain.core.arrays import Floats, Ints
from clawock_assets.domain.core.time import Days, days64
from clawock_assets.domain.market.bars import BAR_FIELDS
from clawock_assets.domain.market.sessions import Calendar
from clawock_assets.sources.tables import CalendarOf, Layout, Row, Table, names
from clawock_assets.sources.tables.dates import local_day, read_stamps, zoned
from clawock_assets.sources.tables.layout import DATE_NAMES, TICKER_NAMES
from clawock_assets.sources.tables.numbers import Numbers
from clawock_assets.sources.tables.rows import row_calendars
from clawock_assets.sources.tables.tickers import ticker_ids

BAR_LAYOUT = Layout(
    fields={
        "date": DATE_NAMES + names("time_key time 时间 時間 zeit open_time t"),
        "time": names("time 时间 時間 zeit uhrzeit"),
        "ticker": TICKER_NAMES,
        "open": names(
            "open open_price opening_price opening px_open 开盘 开盘价 開盤 開盤價 开市价 開市價 開市 今开 "
            "eröffnung eröffnungskurs eröffn erster erster_kurs o"
        ),
        "high": names(
            "high high_price highest day_high px_high 最高 最高价 最高價 高 hoch tageshoch höchstkurs höchst h"
        ),
        "low": names("low low_price lowest day_low px_low 最低 最低价 最低價 低 tief tagestief tiefstkurs tiefst l"),
        "close": names(
            "close close_price closing_price closing close/last 收盘 收盘价 收盤 收盤價 收市价 收市價 收市 "
            "schlusskurs schluss px_last last last_price letzter letzter_kurs zuletzt price kurs c"
        ),
        # Beside Stücke, a German export's Volumen is turnover.
        "volume": names(
            "volume vol share_volume total_volume shares_traded px_volume 成交量 成交股数 成交股數 交易量 "
            "stücke stück stückzahl volumen v"
        ),
        "adjusted_close": names("adj_close adjusted_close close_adj close_adjusted adj_close_price adjusted"),
        "adjusted_open": names("adj_open adjusted_open open_adj"),
        "dividend": names("dividends dividend dividend_amount div_cash ex_dividend 分红 股息 派息 dividende"),
        "split": names("stock_splits stock_split splits split split_coefficient split_factor split_ratio 拆股"),
    },
    required=(("date",), ("open",), ("high",), ("low",), ("close",)),
    advice="Bars need date, open, high, low and close: closes alone cannot show whether an order would fill.",
    numbers=(*BAR_FIELDS, "adjusted_close", "dividend", "split"),
    dates=("date",),
    whole_rows=True,
    side_by_side=True,
)


@dataclass(frozen=True, slots=True, eq=False)
class TickerRows:
    ticker: str
    calendar: Calendar
    rows: Ints
    days: Days
    """For each of the rows; NaT where it has no readable date."""


class BarColumns:
    def __init__(self, table: Table, calendar_of: CalendarOf) -> None:
        self.table = table
        self._calendars = row_calendars(table, calendar_of)
        self._numbers = Numbers(table)
        self._stamps = read_stamps(table, self._calendars)
        self.values: dict[str, Floats] = {field: self._numbers.floats(field) for field in BAR_LAYOUT.numbers}
        self.malformed = np.isin(table.lines, list(table.malformed))

    def row(self, index: int) -> Row:
        return Row(self.table, self._numbers, self._stamps, index)

    def by_ticker(self) -> tuple[list[TickerRows], Ints]:
        """Each ticker's rows, in the order of first appearance, and the rows that are nobody's."""
        cells = self.table.columns["ticker"]
        ids = ticker_ids(cells)
        places = {ticker: place for place, ticker in enumerate(dict.fromkeys(ids.values()))}
        place_of = {cell: places[ticker] for cell, ticker in ids.items()}
        owners = np.fromiter((place_of.get(cell, -1) for cell in cells), np.int64, len(cells))
        order = np.argsort(owners, kind="stable")
        unowned, *owned = np.split(order, np.searchsorted(owners[order], np.arange(len(places))))
        days_in_zone: dict[str, Days] = {}
        groups = []
        for ticker, rows in zip(places, owned, strict=True):
            if calendar := self._calendars[rows[0]]:
                if calendar.timezone not in days_in_zone:
                    days_in_zone[calendar.timezone] = self._days(calendar)
                groups.append(TickerRows(ticker, calendar, rows, days_in_zone[calendar.timezone][rows]))
        return groups, unowned

    def _days(self, calendar: Calendar) -> Days:
        zone, header = calendar.zone, self.table.headers["date"]
        readable = {cell: local_day(zoned(stamp, header), zone) for cell, stamp in self._stamps.items() if stamp}
        days = np.append(days64(readable.values()), np.datetime64("NaT", "D"))
        places = {cell: place for place, cell in enumerate(readable)}
        cells = self.table.columns["date"]
        return days[np.fromiter((places.get(cell, -1) for cell in cells), np.int64, len(cells))]
