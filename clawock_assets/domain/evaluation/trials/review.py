"""Reviews an arm's plan against what the trial froze."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from clawock_assets.domain.evaluation.trials.records import Declaration
from clawock_assets.domain.facts.ledger import FactLedger
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.proposals.evidence import ModelRegistry
from clawock_assets.domain.proposals.plan import Plan
from clawock_assets.domain.proposals.records import Call, PlanStatus, ReviewStatus
from clawock_assets.domain.review.case import Case, CitedReceipt
from clawock_assets.domain.review.house import House
from clawock_assets.domain.review.orders import sized_order, timed_orders
from clawock_assets.domain.review.verdict import Verdict, judge

_NO_MODELS = ModelRegistry((), {})


def review_arm(
    plan: Plan,
    declared: Declaration,
    ledger: FactLedger,
    data: MarketData,
    receipts: Mapping[str, CitedReceipt],
    house: House,
    now: datetime,
) -> Verdict:
    author = {"method": declared.method, "model": declared.model, "replicate": None}
    plan = plan.model_copy(update=author | {"decisions": tuple(d.model_copy(update=author) for d in plan.decisions)})
    timed = timed_orders(plan, data, now, backdated=False, cutoff=ledger.cutoff)
    # Held to the freeze, so that an arm which answers later cannot cite more than the others could.
    orders = tuple(sized_order(replace(order, decided_at=ledger.cutoff), ledger, data) for order in timed)
    case = Case(ledger, orders, now, False, data, receipts, house, open_adds=(), open_tranches=())
    verdict = judge([case], _NO_MODELS, {})
    calls = tuple(_as_trial_call(call, house, now) for call in verdict.calls)
    filed = sum(call.status is ReviewStatus.FILED for call in calls)
    status = PlanStatus.ACCEPTED if filed == len(calls) else PlanStatus.PARTLY_ACCEPTED if filed else PlanStatus.REFUSED
    return replace(verdict, status=status, calls=calls)


def _as_trial_call(call: Call, house: House, now: datetime) -> Call:
    """The house's rules are what is on trial, and one arm is not shown them, so they refuse nothing."""
    # Under a single-name cap, a lack of room may be the cap's doing. Cash still limits what the book buys.
    advisory = ("AUTH_", "STRAT_", *["FEAS_NO_ROOM"] * (house.risk.caps.single_name is not None))
    refusals = tuple(code for code in call.refused_for if not code.startswith(advisory))
    status = ReviewStatus.REFUSED if refusals else ReviewStatus.FILED
    return replace(call, status=status, refused_for=refusals, decided_at=now)
