"""Does what the plan cites exist, and had it happened yet? A finding here refuses the whole plan."""

from collections.abc import Iterator
from datetime import datetime

from clawock_assets.domain.core.errors import quoted
from clawock_assets.domain.core.time import stamp
from clawock_assets.domain.review.case import Case, CitedReceipt, Order, Problem

_ID_LENGTH = 80


def _cited_events(case: Case) -> Iterator[tuple[Order, str, datetime | None]]:
    for order in case.orders:
        if cited := order.decision.evidence_event_id:
            reports = case.data.reports.get(order.ticker, ())
            yield (
                order,
                cited,
                next((report.known_at for event_id, report in reports if event_id == cited), None),
            )


def unknown_event(case: Case) -> Iterator[Problem]:
    for order, cited, known_at in _cited_events(case):
        if known_at is None:
            yield Problem(
                order,
                f"{order.ticker} has no dated event {quoted(cited, _ID_LENGTH)}. Cite an event_id from its row "
                "of the ledger, or cite none.",
                cited[:_ID_LENGTH],
            )


def event_from_the_future(case: Case) -> Iterator[Problem]:
    for order, _, known_at in _cited_events(case):
        if known_at and known_at > order.decided_at:
            yield Problem(
                order,
                f"The cited event was not known until {stamp(known_at)}, after the decision at "
                f"{stamp(order.decided_at)}. Cite an event from the ledger.",
                stamp(known_at),
                stamp(order.decided_at),
            )


def unknown_setup(case: Case) -> Iterator[Problem]:
    for order in case.orders:
        if (cited := order.decision.technical_setup_id) and order.setup is None:
            shown = [setup.setup_id for setup in order.row.setups] if order.row else []
            yield Problem(
                order,
                f"The ledger shows no setup {quoted(cited)} for {order.ticker}. "
                + (f"Name {' or '.join(shown)}; or leave" if shown else "Leave")
                + " out technical_setup_id, and give a hypothesis and an invalidation_price.",
                cited[:_ID_LENGTH],
            )


def _cited_receipts(case: Case) -> Iterator[tuple[Order, str, CitedReceipt | None]]:
    for order in case.orders:
        for cited in dict.fromkeys(order.decision.tool_receipts):
            yield order, cited, case.receipts.get(cited)


def unknown_receipt(case: Case) -> Iterator[Problem]:
    for order, cited, found in _cited_receipts(case):
        if found is None:
            yield Problem(
                order,
                f"There is no receipt {quoted(cited, _ID_LENGTH)}. Cite the whole receipt_id that "
                "`clawock tool compute` gave in this workspace.",
                cited[:_ID_LENGTH],
            )


def receipt_from_the_future(case: Case) -> Iterator[Problem]:
    for order, cited, found in _cited_receipts(case):
        for read in found.receipt.inputs if found and found.receipt else ():
            closed_at = case.data.calendar_of(read.ticker).close_of(read.last_session)
            if closed_at > order.decided_at or read.last_session >= case.ledger.date:
                yield Problem(
                    order,
                    f"Receipt {cited} read {read.ticker}'s bar of {read.last_session}, which a plan for "
                    f"{case.ledger.date} decided at {stamp(order.decided_at)} cannot stand on. Compute it "
                    "again with an earlier as_of, or date the plan later.",
                    stamp(closed_at),
                    stamp(min(order.decided_at, case.ledger.cutoff)),
                )
                break


def receipt_does_not_replay(case: Case) -> Iterator[Problem]:
    for order, cited, found in _cited_receipts(case):
        if found and found.issues:
            message = f"Receipt {cited} does not replay. {' '.join(found.issues)} Compute it again."
            yield Problem(order, message, cited)
