"""The ways in which people and models write one thing: keys, lists and words."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.domain.review.entry_gate.policy import key_of

_Meaning = TypeVar("_Meaning")
_NAME_KEYS = ("name", "id", "check", "veto", "key")
_STATE_KEYS = ("status", "result", "state", "verdict", "value", "outcome")


def spellings(names: Iterable[_Meaning], **others: str) -> dict[str, _Meaning]:
    """Each name under its own spelling and under the others, which are given with spaces between them."""
    return {key_of(one): name for name in names for one in (str(name), *others.get(str(name), "").split())}


def meaning(given: object, known: Mapping[str, _Meaning], where: str) -> _Meaning:
    if isinstance(given, str) and key_of(given) in known:
        return known[key_of(given)]
    near = difflib.get_close_matches(key_of(str(given)[:80]), known, n=1, cutoff=0.75)
    choices = ", ".join(dict.fromkeys(map(str, known.values())))
    fix = f"Did you mean {known[near[0]]}?" if near else f"Use one of: {choices}."
    raise InputError(f"{where}: {quoted(given)} is not known here. {fix}")


def is_blank(given: object) -> bool:
    return given is None or (isinstance(given, str) and not given.strip())


def table(given: object, where: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"{where} is {quoted(given)}. Write it as keys with values.")
    return given


def member(given: Mapping[str, Any], names: Iterable[str], where: str) -> Any:
    """The value under whichever of these keys is used, or None."""
    wanted = set(map(key_of, names))
    found = [(key, value) for key, value in given.items() if key_of(key) in wanted and not is_blank(value)]
    if any(value != found[0][1] for _, value in found[1:]):
        raise InputError(f"{where}: {' and '.join(quoted(key) for key, _ in found)} disagree. Keep one.")
    return found[0][1] if found else None


def answers(given: object, names: Mapping[str, str], states: Mapping[str, _Meaning], where: str) -> dict[str, _Meaning]:
    """Checks or vetoes, as a mapping or a list. A blank one is left out."""
    stated: dict[str, Any] = {}
    for written, answer in _pairs(given, where):
        name = meaning(written, names, where)
        if name in stated:
            raise InputError(f"{where}: {name} stands twice. Keep one.")
        if isinstance(answer, dict) and answer and not set(map(key_of, answer)) & set(_STATE_KEYS):
            raise InputError(f"{where}.{name} has no `status`. Add it.")
        stated[name] = member(answer, _STATE_KEYS, f"{where}.{name}") if isinstance(answer, dict) else answer
    # True is refused with the rest: integrity = true could mean sound or triggered.
    return {name: meaning(one, states, f"{where}.{name}") for name, one in stated.items() if not is_blank(one)}


def _pairs(given: object, where: str) -> Iterator[tuple[object, object]]:
    if not isinstance(given, list):
        yield from ({} if is_blank(given) else table(given, where)).items()
        return
    for index, item in enumerate(given):
        entry = table(item, f"{where}[{index}]")
        if (name := member(entry, _NAME_KEYS, f"{where}[{index}]")) is not None:
            yield name, entry
        elif len(entry) == 1:
            yield from entry.items()
        else:
            raise InputError(f"{where}[{index}] has no `name`. Add it.")
