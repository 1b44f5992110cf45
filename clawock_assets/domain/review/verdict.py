"""Runs the rules, and says what becomes of each decision. The proposal itself is never rewritten."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from decimal import Decimal

from clawock_assets.domain.core.findings import Channel, Finding
from clawock_assets.domain.proposals.evidence import Evidence, ModelRegistry
from clawock_assets.domain.proposals.records import (
    Call,
    PlanStatus,
    PolicyReview,
    ReviewStatus,
    StatedForecast,
)
from clawock_assets.domain.review.case import Case, Order, Problem, Rule
from clawock_assets.domain.review.rules import RULES


@dataclass(frozen=True, slots=True)
class Verdict:
    status: PlanStatus
    findings: tuple[Finding, ...]
    calls: tuple[Call, ...]


def judge(cases: Sequence[Case], models: ModelRegistry) -> Verdict:
    """A plan is one case, unless its decisions come from several methods with a paper book each."""
    found = (_finding(rule, problem) for rule in RULES for case in cases for problem in rule.check(case))
    findings = tuple(dict.fromkeys(found))
    orders = sorted(((case, order) for case in cases for order in case.orders), key=lambda pair: pair[1].index)
    calls = tuple(_call(case, order, findings, models) for case, order in orders)
    filed = sum(call.status is ReviewStatus.FILED for call in calls)
    if filed == len(calls) and not any(finding.channel is Channel.FACT for finding in findings):
        return Verdict(PlanStatus.ACCEPTED, findings, calls)
    return Verdict(PlanStatus.PARTLY_ACCEPTED if filed else PlanStatus.REFUSED, findings, calls)


def _finding(rule: Rule, problem: Problem) -> Finding:
    def number(value: float | Decimal | str | None) -> float | str | None:
        return value if value is None or isinstance(value, str) else float(value)

    index, ticker = (problem.order.index, problem.order.ticker) if problem.order else (None, None)
    return Finding(
        rule.channel,
        rule.code,
        problem.message,
        index,
        ticker,
        number(problem.observed),
        number(problem.limit),
    )


def _evidence(case: Case, order: Order, models: ModelRegistry) -> Evidence:
    market = case.data.market_name(order.ticker)
    if market and order.first_session:
        forward = case.filed_at < case.data.calendars[market].open_of(order.first_session)
    else:
        forward = not case.backdated
    return Evidence.FORWARD if forward else models.late_grade(order.author.model, case.ledger.date)


def _call(case: Case, order: Order, findings: Sequence[Finding], models: ModelRegistry) -> Call:
    decision = order.decision
    concerning = [found for found in findings if found.index == order.index or found.channel is Channel.FACT]
    objections = tuple(found for found in concerning if found.channel is Channel.STRATEGY)
    refusals = tuple(dict.fromkeys(found.code for found in concerning if found.channel is not Channel.STRATEGY))
    forecast = decision.forecast and {f.name: getattr(decision.forecast, f.name) for f in fields(StatedForecast)}
    last_bar = order.row.last_session if order.row else None
    return Call(
        decision_id=order.decision_id,
        plan_date=case.ledger.date,
        ticker=order.ticker,
        action=decision.action,
        author=order.author,
        decided_at=order.decided_at,
        first_session=order.first_session,
        evidence=_evidence(case, order, models),
        status=ReviewStatus.REFUSED if refusals else ReviewStatus.FILED,
        policy_review=PolicyReview(not objections, objections, case.ledger.authorization.version),
        refused_for=refusals,
        condition=decision.condition.type,
        trigger_price=decision.condition.trigger,
        valid_for_sessions=decision.condition.valid_for_sessions,
        invalidation_price=decision.stop,
        shares=order.shares if order.shares and order.shares > 0 else None,
        held_shares=order.row.shares if order.row else None,
        strategy_id=decision.strategy_id,
        driven_by=decision.driven_by,
        group_id=decision.decision_group_id,
        confidence=decision.confidence,
        hypothesis=decision.hypothesis,
        forecast=StatedForecast(**forecast) if forecast else None,
        tool_receipts=decision.tool_receipts,
        ledger_id=case.ledger.ledger_id,
        bars_version=case.data.versions.bars,
        priced_on=case.data.history(order.ticker).priced_on(last_bar, case.ledger.date) if last_bar else None,
    )
