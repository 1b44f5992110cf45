"""Long scores, and their pairing across arms. Higher is always better."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from clawock_assets.domain.core.arrays import Floats, Ints
from clawock_assets.domain.core.errors import RefusalError, quoted

Item = tuple[str, str]
"""The unit that it is resampled with, and its own name within that unit."""


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """One seed's read of one panel, in the order of its items' names."""

    items: tuple[Item, ...]
    values: Floats

    @classmethod
    def of(cls, by_item: Mapping[Item, float]) -> "Scores":
        items = tuple(sorted(by_item, key=lambda item: (_natural(item[0]), item[1])))
        # Adding zero turns a negative zero into a plain one.
        return cls(items, np.array([by_item[item] for item in items], dtype=np.float64) + 0.0)

    @classmethod
    def decode(cls, content: bytes) -> "Scores":
        columns = json.loads(content)
        return cls(tuple(zip(columns["unit"], columns["item"], strict=True)), np.array(columns["value"], np.float64))

    def encode(self) -> bytes:
        units, names = zip(*self.items, strict=True)
        columns = {"item": names, "unit": units, "value": self.values.tolist()}
        return json.dumps(columns, separators=(",", ":"), allow_nan=False).encode()

    @property
    def mean(self) -> float:
        return math.fsum(self.values.tolist()) / len(self.values)


@dataclass(frozen=True, slots=True, eq=False)
class Panel:
    """All that the bootstrap needs of paired scores."""

    name: str
    items_per_unit: Ints
    sums: Mapping[str, Floats]
    """For each arm, a row for each seed and a column for each unit."""

    @property
    def units(self) -> int:
        return len(self.items_per_unit)

    @property
    def items(self) -> int:
        return int(self.items_per_unit.sum())

    def seed_means(self, arm: str) -> list[float]:
        return [math.fsum(row) / self.items for row in self.sums[arm].tolist()]

    def mean(self, arm: str) -> float:
        return math.fsum(self.seed_means(arm)) / len(self.sums[arm])


def pair(name: str, arms: Mapping[str, Mapping[str, Scores]]) -> Panel:
    """From each arm's scores by seed. Refused unless all have the very same items."""
    reads = [(arm, seed, scores) for arm, seeds in arms.items() for seed, scores in seeds.items()]
    model = max(reads, key=lambda read: len(read[2].items))
    items = model[2].items
    for arm, seed, scores in reads:
        if scores.items != items:
            unit, item = min(set(items) - set(scores.items))
            raise RefusalError(
                f"The items of {quoted(name)} are not paired: seed {quoted(seed)} of {quoted(arm)} has no score for "
                f"item {quoted(item)} in unit {quoted(unit)}, which seed {quoted(model[1])} of {quoted(model[0])} "
                "has. Score every seed of every arm on the same items."
            )
    places: dict[str, int] = {}
    unit_of = np.array([places.setdefault(unit, len(places)) for unit, _ in items])
    sums = {
        arm: np.array([np.bincount(unit_of, seeds[seed].values) for seed in in_order(list(seeds))], np.float64)
        for arm, seeds in arms.items()
    }
    return Panel(name, np.bincount(unit_of), sums)


def in_order(labels: Sequence[str]) -> list[str]:
    return sorted(labels, key=_natural)


def _natural(label: str) -> tuple[int, str]:
    """Whole numbers count up, so that 10 follows 9."""
    return len(label) if label.isdecimal() else 0, label
