"""A clawock 0.4 decision as one of our plan's, with the result and the execution flag that were stored for it."""

import json
import math
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.domain.evaluation.differences import COMPARED, StoredResult
from clawock_assets.domain.proposals.parsing import FailedPlan, finding_of, parse_plan
from clawock_assets.domain.proposals.plan import Condition, Decision, Size
from clawock_assets.sources.clawock_workspace.documents import Remarks, members
from clawock_assets.sources.clawock_workspace.ledger import Written

CITATIONS = ("evidence_event_id", "technical_setup_id", "tool_receipts", "simulated_entry_price")
"""They point at that program's events, setups, receipts and quotes. Checked against ours, all would look invented."""

_TERMS = ("ticker", "action", "condition", "size", "invalidation_price", "created_at")
_FOLLOWED = {"followed": True, "not_followed": False, "unknown": None}
_REASONS = ("not_evaluable_reason", "mark_t5_reason", "mark_t20_reason", "pending_reason")
_STORED = TypeAdapter(StoredResult)


@dataclass(frozen=True, slots=True)
class Carried:
    where: str
    stored_id: str | None
    decision: dict[str, Any]
    """In the plan format. It holds nothing that changes as the call settles, so its id does not either."""
    cites: bool
    followed: bool | None
    stored: StoredResult | None

    @property
    def needs_book(self) -> bool:
        return bool({"pct", "target_weight"} & set(self.decision.get("size", ())))


def carry(written: Written, remarks: Remarks) -> Carried:
    where, fields = written.where, written.fields
    stated = {name: fields[name] for name in Decision.model_fields if name in fields and name not in CITATIONS}
    if "condition" in stated:
        stated["condition"] = _only(Condition, members(f"{where}, condition", stated["condition"]))
    if "size" in stated:
        sizes = _only(Size, members(f"{where}, size", stated["size"]))
        # There, a percentage may stand beside the shares that it came to.
        stated["size"] = dict([(name, value) for name, value in sizes.items() if value != 0][:1] or sizes.items())
    return Carried(
        where=where,
        stored_id=str(fields["decision_id"]) if "decision_id" in fields else None,
        decision=_readable(written, stated, remarks),
        cites=any(fields.get(name) for name in CITATIONS),
        followed=_followed(written, remarks),
        stored=_stored(written, remarks),
    )


def _only(part: type[Condition | Size], stated: dict[str, Any]) -> dict[str, Any]:
    return {name: stated[name] for name in part.model_fields if name in stated}


def _readable(written: Written, stated: dict[str, Any], remarks: Remarks) -> dict[str, Any]:
    """A field that cannot change the fill is not worth losing the call for."""

    def fault(decision: dict[str, Any]) -> str | None:
        parsed = parse_plan(json.dumps({"date": written.day.isoformat(), "decisions": [decision]}))
        return parsed.findings[0].message.removeprefix("decisions[0].") if isinstance(parsed, FailedPlan) else None

    if fault(stated) is None:
        return stated
    kept = {name: stated[name] for name in _TERMS if name in stated}
    if cause := fault(kept):
        raise InputError(f"{written.where}: {cause}")
    for name, value in stated.items():
        if cause := fault(kept | {name: value}):
            remarks.notes.append(f"{written.where}: {cause} The call was taken without its {name}.")
        else:
            kept[name] = value
    return kept


def _followed(written: Written, remarks: Remarks) -> bool | None:
    try:
        execution = members(f"{written.where}, execution", written.fields.get("execution", {}))
    except InputError as error:
        remarks.problems.append(str(error))
        return None
    status = str(execution.get("status", "unknown")).strip().lower()
    if status not in _FOLLOWED:
        remarks.problems.append(
            f"{written.where}: execution.status is {quoted(status)}. Give one of {', '.join(_FOLLOWED)}."
        )
    return _FOLLOWED.get(status)


def _stored(written: Written, remarks: Remarks) -> StoredResult | None:
    given = written.fields.get("evaluation", {})
    try:
        stated = members(f"{written.where}, evaluation", given)
        known = {name: value for name, value in stated.items() if not isinstance(value, float) or math.isfinite(value)}
        if "status" in known:
            known["status"] = str(known["status"]).strip().lower()
        # A null figure says that there was none. A null status says nothing.
        named = [name for name in COMPARED if name in stated or (name in given and name != "status")]
        reason = next((str(stated[name]) for name in _REASONS if name in stated), None)
        return _STORED.validate_python(known | {"stated": named, "reason": reason}) if named else None
    except InputError as error:
        cause = str(error)
    except ValidationError as error:
        cause = f"{written.where}: evaluation.{finding_of(error.errors()[0]).message}"
    remarks.notes.append(f"{cause} Its result was not compared.")
    return None
