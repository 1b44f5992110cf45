"""States that stay the same from one occasion to the next, so that evidence about them can add up."""

from collections.abc import Mapping, Sized
from types import ModuleType
from unicodedata import normalize
from urllib.parse import quote

from clawock_assets.domain.core.digests import sha256
from clawock_assets.domain.decide.questions import checked_text

_SIZES = (
    (1, "0"),
    (10, "1-9"),
    (100, "10-99"),
    (10**3, "100-999"),
    (10**4, "1k-9k"),
    (10**5, "10k-99k"),
    (10**6, "100k-999k"),
)


def state_digest(state: str) -> str:
    return sha256(normalize("NFC", checked_text(state, "state")).encode(errors="surrogatepass"))


def describe_state(variables: Mapping[str, object]) -> str:
    """Names, types and rough sizes, such as `rows:list:1k-9k`, and never a value.

    Private names, modules and functions are left out, so `locals()` will do.
    """
    return ",".join(
        ":".join([quote(name, safe=""), type(value).__name__, *_size(value)])
        for name, value in sorted(variables.items(), key=lambda item: item[0])
        if not (name.startswith("_") or callable(value) or isinstance(value, ModuleType))
    )


def _size(value: object) -> list[str]:
    try:
        length = len(value) if isinstance(value, Sized) else None
    except (TypeError, OverflowError):  # An array of no dimensions, or a range too long to count.
        length = None
    return [] if length is None else [next((name for limit, name in _SIZES if length < limit), "1m+")]
