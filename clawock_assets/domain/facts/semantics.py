"""Which fields of a ledger's row are measurements or records, and which are a rule's opinion of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from types import MappingProxyType


class Semantics(StrEnum):
    OBSERVATION = "observation"
    POLICY = "policy"
    MIXED = "mixed"
    CONTROL = "control"
    """About the document itself, or about what may be written."""


@dataclass(frozen=True, slots=True)
class JudgmentContract:
    rule_outputs: Mapping[str, tuple[str, ...]]
    """For each section of a ticker's row, the fields that are opinions. `row` is the row's own level."""


RULE_OUTPUTS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {
        "row": ("regime", "composite", "information", "thesis", "breaches", "setups", "left_side_ladder"),
        "events": ("policy_opinion",),
        "peer": ("signals", "active_signals"),
        "constraints": ("allowed_actions",),
    }
)
JUDGMENT_CONTRACT = JudgmentContract(RULE_OUTPUTS)
_ROW_CONTROLS = ("stale", "bars_sha256", "suspected_split", "sessions_behind")


def row_semantics(field: str) -> Semantics:
    if field in RULE_OUTPUTS["row"]:
        return Semantics.POLICY
    if field in RULE_OUTPUTS:
        return Semantics.MIXED
    return Semantics.CONTROL if field in _ROW_CONTROLS else Semantics.OBSERVATION
