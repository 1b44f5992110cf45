"""JSON and JSON Lines, parsed strictly."""

import json
import re
from collections import Counter
from functools import partial
from typing import Any

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.sources.tables.limits import MAX_CELLS, MAX_JSON_CONTAINERS, MAX_JSON_DEPTH, MAX_ROWS, check_limit

# A bracket alone is not enough: a title or a header such as [Date] may begin with one.
_OPENING = re.compile(r"""\s*(?:\{|\[\s*(?:[\[\]{"]|$))""")
_SPACE = re.compile(r"\s*")


def is_json(text: str) -> bool:
    return _OPENING.match(text) is not None


def parse_json(name: str, text: str) -> Any:
    """One document, or the list of them if several follow one another."""
    # Counted in the text, strings and all: once parsed, three bytes such as [], take twenty times the room.
    check_limit(name, text.count("[") + text.count("{"), MAX_JSON_CONTAINERS, "lists and objects")
    check_limit(name, text.count(","), MAX_CELLS, "cells")
    decoder = json.JSONDecoder(object_pairs_hook=partial(_object, name))
    documents = []
    position = 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            document, position = decoder.raw_decode(text, space.end())
            documents.append(document)
            check_limit(name, len(documents), MAX_ROWS, "rows")
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: it is not valid JSON ({error.msg}, column {error.colno}). "
            "Correct it there, or export the file again."
        ) from None
    except ValueError:
        raise InputError(f"{name}: a number has thousands of digits. Correct it.") from None
    except RecursionError:
        raise _too_deep(name) from None
    _check_depth(name, documents)
    return documents[0] if len(documents) == 1 else documents


def _object(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"{name}: the key {quoted(key)} stands twice in one object. Keep one.")
    return members


def _check_depth(name: str, level: list[Any]) -> None:
    level = [node for node in level if isinstance(node, dict | list)]
    for _ in range(MAX_JSON_DEPTH):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for group in children for child in group if type(child) in (dict, list)]
    if level:
        raise _too_deep(name)


def _too_deep(name: str) -> InputError:
    return InputError(f"{name}: it is nested over the limit of {MAX_JSON_DEPTH} levels. Export plain records.")
