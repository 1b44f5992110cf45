"""A cell is text as someone wrote it, or a number that its file stored as one."""

import json
import math
from datetime import date, time

Cell = str | float

_NULL_WORDS = "null none nan nat nil na n/a n.a. n/d #n/a #na <na> \\n k.a. - -- --- – — ― − . 无 無"
_NULLS = frozenset(("", *_NULL_WORDS.split()))

CURRENCIES = frozenset(
    {"USD", "HKD", "CNY", "CNH", "RMB", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "SGD", "TWD", "KRW", "INR"}
)


def as_cell(value: object) -> Cell:
    """A value of JSON, a sheet or Parquet."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which nothing downstream could store.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float):
        return "" if math.isnan(value) else value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int):
        return float(value) if abs(value) < 2**53 else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return json.dumps(value, default=str)


def text_of(cell: Cell) -> str:
    if not isinstance(cell, str):
        return repr(cell).removesuffix(".0")
    text = cell.strip().strip("\ufeff\u200b\u200e\u200f")
    # The formula ="00700" is how exports keep a spreadsheet from dropping leading zeros.
    return text[2:-1].strip() if text.startswith('="') and text.endswith('"') else text


def is_null(text: str) -> bool:
    return text.casefold() in _NULLS
