"""The calls into Delta Lake, and the files that each commit leaves."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from arro3.core import Table
from deltalake import DeltaTable, PostCommitHookProperties, QueryBuilder, WriterProperties, write_deltalake
from deltalake.exceptions import DeltaError

from clawock_assets.domain.core.errors import DamageError

# Small groups let a read of one ticker skip the rest, and small files keep the rewriting of one session cheap.
_WRITER = WriterProperties(max_row_group_size=32_768, compression="ZSTD", compression_level=1)
_FILE_BYTES = 8 << 20
# Only compaction removes files, since the seals must know of it.
_HOOKS = PostCommitHookProperties(cleanup_expired_logs=False)


def log_name(version: int, suffix: str = "json") -> str:
    return f"_delta_log/{version:020d}.{suffix}"


def commit(folder: Path, rows: Table, *, append: bool, where: str | None = None) -> None:
    options: dict[str, Any] = {
        "mode": "append" if append else "overwrite",
        "predicate": where,
        "target_file_size": _FILE_BYTES,
        "writer_properties": _WRITER,
        "post_commithook_properties": _HOOKS,
    }
    with naming_damage(folder, "written"):
        write_deltalake(folder, rows, schema_mode="merge", **options)
    _drop_hint(folder)


def checkpoint(folder: Path) -> None:
    """After this, the earlier log is not needed."""
    with naming_damage(folder, "written"):
        DeltaTable(folder).create_checkpoint()
    _drop_hint(folder)


def files_of(folder: Path, version: int) -> list[str]:
    """Found from the commit's own log, so that no folder is listed."""
    actions = map(json.loads, (folder / log_name(version)).read_bytes().splitlines())
    logs = (log_name(version, suffix) for suffix in ("json", "checkpoint.parquet", "crc"))
    added = [unquote(action["add"]["path"]) for action in actions if "add" in action]
    return [*added, *(name for name in logs if (folder / name).exists())]


def open_version(folder: Path, version: int) -> QueryBuilder:
    with naming_damage(folder):
        return QueryBuilder().register("rows", DeltaTable(folder, version=version))


def damaged(folder: Path, cause: str, verb: str = "read") -> DamageError:
    disk = "Check the disk's space and permissions, then run" if verb == "written" else "It is damaged: run"
    return DamageError(f"The table {folder} cannot be {verb} ({cause}). {disk} `clawock repair`.")


@contextmanager
def naming_damage(folder: Path, verb: str = "read") -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Arrow's reader raises a bare Exception for a file that it cannot decode, and Rust may panic over one.
        undecodable = type(error).__name__ in ("Exception", "PanicException")
        if not isinstance(error, DeltaError | OSError) and not undecodable:
            raise
        raise damaged(folder, str(error).partition("\n")[0][:200], verb) from error


def _drop_hint(folder: Path) -> None:
    """This is the one file that Delta would change in place, and readers do without it."""
    (folder / "_delta_log" / "_last_checkpoint").unlink(missing_ok=True)
