"""Bounds for a mean of observations that overlap in time.

A studentised circular block bootstrap (Politis and Romano 1992; Götze and Künsch 1996). Plain percentiles of a
dozen blocks are far too narrow, and find an edge where there is none.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from clawock_assets.domain.core.arrays import Floats

_NO_SPREAD = 1e-9


def block_bounds(totals: Floats, counts: Floats, levels: Sequence[float], resamples: int, seed: int) -> list[float]:
    """For each level, the value that the true mean exceeds with that confidence. Blocks come in time order."""
    # A block's last outcomes run on into the next block, so neighbours are drawn together.
    totals, counts = totals + np.roll(totals, 1), counts + np.roll(counts, 1)
    mean = totals.sum() / counts.sum()
    residuals = totals - mean * counts
    terms = np.stack([residuals, counts, residuals**2, residuals * counts, counts**2])
    # A product this small takes longer to share between threads than to work out, so it stays away from BLAS.
    means = np.einsum("tb,br->tr", terms, _shares(len(totals), resamples, seed))
    residual, count, squares, products, count_squares = means
    shift = residual / count
    variance = np.maximum(squares - 2 * shift * products + shift**2 * count_squares, 0)
    errors = shift / np.maximum(np.sqrt(variance) / count, _NO_SPREAD)
    return [float(mean - residuals.std() / counts.mean() * error) for error in np.quantile(errors, levels)]


@lru_cache(maxsize=16)
def _shares(blocks: int, resamples: int, seed: int) -> Floats:
    """Each pair of blocks' share of each resample, which turns a resample's means into one matrix product."""
    drawn = np.random.default_rng(seed).integers(blocks, size=(resamples, blocks // 2))
    times = np.bincount((drawn * resamples + np.arange(resamples)[:, None]).ravel(), minlength=blocks * resamples)
    return times.reshape(blocks, resamples) / (blocks // 2)
