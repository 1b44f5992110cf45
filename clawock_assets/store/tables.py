"""Delta tables. The caller holds the workspace's write lock while writing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from arro3.core import Table
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from deltalake.exceptions import DeltaError

from clawock_assets.domain.core.errors import DamageError
from clawock_assets.store.columns import Columns


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True, slots=True)
class Tables:
    root: Path

    def exists(self, name: str) -> bool:
        return next((self.root / name / "_delta_log").glob("*.json"), None) is not None

    def append(self, name: str, columns: Columns) -> None:
        table = Table.from_pydict(dict(columns))
        if table.num_rows:
            with self._naming_damage(name, "written"):
                write_deltalake(self.root / name, table, mode="append", schema_mode="merge")

    def replace(self, name: str, columns: Columns, where: str | None = None) -> None:
        """Swaps the rows that match, or all rows, for these in one commit."""
        table = Table.from_pydict(dict(columns))
        with self._naming_damage(name, "written"):
            write_deltalake(self.root / name, table, mode="overwrite", predicate=where, schema_mode="merge")

    def queries(self, name: str) -> Callable[[str], Table] | None:
        """Runs SQL on one version of the table, which it calls `rows`. None if nothing was ever written."""
        if not self.exists(name):
            return None
        with self._naming_damage(name):
            builder = QueryBuilder().register("rows", DeltaTable(self.root / name))

        def run(sql: str) -> Table:
            with self._naming_damage(name):
                return builder.execute(sql).read_all()

        return run

    @contextmanager
    def _naming_damage(self, name: str, verb: str = "read") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Arrow's reader raises a bare Exception for a file that it cannot decode.
            if not isinstance(error, DeltaError | OSError) and type(error) is not Exception:
                raise
            cause = str(error).partition("\n")[0][:200]
            raise DamageError(
                f"The table {self.root / name} cannot be {verb} ({cause}). "
                "Check the disk's space and permissions, or restore the table from a backup."
            ) from error


def between(first: date, last: date) -> str:
    return f"session >= '{first.isoformat()}' AND session <= '{last.isoformat()}'"
