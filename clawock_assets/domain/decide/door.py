"""The wire of a decision door: a server that answers from the outcomes that were posted to it."""

from collections.abc import Mapping
from typing import Any

from clawock_assets.domain.core.errors import quoted
from clawock_assets.domain.decide.ladder import Abstain, Claim, is_probability
from clawock_assets.domain.decide.questions import MAX_NAME, DoorTicket, Kind, Question

DOMAIN_PREFIX = "decide."


def door_request(fork: str, state: str, question: Question) -> dict[str, Any]:
    return {
        "domain": DOMAIN_PREFIX + fork.removeprefix(DOMAIN_PREFIX),
        "state": state,
        "kind": "yesno" if question.kind is Kind.BOOL else question.kind.value,
        "options": list(question.options),
        "question": question.prompt,
    }


def door_source(stated: object) -> str | None:
    """Which of the door's own rungs answered. None if it had nothing to go on."""
    name = stated.strip().lower() if isinstance(stated, str) else ""
    return name if name not in ("", "none") and name.isprintable() and len(name) <= MAX_NAME else None


def door_id(stated: object) -> str | None:
    return str(stated) if type(stated) in (str, int) and 0 < len(str(stated)) <= MAX_NAME else None


def door_claim(url: str, reply: Mapping[str, Any], question: Question) -> Claim:
    """With source `none` a door still names an option, as a placeholder."""
    if (source := door_source(reply.get("source"))) is None:
        raise Abstain(f"it has nothing to go on (source {quoted(reply.get('source'))})")
    if reply.get("answer") is None or reply.get("probability") is None:
        raise Abstain("it gave no answer, or no probability")
    others = reply["probabilities"] if isinstance(reply.get("probabilities"), dict) else {}
    known = {option: float(others[option]) for option in question.options if is_probability(others.get(option))}
    ticket = door_id(reply.get("decision_id"))
    return Claim(reply["answer"], reply["probability"], source, known, DoorTicket(url, ticket) if ticket else None)
