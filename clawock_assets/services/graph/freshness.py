"""Which partitions are out of date."""

from collections.abc import Sequence
from datetime import date

from clawock_assets.services.graph.fingerprints import Fingerprints
from clawock_assets.services.graph.sessions import GraphSessions
from clawock_assets.services.view import DeskView
from clawock_assets.store.derived import UNPARTITIONED, read_partitions

FACT_ASSETS = ("bars", "events", "factors", "fact_ledger")
SESSION_ASSETS = (*FACT_ASSETS, "settlements", "shadow_book")
WHOLE_ASSETS = ("proposal_reviews", "compute_receipts", "scorecard")


def out_of_date(view: DeskView, assets: Sequence[str] = (*SESSION_ASSETS, *WHOLE_ASSETS)) -> list[date]:
    """The sessions to run, from the desk's first day to the one after its last bar.

    The first day is the earliest of a plan's date, a statement's, and a session that has been run. Older
    bars serve as history without being materialised, since each partition costs Dagster some bookkeeping.
    """
    observed = view.data.last_session
    if observed is None:
        return []
    graph, stored = GraphSessions.of(view.desk), read_partitions(view.desk.workspace.tables)
    already_run = {session for _, session in stored} - {UNPARTITIONED}
    stated = (one.record.as_of for one in view.real_book.statements)
    planned = (logged.call.first_session or date.max for logged in view.log.calls)
    first = min(observed, view.log.first_date() or observed, *already_run, *stated, *planned)
    sessions = graph.between(first, min(view.now.date(), max([graph.after(observed), *already_run])))
    fingerprints = Fingerprints(view)

    def differs(asset: str, session: date, inputs: str) -> bool:
        partition = stored.get((asset, session))
        return partition is None or partition.inputs != inputs

    stale = [
        session
        for session, inputs in zip(sessions, fingerprints.of_sessions(sessions), strict=True)
        if any(differs(asset, session, inputs) for asset in assets if asset in SESSION_ASSETS)
    ]
    whole = any(
        differs(asset, UNPARTITIONED, fingerprints.of_everything()) for asset in assets if asset in WHOLE_ASSETS
    )
    return stale or (sessions[-1:] if whole else [])
