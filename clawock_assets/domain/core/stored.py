"""Reads a record back from the JSON that this program wrote for it."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

Record = TypeVar("Record")


def from_json(kind: type[Record], content: bytes | str) -> Record:
    """Raises ValueError if the content is not of that kind."""
    key: type = kind
    return cast(Record, _parser(key)(content))


@cache
def _parser(kind: type) -> Callable[[bytes | str], Any]:
    from pydantic import TypeAdapter  # Not at the top: `compute` starts quicker without it.

    return TypeAdapter(kind).validate_json
