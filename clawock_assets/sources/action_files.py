"""Tables of splits, dividends and genuine moves."""

from datetime import date

from clawock_assets.domain.core.errors import quoted
from clawock_assets.domain.market.actions import ActionKind, CorporateAction
from clawock_assets.sources.split_ratios import split_ratio
from clawock_assets.sources.tables import Layout, Row, RowError, header_key, names, read_all_rows, read_table
from clawock_assets.sources.tables.layout import DATE_NAMES, TICKER_NAMES
from clawock_assets.sources.tables.source import DEFAULT_OPTIONS, ReadOptions, SourceFile
from clawock_assets.sources.tables.table import Table

_LAYOUT = Layout(
    fields={
        "ticker": TICKER_NAMES,
        "date": names("ex_date ex_day ex_dividend_date ex_tag ex_datum 除权日 除權日 除息日 除权除息日 除淨日")
        + names("effective_date")
        + DATE_NAMES,
        "kind": names("kind action action_type type event 类型 類型 类别 類別 art typ"),
        "value": names("value ratio amount factor 数值 數值 值 比例 金额 金額 wert betrag verhältnis"),
    },
    required=(("ticker",), ("date",), ("kind",)),
    advice="Actions need the columns ticker, ex_date, kind and value.",
    numbers=("value",),
    dates=("date",),
)
_REVERSE_SPLIT = names("reverse_split reverse_stock_split consolidation 合股 并股")
_KINDS = {
    **dict.fromkeys(names("split splits stock_split 拆股 拆细 拆細 aktiensplit"), ActionKind.SPLIT),
    **dict.fromkeys(_REVERSE_SPLIT, ActionKind.SPLIT),
    **dict.fromkeys(names("dividend dividends div cash_dividend 分红 分紅 派息 股息 dividende"), ActionKind.DIVIDEND),
    "genuine": ActionKind.GENUINE,
}


def read_actions(file: SourceFile, *, options: ReadOptions = DEFAULT_OPTIONS) -> list[CorporateAction]:
    table = read_table(file, _LAYOUT, options)
    return distinct_actions(table, list(enumerate(read_all_rows(table, _action))))


def distinct_actions(table: Table, by_row: list[tuple[int, CorporateAction]]) -> list[CorporateAction]:
    """A repeated action counts once; two values for one action cannot both be applied."""
    distinct: dict[tuple[str, date, ActionKind], CorporateAction] = {}
    for row, action in by_row:
        earlier = distinct.setdefault((action.ticker, action.ex_date, action.kind), action)
        if earlier != action:
            raise table.error(
                row,
                f"{action.ticker} has a {action.kind} of {earlier.value} and another of {action.value} on "
                f"{action.ex_date}. Keep one row, with the whole amount.",
            )
    return [distinct[key] for key in sorted(distinct)]


def _action(row: Row) -> CorporateAction:
    word = row.text("kind") or ""
    kind = _KINDS.get(header_key(word))
    if kind is None:
        raise RowError("unknown_kind", f"{quoted(word)} is not a kind. Write split, dividend or genuine.")
    value = None
    if kind is ActionKind.DIVIDEND:
        value = float(row.positive("value"))
    elif kind is ActionKind.SPLIT:
        value = split_ratio(row, "value")
        if value is None or value <= 0 or value == 1 or (value > 1 and header_key(word) in _REVERSE_SPLIT):
            raise RowError(
                "bad_split",
                f"{quoted(row.text('value') or '')} is not the value of a {word}. "
                "Write the new shares for one old: 4 or 4:1, and 0.125 or 1:8 for a reverse split.",
            )
    return CorporateAction(row.ticker(), row.day("date"), kind, value)
