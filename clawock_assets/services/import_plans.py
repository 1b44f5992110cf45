"""Records other agents' logs as backdated plans."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from clawock_assets.domain.book.sleeves import STARTING_EQUITY
from clawock_assets.domain.proposals.entries import LogBook
from clawock_assets.domain.proposals.records import BookKey, PlanStatus, ReviewStatus
from clawock_assets.services.desk import Desk
from clawock_assets.services.log_files import LogFiles
from clawock_assets.services.log_plans import LogOptions, LogPlan, Planner
from clawock_assets.services.log_sizing import book_of, filed_calls, new_book, sized
from clawock_assets.services.view import DeskView
from clawock_assets.store.entries import LOG_BOOK, PROPOSAL

_NAMED = 8


@dataclass(frozen=True, slots=True)
class EntryCounts:
    total: int
    """Filed, failed and refused. An entry that several files repeat counts once."""
    failed: int
    filed: int
    refused: int
    unsupported_shorts: int
    conflicting: int
    """Left out, and not in the total."""


@dataclass(frozen=True, slots=True)
class EntryProblem:
    source: str
    date: date | None
    ticker: str | None
    status: str
    message: str


@dataclass(frozen=True, slots=True)
class PlanImport:
    calls: EntryCounts
    added: int
    unchanged: int
    problems: tuple[EntryProblem, ...]
    notes: tuple[str, ...]
    skipped: tuple[str, ...]


def import_plans(desk: Desk, files: LogFiles, options: LogOptions) -> PlanImport:
    with desk.workspace.writing():
        view = DeskView(desk)
        planner = Planner(view, files.logs, options)
        plans, conflicting = _without_conflicts(view, planner.plans)
        new = [plan for plan in plans if _is_new(view, plan)]
        book = new_book(view, new)
        recorded = sized(view, sorted([*new, *_implied(view, planner, book)], key=_day), book)
        if recorded:
            desk.workspace.objects.put_all({plan.file.content: plan.file.name for plan in recorded})
            if book:
                desk.workspace.journal.append(LOG_BOOK, book, view.now)
            desk.workspace.journal.extend(PROPOSAL, [plan.proposal for plan in recorded], view.now)
    counts, added = _count(plans, conflicting), sum(map(_entries, new))
    problems = (*_problems(plans), *map(_conflict, conflicting))
    notes = tuple(_notes(view, plans, book, counts, options))
    return PlanImport(counts, added, counts.total - added, problems, notes, files.skipped)


def _day(plan: LogPlan) -> date:
    return plan.proposal.date or date.min


def _entries(plan: LogPlan) -> int:
    return len(plan.intents) or 1


def _is_new(view: DeskView, plan: LogPlan) -> bool:
    """One that was refused for want of bars is tried again."""
    before = view.log.latest_review(plan.proposal.plan_id)
    return before is None or (before.status is PlanStatus.REFUSED and before.review_id != plan.proposal.review_id)


def _without_conflicts(view: DeskView, plans: Sequence[LogPlan]) -> tuple[list[LogPlan], list[LogPlan]]:
    """A method gets one say on a ticker and date. The first stands: a rerun may have seen what happened."""
    first = {call.revision_key: p.plan_id for p in view.log.proposals[::-1] for call in p.calls}
    kept: list[LogPlan] = []
    conflicting: list[LogPlan] = []
    for plan in plans:
        own, calls = plan.proposal.plan_id, plan.proposal.calls
        (conflicting if calls and first.setdefault(calls[0].revision_key, own) != own else kept).append(plan)
    return kept, conflicting


def _implied(view: DeskView, planner: Planner, new: LogBook | None) -> Iterator[LogPlan]:
    """Sales of the names that a whole book's weights leave out."""
    mentioned: defaultdict[BookKey, set[tuple[date | None, str | None]]] = defaultdict(set)
    for plan in planner.plans:
        mentioned[plan.proposal.author.book_key].add((plan.proposal.date, plan.ticker))
    for key in {whole.author.book_key for whole in planner.whole_books}:
        book, earlier = new if new and key in new.keys else book_of(view, key), view.log.filed_in(key)
        if book is None:
            continue
        names = {*book.sleeves, *(call.ticker for call in earlier), *(ticker for _, ticker in mentioned[key])}
        done_through = max((call.plan_date for call in earlier), default=date.min)
        first = min(filter(None, (day for day, _ in mentioned[key])), default=date.max) if not earlier else date.min
        days = {w.entry.day: w for w in planner.whole_books if w.author.book_key == key}
        for day, whole in days.items():
            if day and day > done_through and day >= first:
                left_out = (t for t in sorted(view.data.prices) if t in names and (day, t) not in mentioned[key])
                yield from (planner.implied(whole, ticker) for ticker in left_out)


def _count(plans: Sequence[LogPlan], conflicting: Sequence[LogPlan]) -> EntryCounts:
    statuses = Counter(call.status for plan in plans for call in plan.proposal.calls)
    return EntryCounts(
        total=sum(map(_entries, plans)),
        failed=sum(plan.proposal.failed for plan in plans),
        filed=statuses[ReviewStatus.FILED],
        refused=statuses[ReviewStatus.REFUSED],
        unsupported_shorts=sum((intent.weight or 0) < 0 for _, intent in filed_calls(plans)),
        conflicting=sum(map(_entries, conflicting)),
    )


def _problems(plans: Sequence[LogPlan]) -> Iterator[EntryProblem]:
    for plan in plans:
        proposal = plan.proposal
        status = "failed" if proposal.failed else "refused"
        for finding in proposal.findings:
            yield EntryProblem(proposal.source, proposal.date, plan.ticker, status, finding.message)


def _conflict(plan: LogPlan) -> EntryProblem:
    message = "An earlier entry for this date says otherwise, and stands. Import a rerun under its own --replicate."
    return EntryProblem(plan.proposal.source, plan.proposal.date, plan.ticker, "conflicting", message)


def listed(tickers: Sequence[str]) -> str:
    return ", ".join(tickers[:_NAMED]) + f" and {len(tickers) - _NAMED} more" * (len(tickers) > _NAMED)


def _notes(
    view: DeskView, plans: Sequence[LogPlan], book: LogBook | None, counts: EntryCounts, options: LogOptions
) -> Iterator[str]:
    data, filed = view.data, list(filed_calls(plans))
    if book and book.statement:
        held = [holding.ticker for holding in book.statement.holdings]
        yield (
            f"No portfolio was given for {book.statement.as_of}, so each currency starts with {STARTING_EQUITY:,} "
            "in equal sleeves of the logged tickers. Always saying Buy then equals holding."
        )
        if empty := [ticker for ticker in book.sleeves if ticker not in held]:
            yield (
                f"The starting book holds no {listed(empty)}: its bars start later, or one lot costs more than a "
                "sleeve. Ratings of it trade nothing. Add earlier prices, or give a portfolio."
            )
    if lotless := sorted({call.ticker for call, _ in filed if data.lot_of(call.ticker) is None}):
        yield f"The lot size of {listed(lotless)} is not known, and is taken as 1."
    if counts.unsupported_shorts:
        yield (
            f"Shorts are unsupported: {counts.unsupported_shorts:,} short target(s) were followed only as far as "
            "selling out, so this grades the long side alone."
        )
    if options.rates and any(intent.currency for _, intent in filed):
        yield f"Amounts were converted at one rate for all dates: {', '.join(map(str, options.rates))}."
    hidden = {
        call.ticker
        for call, intent in filed
        if intent.shares and any(not s.applied and s.session > call.plan_date for s in data.prices[call.ticker].splits)
    }
    if hidden:
        yield (
            f"The prices of {listed(sorted(hidden))} are adjusted for a later split, and the log's share counts are "
            "taken as adjusted too. If they are as traded, use prices as traded."
        )
