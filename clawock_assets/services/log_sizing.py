"""Gives imported methods a book to start from, and their new plans a size."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from clawock_assets.domain.book.simulation import Opening
from clawock_assets.domain.book.sleeves import Sizer, by_currency, equal_sleeves
from clawock_assets.domain.core.errors import RefusalError
from clawock_assets.domain.core.money import ZERO
from clawock_assets.domain.facts.real_book import RealBook, Recorded
from clawock_assets.domain.proposals.entries import Intent, LogBook
from clawock_assets.domain.proposals.records import BookKey, Call, ReviewStatus
from clawock_assets.services.ledgers import opening_on
from clawock_assets.services.log_plans import LogPlan
from clawock_assets.services.view import DeskView
from clawock_assets.store.market_tables import LAST_ENTRY

_AFRESH = "Nothing was imported. Import all of its logs together, under a new --replicate."


def filed_calls(plans: Sequence[LogPlan]) -> Iterator[tuple[Call, Intent]]:
    for plan in plans:
        pairs = zip(plan.proposal.calls, plan.intents, strict=True)
        yield from ((call, intent) for call, intent in pairs if call.status is ReviewStatus.FILED)


def book_of(view: DeskView, key: BookKey) -> LogBook | None:
    return next((one.record for one in reversed(view.log_books) if key in one.record.keys), None)


def new_book(view: DeskView, plans: Sequence[LogPlan]) -> LogBook | None:
    """One for all the methods that are new here, so that they can be compared."""
    calls = [call for call, _ in filed_calls(plans) if view.log.first_date(call.author.book_key) is None]
    if not calls:
        return None
    keys, start = sorted({call.author.book_key for call in calls}), min(_session(call) for call in calls)
    logged = {plan.ticker for plan in plans if plan.proposal.author.book_key in keys}
    sleeves = tuple(t for t, history in sorted(view.data.prices.items()) if t in logged and history.last_session)
    assumed = None if view.real_book.statement_for(start) else equal_sleeves(view.data, sleeves, start)
    return LogBook(tuple(keys), sleeves, assumed)


def sized(view: DeskView, plans: Sequence[LogPlan], new: LogBook | None) -> list[LogPlan]:
    """An implied plan that finds nothing to sell is dropped."""
    wanted: defaultdict[BookKey, list[tuple[Call, Intent]]] = defaultdict(list)
    for call, intent in filed_calls(plans):
        wanted[call.author.book_key].append((call, intent))
    calls = {call.decision_id: call for key, own in wanted.items() for call in _sized(view, key, own, new)}
    done = []
    for plan in plans:
        own = tuple(calls.get(call.decision_id, call) for call in plan.proposal.calls)
        if not plan.implied or own[0].shares:
            done.append(replace(plan, proposal=replace(plan.proposal, calls=own)))
    return done


def _session(call: Call) -> date:
    return call.first_session or date.max


def _sized(view: DeskView, key: BookKey, wanted: Sequence[tuple[Call, Intent]], new: LogBook | None) -> Iterator[Call]:
    data, earlier = view.data, view.log.filed_in(key)
    start = view.log.first_date(key) or min(_session(call) for call, _ in wanted)
    book = (new if new and key in new.keys else book_of(view, key)) or LogBook((key,), (), None)
    _check_follows_on(earlier, wanted, start, book)
    opening = opening_on(view, start, key)
    if book is new and book.statement:
        opening = Opening(start, RealBook((Recorded(LAST_ENTRY, book.statement),)).at(start, data), ())
    for currency, tickers in by_currency(data, sorted({*book.sleeves, *(call.ticker for call, _ in wanted)})).items():
        sleeves = [ticker for ticker in tickers if ticker in book.sleeves and not book.statement]
        cash: dict[str, Decimal] = {t: max(opening.book.cash.get(currency, ZERO), ZERO) / len(sleeves) for t in sleeves}
        own = [(call, intent) for call, intent in wanted if call.ticker in tickers]
        yield from Sizer(view.settler, currency, opening, cash).size(earlier, own)


def _check_follows_on(
    earlier: Sequence[Call], wanted: Sequence[tuple[Call, Intent]], start: date, book: LogBook
) -> None:
    """The sizes on record were worked out without these entries, and cannot be changed."""
    latest: dict[str, date] = {}
    for call in earlier:
        latest[call.ticker] = max(_session(call), latest.get(call.ticker, start))
    for call, intent in wanted:
        if _session(call) < latest.get(call.ticker, start):
            raise RefusalError(
                f"The entry for {call.ticker} of {call.plan_date} comes before others of its method that are on "
                f"record, and would change their sizes. {_AFRESH}"
            )
        if intent.rating and intent.is_target and call.ticker not in book.sleeves:
            raise RefusalError(f"{call.ticker} has no sleeve in the book that its method started with. {_AFRESH}")
