"""Canonical JSON (RFC 8785) and the ids made from it."""

import dataclasses
import hashlib
import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np
import rfc8785

from clawock_assets.domain.core.time import stamp


def plain(value: object) -> Any:
    """Records, dates and Decimals as the dictionaries, text and numbers of JSON."""
    if value is None or type(value) in (str, float, int, bool):
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return _plain_scalar(value)


def _plain_scalar(value: object) -> Any:
    if isinstance(value, datetime):
        return stamp(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        # Canonical JSON has no whole numbers beyond those that a float holds exactly.
        return int(value) if value == value.to_integral_value() and abs(value) < 2**53 else float(value)
    if isinstance(value, np.generic):
        return plain(value.item())
    raise TypeError(f"{type(value).__name__} has no JSON form")


def canonical(value: object) -> bytes:
    return rfc8785.dumps(plain(value))


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(value: object) -> str:
    return sha256(canonical(value))


def make_id(prefix: str, value: object) -> str:
    return f"{prefix}-{digest(value)}"


def digest_in(identifier: str, prefix: str) -> str | None:
    """The digest inside an id, or None when the text is not an id of that kind."""
    match = re.fullmatch(rf"{prefix}-([0-9a-f]{{64}})", identifier)
    return match[1] if match else None
