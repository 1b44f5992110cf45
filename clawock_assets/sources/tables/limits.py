"""Size limits, checked before the work that they bound."""

import io

from clawock_assets.domain.core.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_EXPANDED_BYTES = 256 * 2**20
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 40_000_000
MAX_JSON_DEPTH = 32
MAX_JSON_CONTAINERS = 2 * MAX_ROWS
_PIECE_BYTES = 2**20


class LimitError(InputError):
    """The file is too large, whatever kind of table it holds."""


def read_up_to(stream: io.BufferedIOBase, limit: int) -> bytes:
    """Stops soon after the limit. In pieces, since one read sets aside all the memory that it might need."""
    content = io.BytesIO()
    while content.tell() <= limit and (piece := stream.read(_PIECE_BYTES)):
        content.write(piece)
    return content.getvalue()


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise LimitError(f"{name}: it is over the limit of {limit:,} {unit}. Split it into smaller files.")


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, rows, MAX_ROWS, "rows")
    check_limit(name, rows * columns, MAX_CELLS, "cells")


def check_expanded(name: str, size: int) -> None:
    check_limit(name, size, MAX_EXPANDED_BYTES, "bytes once expanded")
