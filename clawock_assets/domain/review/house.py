"""The rules and settings that plans are held to, together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from clawock_assets.domain.facts.ledger import FactLedger, TickerRow
from clawock_assets.domain.proposals.plan import Decision
from clawock_assets.domain.review.policy import RiskPolicy, StrategyPolicy
from clawock_assets.domain.review.signals import Signal


@dataclass(frozen=True, slots=True)
class CustomRule:
    code: str
    when: str
    objection: Callable[[Decision, TickerRow, FactLedger], str | None]


@dataclass(frozen=True, slots=True)
class House:
    risk: RiskPolicy
    strategy: StrategyPolicy
    enforced: frozenset[str] = frozenset()
    restricted: frozenset[str] = frozenset()
    custom_rules: tuple[CustomRule, ...] = ()
    custom_setups: Mapping[str, Callable[[TickerRow], Signal | None]] = field(default_factory=dict)
    digests: Mapping[str, str] = field(default_factory=dict)
    """Of whatever else a rule's answer depends on: the user's source files, and the news and factor policies."""
