"""What every asset does around its own work: check the range, store the rows, and tell Dagster."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

import dagster as dg

from clawock_assets.domain.core.errors import ClawockError
from clawock_assets.services.graph.run import GraphRun
from clawock_assets.services.inbox import Taken

_DIGEST = re.compile(r"\b([0-9a-f]{8})[0-9a-f]{56}\b")
_LONGEST_CELL = 28


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except ClawockError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def materialize_sessions(context: dg.AssetExecutionContext, run: GraphRun) -> None:
    keys = context.partition_key_range
    with plain_failures():
        span = run.span(date.fromisoformat(keys.start), date.fromisoformat(keys.end))
        result = run.materialize(context.asset_key.path[-1], context.run.run_id, span)
    # Dagster keeps one data version for a whole range, so each partition carries our own digest.
    for partition in result.partitions:
        metadata = {"sha256": partition.sha256, "dagster/partition_row_count": partition.rows} | _label(run)
        if partition is result.partitions[-1]:
            metadata |= _preview(result.preview)
        context.add_asset_metadata(metadata, partition_key=partition.session.isoformat())


def materialize_whole(context: dg.AssetExecutionContext, run: GraphRun) -> None:
    with plain_failures():
        result = run.materialize(context.asset_key.path[-1], context.run.run_id)
    [whole] = result.partitions
    context.add_asset_metadata(
        {"sha256": whole.sha256, "dagster/row_count": whole.rows} | _label(run) | _preview(result.preview)
    )


def note_taken(context: dg.AssetExecutionContext, run: GraphRun, taken: Sequence[Taken]) -> None:
    for file in taken:
        if file.error:
            context.log.warning("%r was moved to data/inbox/failed: %s", file.name, file.error)
        else:
            context.log.info("Imported %r from the inbox.", file.name)
    if taken:
        run.refresh()


def _label(run: GraphRun) -> dict[str, Any]:
    return {"data": "synthetic"} if run.desk.synthetic else {}


def _glimpse(cell: Any) -> Any:
    """Short enough for a row to fit on the page. The table itself has it in full."""
    if isinstance(cell, float):
        return round(cell, 4)
    if not isinstance(cell, str | list):
        return cell
    text = _DIGEST.sub(r"\1…", cell if isinstance(cell, str) else ", ".join(map(str, cell)))
    # Spaces that do not break keep a row on one line.
    return (text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…").replace(" ", "\u00a0")


def _preview(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """A table's cells are shown as plain text, which Markdown's would not be."""
    flat = [{key: _glimpse(cell) for key, cell in row.items()} for row in rows]
    if not flat:
        return {}
    # Ids go last, so that the figures are in view without scrolling.
    names = sorted(flat[0], key=lambda name: name.endswith(("_id", "_version")))
    schema = dg.TableSchema([dg.TableColumn(name) for name in names])
    return {"last_rows": dg.MetadataValue.table([dg.TableRecord(row) for row in reversed(flat)], schema)}
