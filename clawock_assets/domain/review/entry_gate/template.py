"""A screening file to fill in. As it stands, everything in it is unknown."""

import json
from typing import Any

from clawock_assets.domain.review.entry_gate.policy import ResearchPolicy
from clawock_assets.domain.review.entry_gate.screen import CHECKS, CRITICAL, VETOES, ScreenKind, ScreenVerdict

_QUESTIONS = {
    "business_quality": "Does it earn money in a way that can last?",
    "moat": "Does something keep rivals from taking that?",
    "governance": "Are outside shareholders treated fairly?",
    "valuation": "Is the price reasonable for it?",
    "dilution": "Is the share count under control?",
    "downside": "Can you bear the bad case?",
    "underlying_exposure": "Would you own what it tracks?",
    "decay_and_regime": "Does this market suit a daily reset?",
    "sizing_limit": "Is there a firm limit on its size?",
    "liquidity": "Can you get out at a fair price?",
    "integrity": "Fraud, or management that misleads.",
    "unintelligible_revenue": "You cannot explain how it is paid.",
    "persistent_cash_burn": "It burns cash with no end in sight.",
    "destructive_dilution": "New shares keep eroding the old.",
}


def template_document(ticker: str, kind: ScreenKind) -> dict[str, Any]:
    return {
        "ticker": ticker,
        "kind": kind,
        "checks": dict.fromkeys(CHECKS[kind], "unknown"),
        "vetoes": dict.fromkeys(VETOES, "unknown"),
        "evidence": [{"class": "", "source": ""}],
        "quote": {"price": None, "as_of": None},
        "research_judgment": {"verdict": None, "rationale": None},
    }


def template_toml(ticker: str, kind: ScreenKind, policy: ResearchPolicy) -> str:
    def questions(names: tuple[str, ...]) -> str:
        return "\n".join(f'{name} = "unknown"  # {"* " * (name in CRITICAL)}{_QUESTIONS[name]}' for name in names)

    return f"""\
# Fill this in, then run `clawock entry-gate assess FILE`.
ticker = {json.dumps(ticker)}
kind = "{kind}"

# Each is pass, fail or unknown. To fail one marked * is to be rejected.
[checks]
{questions(CHECKS[kind])}

# Each is clear, triggered or unknown. Any that is triggered rejects.
[vetoes]
{questions(VETOES)}

# Repeat this table for each source. Primary classes: {", ".join(policy.evidence.primary)}.
[[evidence]]
class = ""
source = ""  # A link, or the document's title.

# At most {policy.quote_max_age_hours:g} hours old. Write the time like "2024-06-28T16:00:00-04:00".
[quote]
price = ""
as_of = ""

# Optional: your own view of whether to research it, and why. It is one of
# {", ".join(ScreenVerdict)}.
[research_judgment]
verdict = ""
rationale = ""
"""
