"""Percentile intervals, plain or expanded for few units (Hesterberg 2015, The American Statistician 69)."""

import math
from enum import StrEnum
from functools import cache
from statistics import NormalDist

import numpy as np

from clawock_assets.domain.core.arrays import Floats

_BISECTIONS = 60
_TAIL_DECIMALS = 12


class IntervalKind(StrEnum):
    EXPANDED = "expanded"
    PERCENTILE = "percentile"


def interval(replicates: Floats, error_rate: float, units: int, kind: IntervalKind) -> tuple[float, float]:
    """Two-sided, with half of the error rate in each tail."""
    tail = expanded_tail(error_rate / 2, units) if kind is IntervalKind.EXPANDED else error_rate / 2
    low, high = np.quantile(replicates, [tail, 1 - tail]).tolist()
    return low, high


@cache
def expanded_tail(tail: float, units: int) -> float:
    widened = NormalDist().cdf(-math.sqrt(units / (units - 1)) * student_quantile(1 - tail, units - 1))
    # Rounded, since the last bits of a sine or an error function differ between platforms.
    return round(widened, _TAIL_DECIMALS)


def student_quantile(probability: float, freedom: int) -> float:
    """For a probability above one half. Only this is wanted of scipy, which is too heavy to depend on for it."""
    low, high = 0.0, math.pi / 2
    for _ in range(_BISECTIONS):
        angle = (low + high) / 2
        low, high = (angle, high) if _central_mass(angle, freedom) < 2 * probability - 1 else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _central_mass(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) tan(angle)), by the finite series for whole degrees of freedom."""
    sine, cosine, odd = math.sin(angle), math.cos(angle), freedom % 2
    steps = np.arange(2 + odd, freedom - 1, 2)
    series = 1 + float(np.cumprod((steps - 1) / steps * cosine**2).sum())
    if not odd:
        return sine * series
    return 2 / math.pi * (angle + (sine * cosine * series if freedom > 1 else 0))
