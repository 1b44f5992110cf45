"""Whether stated probabilities come true as often as they say (Brier 1950, Monthly Weather Review 78)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clawock_assets.domain.core.arrays import Flags, Floats, known

BUCKETS = 5
# Each edge is its own quotient: three steps of 0.2 come to more than 0.6, which would put 0.6 a bucket too low.
_EDGES = np.arange(BUCKETS + 1) / BUCKETS


@dataclass(frozen=True, slots=True)
class Bucket:
    """Probabilities from `low` up to but not including `high`. The last bucket includes 1."""

    low: float
    high: float
    n: int
    mean_probability: float | None
    observed_frequency: float | None


@dataclass(frozen=True, slots=True)
class Reliability:
    n: int
    brier: float | None
    climatology: float | None
    """The Brier score of always stating the base rate."""
    base_rate: float | None
    beats_base_rate: bool | None
    buckets: tuple[Bucket, ...]


def brier_scores(probabilities: Sequence[float] | Floats, outcomes: Sequence[bool] | Flags) -> Floats:
    """Each statement's own score. Lower is better."""
    return np.square(np.asarray(probabilities, dtype=np.float64) - np.asarray(outcomes, dtype=np.float64))


def reliability(probabilities: Sequence[float] | Floats, outcomes: Sequence[bool] | Flags) -> Reliability:
    stated, happened = np.asarray(probabilities, dtype=np.float64), np.asarray(outcomes, dtype=bool)
    places = np.digitize(stated, _EDGES[1:-1])
    buckets = tuple(_bucket(place, stated[places == place], happened[places == place]) for place in range(BUCKETS))
    if not len(stated):
        return Reliability(0, None, None, None, None, buckets)
    brier, base_rate = float(brier_scores(stated, happened).mean()), float(happened.mean())
    climatology = base_rate * (1 - base_rate)
    # Stating the base rate itself must not win by a rounding error.
    beats = round(climatology - brier, 12) > 0
    return Reliability(len(stated), known(brier), known(climatology), known(base_rate), beats, buckets)


def _bucket(place: int, stated: Floats, happened: Flags) -> Bucket:
    means = (known(stated.mean()), known(happened.mean())) if len(stated) else (None, None)
    return Bucket(float(_EDGES[place]), float(_EDGES[place + 1]), len(stated), *means)
