"""What a review says about a plan."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum


class Channel(StrEnum):
    FACT = "fact"
    FEASIBILITY = "feasibility"
    STRATEGY = "strategy"


def reported(value: float | Decimal | str | None) -> float | str | None:
    """An observed value or a limit, as a finding keeps it."""
    return value if value is None or isinstance(value, str) else float(value)


def channel_of(code: str) -> Channel:
    return {"FACT": Channel.FACT, "STRAT": Channel.STRATEGY}.get(code.partition("_")[0], Channel.FEASIBILITY)


@dataclass(frozen=True, slots=True)
class Finding:
    channel: Channel
    code: str
    message: str
    index: int | None = None
    """The decision's place in its plan, from 0; None when the finding is about the whole plan."""
    ticker: str | None = None
    observed: float | str | None = None
    limit: float | str | None = None
