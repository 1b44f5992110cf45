"""How often a method disagrees with its own reruns."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from clawock_assets.domain.core.arrays import known
from clawock_assets.domain.evaluation.bootstrap.records import Disagreement

BUY, SELL, BOTH, NEITHER, UNKNOWN = b"bsx.?"
"""A seed's stances are one of these letters for each item. A failed plan's are unknown, and never a hold."""


def disagreement(stances: Sequence[bytes]) -> Disagreement | None:
    """None for a single seed."""
    if len(stances) < 2:
        return None
    compared = acted = differed = 0
    for one, other in combinations((np.frombuffer(seed, np.uint8) for seed in stances), 2):
        both_known = (one != UNKNOWN) & (other != UNKNOWN)
        compared += int(both_known.sum())
        acted += int((both_known & ((one != NEITHER) | (other != NEITHER))).sum())
        differed += int((both_known & (one != other)).sum())
    of_all, of_acted = (known(differed / count) if count else None for count in (compared, acted))
    return Disagreement(compared, acted, differed, of_all, of_acted)
