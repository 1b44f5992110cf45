"""Making records by the hundred thousand."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, TypeVar

Record = TypeVar("Record", bound=tuple[Any, ...])


@contextmanager
def collector_paused() -> Iterator[None]:
    """Records hold no cycles, and searching them for some as they pile up takes as long as making them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def from_columns(record: type[Record], *columns: Iterable[Any]) -> Iterator[Record]:
    """Named tuples, without a Python call for each."""
    return map(tuple.__new__, repeat(record), zip(*columns, strict=True))
