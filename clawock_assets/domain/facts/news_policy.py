"""The numbers and words of the registered news policy: config/news.toml."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Annotated

from annotated_types import Ge, Interval

from clawock_assets.domain.market.events import EventType

Share = Annotated[float, Interval(ge=0, le=1)]
Count = Annotated[int, Interval(ge=1, le=100_000)]
_Span = Annotated[float, Interval(gt=0, le=10_000)]


@dataclass(frozen=True, slots=True)
class SourceClass:
    score: Share
    sources: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ReliabilityPolicy:
    unnamed: str
    unlisted: str
    classes: Mapping[str, SourceClass]

    def __post_init__(self) -> None:
        for name in (self.unnamed, self.unlisted):
            if name not in self.classes:
                raise ValueError(f"{name!r} is not one of the classes {', '.join(self.classes)}")


@dataclass(frozen=True, slots=True)
class DirectionPolicy:
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    negations: tuple[str, ...]
    negation_reach_words: Count


@dataclass(frozen=True, slots=True)
class Repeat:
    within_days: _Span
    score: Share


@dataclass(frozen=True, slots=True)
class NoveltyPolicy:
    shared_words: Count
    jaccard: Share
    new: Share
    repeats: tuple[Repeat, ...]
    older: Share


@dataclass(frozen=True, slots=True)
class ExpiryPolicy:
    other_days: _Span
    days: Mapping[EventType, _Span]


@dataclass(frozen=True, slots=True)
class EscalationPolicy:
    types: tuple[EventType, ...]
    reliability: Share
    novelty: Share
    move_pct: Annotated[float, Ge(0)]


@dataclass(frozen=True, slots=True)
class InformationPolicy:
    window_hours: _Span
    half_life_hours: _Span
    one_source: Share
    each_further_source: Share
    positive_rank: Share
    negative_rank: Share


@dataclass(frozen=True, slots=True)
class NewsPolicy:
    registered_on: date
    reliability: ReliabilityPolicy
    direction: DirectionPolicy
    novelty: NoveltyPolicy
    expiry: ExpiryPolicy
    escalation: EscalationPolicy
    information: InformationPolicy
