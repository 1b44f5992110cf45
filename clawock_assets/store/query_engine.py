"""DuckDB in memory, shut off from files, the network and extensions. It sees only the tables that it is handed."""

import difflib
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

import duckdb
import pyarrow as pa

from clawock_assets.domain.core.errors import InputError, RefusalError, quoted

MAX_QUERY_LENGTH = 100_000
MAX_RESULT_BYTES = 1_000_000_000
_BATCH_ROWS = 10_000
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # Or a query could read this process's variables by name.
    "temp_directory": "",  # Or a large sort would spill into the current folder.
    "memory_limit": "4GB",
}
# The others read files, change settings or take raw pointers. `glob` and `repeat` also name text functions.
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree", "duckdb_settings", "glob", "repeat"}
_MISSING_TABLE = re.compile(r"Table with name (.+) does not exist!")
_ONLY_VIEWS = "A query can read only the workspace's views, which `clawock sql --views` lists."


@contextmanager
def answering(query: str, views: Collection[str], load: Callable[[str], pa.Table]) -> Iterator[duckdb.DuckDBPyRelation]:
    """The query's result, still to be fetched. `load` is called once for each view that the query reads."""
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"The query is over the limit of {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    if re.search("[\0\ud800-\udfff]", query):
        raise InputError("The query has bytes that are not text. Write it in UTF-8.")
    with duckdb.connect(":memory:", config=_SETTINGS) as connection, _explaining_errors():
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET lock_configuration = true")
        _check_one_query(connection, query)
        _check_functions(query)
        yield _bind(connection, query, views, load)


def fetch(relation: duckdb.DuckDBPyRelation) -> pa.Table:
    reader, batches, size = relation.to_arrow_reader(_BATCH_ROWS), [], 0
    try:
        for batch in reader:
            batches.append(batch)
            size += batch.nbytes
            if size > MAX_RESULT_BYTES:
                raise RefusalError(f"The result is over the limit of {MAX_RESULT_BYTES:,} bytes. Select less.")
    except (OSError, pa.ArrowException) as error:
        raise _failed(error) from None  # An error in a later row comes through Arrow.
    return pa.Table.from_batches(batches, reader.schema)


def unknown_view(name: str, views: Collection[str]) -> InputError:
    hint = "".join(f"Did you mean {near}? " for near in difflib.get_close_matches(name, list(views), n=1))
    return InputError(f"There is no view {quoted(name)}. {hint}{_ONLY_VIEWS}")


def _check_one_query(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    statements = connection.extract_statements(query)
    if len(statements) != 1:
        raise InputError(f"The text holds {len(statements)} statements. Give exactly one query.")
    kind = statements[0].type.name
    # A pivot that has to find its own columns is run in several steps.
    if kind != "SELECT" and not (kind == "MULTI" and "pivot" in _words(query)):
        raise RefusalError("Only a query can be run: SELECT, FROM, WITH, PIVOT, DESCRIBE or SUMMARIZE.")


@cache
def _barred_functions() -> frozenset[str]:
    with duckdb.connect(":memory:", config=_SETTINGS) as connection:
        listed = connection.execute("SELECT function_name FROM duckdb_functions() WHERE function_type = 'table'")
        return frozenset(name for (name,) in listed.fetchall()) - _TABLE_FUNCTIONS


def _check_functions(query: str) -> None:
    for word, following in pairwise(_words(query)):
        if following == "(" and word in _barred_functions():
            raise RefusalError(f"{word}() is not available. {_ONLY_VIEWS}")


def _words(query: str) -> list[str]:
    """The first word or sign of each token. Text in single quotes gives only its quote."""
    text = query.encode()
    starts = [start for start, kind in duckdb.tokenize(query) if kind != duckdb.token_type.comment]
    found = (re.match(rb'"?(\w+|.)', text[start : start + 80], re.DOTALL) for start in starts)
    return [word[1].decode(errors="replace").lower() for word in found if word]


def _bind(
    connection: duckdb.DuckDBPyConnection, query: str, views: Collection[str], load: Callable[[str], pa.Table]
) -> duckdb.DuckDBPyRelation:
    """DuckDB itself says which table it lacks, so a column, an alias or a string of the same name loads nothing."""
    unloaded = set(views)
    while True:
        try:
            return connection.sql(query)
        except duckdb.CatalogException as error:
            if not (missing := _MISSING_TABLE.search(str(error))):
                raise
            name = missing[1].lower()
        if name not in unloaded:
            raise unknown_view(name, views)
        unloaded.remove(name)
        connection.register(name, load(name))


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.PermissionException:
        raise RefusalError(f"Files, the network and extensions are out of reach. {_ONLY_VIEWS}") from None
    except duckdb.OutOfMemoryException:
        raise RefusalError(f"The query needs over {_SETTINGS['memory_limit']} of memory. Select less.") from None
    except duckdb.Error as error:
        raise _failed(error) from None


def _failed(error: Exception) -> InputError:
    cause = " ".join(str(error).partition("\nLINE ")[0].split())[:600].rstrip(".")
    return InputError(f"The query failed: {cause}. `clawock sql --columns VIEW` lists a view's columns.")
