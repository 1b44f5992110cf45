"""Tables of long scores, and of the monitor reads that chose a prompt or a parameter."""

import re
import unicodedata
from collections import defaultdict
from datetime import datetime

import numpy as np

from clawock_assets.domain.core.errors import InputError, RefusalError, quoted
from clawock_assets.domain.evaluation.bootstrap.records import Variant
from clawock_assets.domain.evaluation.bootstrap.scores import Item, Scores
from clawock_assets.sources.tables import Layout, Row, RowError, Table, names, read_all_rows, read_table
from clawock_assets.sources.tables.cells import text_of
from clawock_assets.sources.tables.numbers import Numbers
from clawock_assets.sources.tables.rows import missing
from clawock_assets.sources.tables.source import DEFAULT_OPTIONS, ReadOptions, SourceFile

_LABELS = ("arm", "seed", "panel", "unit", "item")
_SCORES = Layout(
    fields={
        "arm": names("arm arm_name method"),
        "seed": names("seed replicate"),
        "panel": names("panel metric"),
        "unit": names("unit unit_id block"),
        "item": names("item item_id"),
        "value": names("value score"),
    },
    required=tuple((field,) for field in (*_LABELS, "value")),
    advice="Scores need the columns arm, seed, panel, unit, item and value.",
    numbers=("value",),
    whole_rows=True,
)
_MONITOR_READS = Layout(
    fields={"variant": names("variant name"), "time": names("time read_at timestamp"), "score": names("score value")},
    required=(("variant",), ("time",), ("score",)),
    advice="Monitor reads need the columns variant, time and score.",
    numbers=("score",),
    dates=("time",),
)


def read_scores(file: SourceFile, options: ReadOptions = DEFAULT_OPTIONS) -> dict[tuple[str, str, str], Scores]:
    """By arm, seed and panel. No bad row is left out, since that would move the result."""
    table = read_table(file, _SCORES, options)
    if not len(table):
        raise InputError(f"{file.name}: it has a header and no scores. Export it again.")
    if table.malformed:
        line = min(table.malformed)
        raise table.error(list(table.lines).index(line), table.malformed[line])
    found: defaultdict[tuple[str, str, str], dict[Item, float]] = defaultdict(dict)
    rows = zip(*(_labels(table, field) for field in _LABELS), _values(table), strict=True)
    for row, (arm, seed, panel, unit, item, value) in enumerate(rows):
        by_item = found[arm, seed, panel]
        if (unit, item) in by_item:
            raise table.error(
                row,
                f"seed {quoted(seed)} of {quoted(arm)} scores item {quoted(item)} of unit {quoted(unit)} a second "
                f"time on {quoted(panel)}. Keep one row, with the mean of the repeats.",
            )
        by_item[unit, item] = value
    return {key: Scores.of(by_item) for key, by_item in found.items()}


def _labels(table: Table, field: str) -> list[str]:
    # An arm may well be called "none", so only an empty cell is a missing label.
    texts = {cell: _label(text_of(cell)) for cell in set(table.columns[field])}
    labels = [texts[cell] for cell in table.columns[field]]
    if "" in texts.values():
        raise table.error(labels.index(""), missing(field).detail)
    return labels


def _label(text: str) -> str:
    """One spelling of a name, and of a whole number that a data frame has written as 3.0."""
    label = " ".join(unicodedata.normalize("NFKC", text).split())
    return label.removesuffix(".0") if re.fullmatch(r"\d+\.0", label) else label


def _values(table: Table) -> list[float]:
    numbers = Numbers(table)
    values = numbers.floats("value")
    for row in np.flatnonzero(~np.isfinite(values))[:1].tolist():
        try:
            numbers.exact("value", table.cell("value", row))
        except RowError as error:
            raise table.error(row, error.detail) from None
        raise table.error(row, "it has no value. Score the item, or leave it out for every arm and seed.")
    return list(values.tolist())


def read_monitor_reads(file: SourceFile) -> list[tuple[datetime, Variant]]:
    """Earliest first."""
    table = read_table(file, _MONITOR_READS)
    reads = read_all_rows(table, _monitor_read)
    for row, (at, _) in enumerate(reads):
        if at.utcoffset() is None:
            problem = "the time has no time zone, so it cannot be set against the margins'. Add one, as Z or +08:00."
            raise RefusalError(str(table.error(row, problem)))
    return sorted(reads, key=lambda read: read[0])


def _monitor_read(row: Row) -> tuple[datetime, Variant]:
    name, at, score = row.text("variant"), row.stamp("time"), row.figure("score")
    if name is None or at is None or score is None:
        raise missing("variant" if name is None else "time" if at is None else "score")
    return at, Variant(name, score)
