"""Files of daily bars, of one ticker or many."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np

from clawock_assets.domain.core.time import as_date, day64
from clawock_assets.domain.market.actions import ActionKind, CorporateAction, jumps_by
from clawock_assets.domain.market.bars import BAR_FIELDS, Bars, Basis
from clawock_assets.sources.action_files import distinct_actions
from clawock_assets.sources.bar_checks import check_daily, explain, sort_out
from clawock_assets.sources.bar_columns import BAR_LAYOUT, BarColumns, TickerRows
from clawock_assets.sources.basis import bar_form, infer_basis, visible_splits
from clawock_assets.sources.split_ratios import split_ratio
from clawock_assets.sources.tables import CalendarOf, Quarantined, Row, RowError, SourceFile, read_table
from clawock_assets.sources.tables.source import DEFAULT_OPTIONS, ReadOptions
from clawock_assets.sources.tables.tickers import with_tickers


@dataclass(frozen=True, slots=True)
class BarBatch:
    ticker: str
    bars: Bars
    """May be empty, if every row was quarantined."""
    basis: Basis
    basis_reason: str
    actions: tuple[CorporateAction, ...]
    """What the file's own columns state, whether or not its prices already reflect it."""
    quarantined: tuple[Quarantined, ...]


def read_bars(
    file: SourceFile,
    *,
    calendar_of: CalendarOf,
    now: datetime,
    ticker: str | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
) -> list[BarBatch]:
    """One batch a ticker. Rows without a readable ticker are quarantined with the first."""
    columns = BarColumns(with_tickers(read_table(file, BAR_LAYOUT, options), ticker), calendar_of)
    form = bar_form(columns.table, columns.values["split"])
    groups, unowned = columns.by_ticker()
    batches: list[BarBatch] = []
    for own in groups:
        check_daily(columns, own)
        places, quarantined = sort_out(columns, own, now)
        if not batches:
            quarantined += [explain(columns, row, Row.ticker) for row in unowned.tolist()]
        rows = own.rows[places]
        bars = Bars(own.days[places], *(columns.values[field][rows] for field in BAR_FIELDS))
        actions = _stated_actions(columns, own, now)
        _check_splits(columns, own, bars, actions)
        basis, reason = infer_basis(form, bars, columns.values["adjusted_close"][rows], actions)
        quarantined.sort(key=lambda row: row.line)
        batches.append(BarBatch(own.ticker, bars, basis, reason, tuple(actions), tuple(quarantined)))
    return batches


def _stated_actions(columns: BarColumns, own: TickerRows, now: datetime) -> list[CorporateAction]:
    """A split still happened if its row's prices are bad, so quarantined rows count too."""
    usable = ~columns.malformed[own.rows] & (own.days <= day64(now.astimezone(own.calendar.zone).date()))
    stated = []
    for kind, neutral in ((ActionKind.SPLIT, (0, 1)), (ActionKind.DIVIDEND, (0,))):
        values = columns.values[kind][own.rows]
        for place in np.flatnonzero(usable & ~np.isnan(values) & ~np.isin(values, neutral)):
            row = columns.row(int(own.rows[place]))
            try:
                value = split_ratio(row, kind) if kind is ActionKind.SPLIT else row.figure(kind)
            except RowError as error:
                raise columns.table.error(row.index, error.detail) from None
            if value and value < 0:
                raise columns.table.error(row.index, f"the {kind} is {value}. It cannot be below zero.")
            if value not in neutral:
                stated.append((row.index, CorporateAction(own.ticker, as_date(own.days[place]), kind, value)))
    return distinct_actions(columns.table, stated)


def _check_splits(columns: BarColumns, own: TickerRows, bars: Bars, actions: list[CorporateAction]) -> None:
    """Some files hold a running factor, or old shares for one new, under the same headers."""
    splits = [action for action in actions if action.kind is ActionKind.SPLIT]
    index_from = own.calendar.index_from
    problems = [
        (later, "repeats on the next session, as a running factor does")
        for earlier, later in pairwise(splits)
        if index_from(later.ex_date) - index_from(earlier.ex_date) <= 1
    ] + [
        (split, "is the inverse of the jump in the prices")
        for split, ratio in visible_splits(splits)
        if max(ratio, 1 / ratio) >= 2 and jumps_by(bars, split.ex_date, 1 / ratio)
    ]
    if problems:
        split, cause = problems[0]
        raise columns.table.error(
            int(own.rows[own.days == day64(split.ex_date)][0]),
            f"the split of {split.value} {cause}. "
            "State new shares for one old on the ex-date only, or remove the column.",
        )
