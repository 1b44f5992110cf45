"""The calls and their results as they stood at a pin's cut."""

from datetime import date, timedelta

from clawock_assets.domain.proposals.log import ProposalLog
from clawock_assets.domain.proposals.records import Proposal
from clawock_assets.services.desk import Desk
from clawock_assets.services.pins import Pin, at_the_cut
from clawock_assets.services.view import DeskView


def scored_by(desk: Desk, pin: Pin, as_of: date | None = None) -> DeskView:
    """It ends with the day before the plan's, since trades and gate runs are cut by the day."""
    view = DeskView(at_the_cut(desk, pin), min(as_of or date.max, pin.last_day, pin.day - timedelta(days=1)))
    return view.with_log(ProposalLog(proposal for proposal in view.log.proposals if _was_decided(proposal, pin)))


def _was_decided(proposal: Proposal, pin: Pin) -> bool:
    if proposal.calls:
        return all(call.decided_at <= pin.at for call in proposal.calls)
    return proposal.backdated or proposal.filed_at <= pin.at
