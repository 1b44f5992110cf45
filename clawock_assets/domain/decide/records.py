"""What the ledger of decisions holds, and the reliability table that is made of it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from clawock_assets.domain.decide.reliability import Bucket, Reliability, reliability

ID_PREFIX = "ans"


class Origin(StrEnum):
    ASKED = "asked"
    TAUGHT = "taught"
    """Evidence for the loop. It stated no probability, so there is nothing to grade."""
    JOURNAL = "journal"
    REPLAY = "replay"
    """Its outcome is in the door's journal too, and must not count twice."""
    BENCH = "bench"
    """Synthetic."""


UNCOUNTED = (Origin.REPLAY, Origin.BENCH)


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    origin: Origin
    key: str
    state_sha256: str
    value: str
    probability: float | None
    backend: str
    correct: bool | None = None
    door_url: str | None = None
    door_id: str | None = None
    door_told: bool = False


class Statement(NamedTuple):
    """A probability that someone stated, and whether it came true. None while that is not known."""

    backend: str
    probability: float
    correct: bool | None
    counted: bool = True


@dataclass(frozen=True, slots=True)
class BackendRow(Reliability):
    pending: int
    counted: bool
    """Whether it is part of the overall figures."""


@dataclass(frozen=True, slots=True)
class ReliabilityTable(Reliability):
    pending: int
    backends: Mapping[str, BackendRow]


def reliability_table(statements: Iterable[Statement]) -> ReliabilityTable:
    groups: defaultdict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        groups[statement.backend].append(statement)
    rows = {name: BackendRow(*_figures(group), group[0].counted) for name, group in sorted(groups.items())}
    return ReliabilityTable(*_figures([one for group in groups.values() for one in group if one.counted]), rows)


def _figures(
    statements: list[Statement],
) -> tuple[int, float | None, float | None, float | None, bool | None, tuple[Bucket, ...], int]:
    resolved = [one for one in statements if one.correct is not None]
    of = reliability([one.probability for one in resolved], [bool(one.correct) for one in resolved])
    return of.n, of.brier, of.climatology, of.base_rate, of.beats_base_rate, of.buckets, len(statements) - of.n
