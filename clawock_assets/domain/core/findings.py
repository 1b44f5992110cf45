"""What a review says about a plan."""

from dataclasses import dataclass
from enum import StrEnum


class Channel(StrEnum):
    FACT = "fact"
    FEASIBILITY = "feasibility"
    STRATEGY = "strategy"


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
