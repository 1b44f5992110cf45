"""What the registered rules conclude about one ticker, as a ledger's row shows it."""

from dataclasses import dataclass, field
from enum import StrEnum


class Tilt(StrEnum):
    POSITIVE = "positive"
    NEUTRAL = "neutral"
    NEGATIVE = "negative"


class PeerSignal(StrEnum):
    LEADER_CONTINUATION = "leader_continuation"
    LAGGARD_AVOIDANCE = "laggard_avoidance"
    MEAN_REVERSION = "mean_reversion"


@dataclass(frozen=True, slots=True)
class Composite:
    score: float | None = None
    percentile: float | None = None
    """Of the score in its market, from 0 to 1."""
    usable_for_decisions: bool = False


@dataclass(frozen=True, slots=True)
class Information:
    score: float | None = None
    """None with no event in the window, since no recorded event is not the same as no news."""
    rank: float | None = None
    sizing_tilt: Tilt = Tilt.NEUTRAL
    usable_for_decisions: bool = False


@dataclass(frozen=True, slots=True)
class Residuals:
    """Return less the peers' mean over that many sessions, in percentage points."""

    sessions_1: float | None = None
    sessions_5: float | None = None
    sessions_20: float | None = None


@dataclass(frozen=True, slots=True)
class Peer:
    """The residuals are measurements; the signals are opinions."""

    residuals: Residuals = field(default_factory=Residuals)
    signals: tuple[PeerSignal, ...] = ()
    active_signals: tuple[PeerSignal, ...] = ()
    """Those of the signals whose rule has passed its forward test."""
