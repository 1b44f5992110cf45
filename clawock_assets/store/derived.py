"""Tables that the graph derives, and the record of what each partition was derived from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from clawock_assets.domain.core.digests import digest, plain, sha256
from clawock_assets.domain.core.time import Days, days64
from clawock_assets.store.columns import Columns, array_column, record_columns, table_records
from clawock_assets.store.tables import Tables, between, sql_text

PARTITIONS = "partitions"
UNPARTITIONED = date(1970, 1, 1)


@dataclass(frozen=True, slots=True)
class Partition:
    asset: str
    session: date
    inputs: str
    """A fingerprint of everything that could affect it. It is out of date when that has changed."""
    sha256: str
    rows: int
    run_id: str
    """The Dagster run that first gave it this content."""


@dataclass(frozen=True, slots=True)
class Span:
    """Consecutive partitions. Each holds the days after the session before it, so none falls between two."""

    previous: date
    sessions: tuple[date, ...]

    @property
    def first_day(self) -> date:
        return self.previous + timedelta(days=1)

    @property
    def last_day(self) -> date:
        return self.sessions[-1]


WHOLE = Span(UNPARTITIONED - timedelta(days=1), (UNPARTITIONED,))


class Rows(Protocol):
    """Rows in order of session."""

    @property
    def sessions(self) -> Days: ...

    def digest(self, part: slice) -> str: ...

    def columns(self) -> Columns: ...

    def take(self, part: slice) -> "Rows": ...

    def documents(self) -> list[dict[str, Any]]: ...


@dataclass(frozen=True, slots=True)
class RecordRows:
    record: type
    records: Sequence[Any]

    @property
    def sessions(self) -> Days:
        return days64(getattr(record, "session", UNPARTITIONED) for record in self.records)

    def digest(self, part: slice) -> str:
        return digest(self.records[part])

    def columns(self) -> Columns:
        return record_columns(self.record, self.records)

    def take(self, part: slice) -> "RecordRows":
        return RecordRows(self.record, self.records[part])

    def documents(self) -> list[dict[str, Any]]:
        return [plain(record) for record in self.records]


@dataclass(frozen=True, slots=True)
class ArrayRows:
    arrays: Mapping[str, NDArray[Any]]

    @classmethod
    def sorted_from(cls, parts: Sequence[dict[str, NDArray[Any]]]) -> "ArrayRows":
        """Empties the parts a column at a time, so that a large table is never held twice."""
        joined = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
        order = np.lexsort((joined["ticker"], joined["session"]))
        return cls({name: joined.pop(name)[order] for name in list(joined)})

    @property
    def sessions(self) -> Days:
        return self.arrays["session"]

    def digest(self, part: slice) -> str:
        return sha256(b"".join(_stable_bytes(column[part]) for column in self.arrays.values()))

    def columns(self) -> Columns:
        return {name: array_column(column) for name, column in self.arrays.items()}

    def take(self, part: slice) -> "ArrayRows":
        return ArrayRows({name: column[part] for name, column in self.arrays.items()})

    def documents(self) -> list[dict[str, Any]]:
        if not len(self.sessions):
            return []
        cells = zip(*(column.to_pylist() for column in self.columns().values()), strict=True)
        return [plain(dict(zip(self.arrays, row, strict=True))) for row in cells]


def _stable_bytes(column: NDArray[Any]) -> bytes:
    if column.dtype.kind in "OU":
        return "\n".join(map(str, column.tolist())).encode()
    # NaN and zero each have more than one bit pattern.
    return (np.nan_to_num(column, nan=np.inf) + 0.0 if column.dtype.kind == "f" else column).tobytes()


def read_partitions(tables: Tables, where: str = "TRUE") -> dict[tuple[str, date], Partition]:
    query = tables.queries(PARTITIONS)
    stored = table_records(Partition, query(f"SELECT * FROM rows WHERE {where}")) if query else []
    return {(partition.asset, partition.session): partition for partition in stored}


def _forget(tables: Tables, asset: str) -> None:
    """Its table is gone, so each of its partitions is out of date, not only those about to be written."""
    ours = f"asset = {sql_text(asset)}"
    if lost := [replace(one, inputs="", sha256="", rows=0) for one in read_partitions(tables, ours).values()]:
        tables.replace(PARTITIONS, record_columns(Partition, lost), ours)


def store_partitions(
    tables: Tables,
    asset: str,
    span: Span,
    rows: Rows,
    inputs: Sequence[str],
    run_id: str,
    *,
    derived: bool = True,
    table: str | None = None,
) -> list[Partition]:
    """Writes only what differs from what is stored. An asset that is not derived has its rows in place already."""
    days = between(span.first_day, span.last_day)
    ours = f"asset = {sql_text(asset)} AND {days}"
    if derived and not tables.exists(table or asset):
        _forget(tables, asset)
    stored = read_partitions(tables, ours)
    edges = [0, *np.searchsorted(rows.sessions, days64(span.sessions), side="right").tolist()]
    partitions, changed = [], not tables.exists(table or asset)
    for session, fingerprint, (start, stop) in zip(span.sessions, inputs, pairwise(edges), strict=True):
        partition = Partition(asset, session, fingerprint, rows.digest(slice(start, stop)), stop - start, run_id)
        before = stored.get((asset, session))
        if before and before.sha256 == partition.sha256:
            partition = replace(partition, run_id=before.run_id)
        else:
            changed = True
        partitions.append(partition)
    if derived and changed:
        tables.replace(table or asset, rows.columns(), None if span == WHOLE else days)
    if set(partitions) != set(stored.values()):
        tables.replace(PARTITIONS, record_columns(Partition, partitions), ours)
    return partitions
