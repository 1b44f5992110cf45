"""The numbers of the registered rules about prices: config/factors.toml."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal, get_args

from annotated_types import Ge, Interval

from clawock_assets.domain.facts.news_policy import Count, Share

Ranked = Literal[
    "residual_momentum_21",
    "residual_momentum_63",
    "residual_momentum_126",
    "relative_strength",
    "breadth",
    "liquidity",
    "low_volatility",
    "drawdown_resilience",
    "quality",
]
RANKED: tuple[Ranked, ...] = get_args(Ranked)
_Amount = Annotated[float, Ge(0)]
_Several = Annotated[int, Interval(ge=2, le=250)]


@dataclass(frozen=True, slots=True)
class CompositePolicy:
    registered_on: date
    winsorise: Annotated[float, Interval(ge=0, lt=0.5)]
    weights: Mapping[Ranked, _Amount]

    def __post_init__(self) -> None:
        if not any(self.weights.values()):
            raise ValueError("at least one weight must be above zero")


@dataclass(frozen=True, slots=True)
class LeaderRule:
    registered_on: date
    peers_up: Share


@dataclass(frozen=True, slots=True)
class LaggardRule:
    registered_on: date
    peer_return_pct: float


@dataclass(frozen=True, slots=True)
class ReversionRule:
    registered_on: date
    peer_sds: _Amount
    peers_up: Share


@dataclass(frozen=True, slots=True)
class PeerPolicy:
    fewest: _Several
    leader_continuation: LeaderRule
    laggard_avoidance: LaggardRule
    mean_reversion: ReversionRule


@dataclass(frozen=True, slots=True)
class ActivationPolicy:
    horizon_sessions: Count
    dates: Count
    tickers: Count
    sectors: Annotated[int, Ge(0)]
    block_sessions: Count
    blocks: Annotated[int, Interval(ge=4, le=250)]
    resamples: Annotated[int, Interval(ge=100, le=100_000)]
    confidence: Annotated[float, Interval(ge=0.5, lt=1)]
    seed: Annotated[int, Ge(0)]


@dataclass(frozen=True, slots=True)
class RegimePolicy:
    closes: _Several
    volatile_above_pct: _Amount
    adx_sessions: _Several
    trending_above_adx: _Amount
    hurst_lags: _Several
    mean_reverting_below_hurst: Share

    def __post_init__(self) -> None:
        if self.closes < 2 * max(self.adx_sessions, self.hurst_lags):
            raise ValueError("closes must be at least twice adx_sessions, and twice hurst_lags")


@dataclass(frozen=True, slots=True)
class DiscoveryPolicy:
    most: Count
    most_per_sector: Count
    min_price: _Amount
    min_turnover: _Amount
    min_change_pct: float
    max_change_pct: float

    def __post_init__(self) -> None:
        if self.min_change_pct > self.max_change_pct:
            raise ValueError("min_change_pct must not be above max_change_pct")


@dataclass(frozen=True, slots=True)
class FactorPolicy:
    composite: CompositePolicy
    peers: PeerPolicy
    activation: ActivationPolicy
    regime: RegimePolicy
    discover: DiscoveryPolicy
