"""Each asset's columns: their names, types and meanings."""

from dataclasses import dataclass

from clawock_assets.services.graph import rows, score_rows
from clawock_assets.store.columns import Columns, record_columns, type_name

_RECORDS = {
    "events": rows.EventRow,
    "fact_ledger": rows.LedgerRow,
    "proposal_reviews": rows.ReviewRow,
    "compute_receipts": rows.ReceiptRow,
    "settlements": rows.SettlementRow,
    "shadow_book": rows.ShadowRow,
    "scorecard": score_rows.ScoreRow,
    "decision_audit": score_rows.AuditRow,
    "verdict_oracle": score_rows.VerdictRow,
}
_MEANINGS = {
    "session": "The trading day that the row describes.",
    "known_at": "When the world could know it.",
    "cutoff": "Nothing known after this is in the ledger.",
    "method_version": "The hash of the method's text. In a book, null means all calls together.",
    "replicate": "One of several runs of the same method.",
    "evidence": "How sure it is that the call was made before its outcome was known.",
    "equity": "Cash and holdings at the close. Null if a holding has no price.",
    "buy_and_hold": "What the opening book would be worth if left alone.",
    "benefit_pct": "What acting gained over not acting, in percent, before costs.",
    "excess_pct": "The same, less the benchmark's part.",
    "would_have_filled": "Fills that the call's own stop cancelled.",
    "brier": "The mean squared error of the forecasts. Lower is better.",
    "climatology": "The Brier score of forecasting the base rate.",
    "codes": "The findings' codes, which `clawock codes` explains.",
    "failed": "The text could not be read as a plan.",
    "duplicate": "An earlier report told of the same event.",
}


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: str
    meaning: str | None


def described(columns: Columns) -> list[Column]:
    return [Column(name, type_name(column), _meaning(name)) for name, column in columns.items()]


def declared_columns(asset: str) -> list[Column]:
    """Empty for a table of arrays, whose columns are known once it has been computed."""
    return described(record_columns(_RECORDS[asset], [])) if asset in _RECORDS else []


def _meaning(name: str) -> str | None:
    if name.startswith("policy_"):
        return "An opinion of the configured policy, not an observation."
    return "Give it to `clawock trace`." if name.endswith("_id") else _MEANINGS.get(name)
