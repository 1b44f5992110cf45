"""Everything that can be wrong with the tables. The caller keeps writers out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from clawock_assets.domain.core.errors import DamageError
from clawock_assets.store.journal import Entry
from clawock_assets.store.kept_rows import RowsKept, same_rows
from clawock_assets.store.seals import MISSING
from clawock_assets.store.tables import Tables

INTERRUPTED = "was being written when its writer stopped"
OTHER_ROWS = "does not hold the rows that the journal names"


@dataclass(frozen=True, slots=True)
class TableDamage:
    table: str
    path: Path
    how: str


def table_damage(tables: Tables, name: str, writes: Sequence[Entry[RowsKept]] | None) -> list[TableDamage]:
    """Without the journal's account of the writes, only the files are checked."""
    seals = tables.seals(name)
    if name in tables.interrupted():
        return [TableDamage(name, seals.folder, INTERRUPTED)]
    if not seals.folder.exists():
        return [TableDamage(name, seals.folder, MISSING)]
    if found := seals.damage():
        return [TableDamage(name, path, how) for path, how in found]
    return [] if writes is None or _holds(tables, name, writes) else [TableDamage(name, seals.folder, OTHER_ROWS)]


def last_entry_sealed(tables: Tables) -> int:
    """The journal was at least this long once."""
    longest = 0
    for name in tables.names():
        try:
            last = tables.seals(name).last()
        except DamageError:
            continue
        longest = max(longest, last.through if last else 0)
    return longest


def _holds(tables: Tables, name: str, writes: Sequence[Entry[RowsKept]]) -> bool:
    """Seals can be made afresh by anyone. This is what ties a source table to the journal's head."""
    if not writes:
        last = tables.seals(name).last()
        return not (last and last.through)
    try:
        kept = tables.kept.load(writes)
    except DamageError:
        return True  # The fault is the object's, and this table is the only good copy.
    query = tables.queries(name)
    return query is not None and same_rows(kept, query("SELECT * FROM rows"))
