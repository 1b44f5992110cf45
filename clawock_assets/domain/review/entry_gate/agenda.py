"""Which names need a screen, or another look."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from clawock_assets.domain.review.entry_gate.policy import ResearchPolicy
from clawock_assets.domain.review.entry_gate.screen import Assessment, ScreenVerdict


@dataclass(frozen=True, slots=True)
class Screened:
    """A name's latest screen."""

    ticker: str
    held: bool
    assessed_on: date
    verdict: ScreenVerdict
    research_verdict: ScreenVerdict
    due_on: date


@dataclass(frozen=True, slots=True)
class ResearchAgenda:
    reviews_due: tuple[Screened, ...]
    unscreened_holdings: tuple[str, ...]
    rejected_holdings: tuple[Screened, ...]
    """Rejected by the screen or by the researcher: neither can hide the other's rejection."""


def agenda(
    assessments: Iterable[Assessment], held: Collection[str], policy: ResearchPolicy, today: date
) -> ResearchAgenda:
    latest = {one.ticker: one for one in assessments}
    screened = [_screened(latest[ticker], ticker in held, policy) for ticker in sorted(latest)]
    return ResearchAgenda(
        reviews_due=tuple(sorted(_due(screened, policy, today), key=lambda one: one.due_on)),
        unscreened_holdings=tuple(sorted(set(held) - set(latest))),
        rejected_holdings=tuple(
            one for one in screened if one.held and ScreenVerdict.REJECT in (one.verdict, one.research_verdict)
        ),
    )


def review_due_on(assessment: Assessment, policy: ResearchPolicy) -> date:
    days: int = getattr(policy.review_after_days, assessment.research_verdict)
    return assessment.assessed_at.date() + timedelta(days=days)


def _screened(one: Assessment, held: bool, policy: ResearchPolicy) -> Screened:
    due_on = review_due_on(one, policy)
    return Screened(one.ticker, held, one.assessed_at.date(), one.verdict, one.research_verdict, due_on)


def _due(screened: Iterable[Screened], policy: ResearchPolicy, today: date) -> Iterator[Screened]:
    for one in screened:
        overdue = (today - one.due_on).days
        followed = (
            one.research_verdict is not ScreenVerdict.REJECT and overdue <= policy.reviews.forget_unheld_after_days
        )
        if overdue >= 0 and (one.held or followed):
            yield one
