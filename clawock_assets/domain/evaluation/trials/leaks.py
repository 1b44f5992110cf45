"""Finds rule outputs in observations that someone has put together by hand."""

import re
from collections.abc import Iterator
from typing import Any

from clawock_assets.domain.evaluation.trials.inputs import DERIVED_CONSTRAINTS, LEDGER_RULE_OUTPUTS
from clawock_assets.domain.facts.opinions import PeerSignal
from clawock_assets.domain.facts.regime import Regime
from clawock_assets.domain.facts.semantics import RULE_OUTPUTS
from clawock_assets.domain.facts.setups import PREPOSITION
from clawock_assets.domain.review.rules import RULES
from clawock_assets.domain.review.signals import REGISTERED

_FIELDS = (
    *(name for names in RULE_OUTPUTS.values() for name in names),
    *LEDGER_RULE_OUTPUTS,
    *DERIVED_CONSTRAINTS,
    # Parts of those, which still give an opinion away when they are lifted out.
    *("usable_for_decisions", "sizing_tilt", "escalated", "breach_id", "setup_id"),
    *("policy_reference", "policy_review", "rule_outputs"),
    # clawock 0.4's names for its own.
    *("add_authority", "technical_tag", "status_label"),
)
# Spelt as code spells them, so that a headline about a volatile day is not taken for one.
_VERDICTS = (*Regime, *PeerSignal, *REGISTERED, PREPOSITION, *(rule.code for rule in RULES))
_VERDICT = re.compile("|".join(rf"\b{word}\b" for word in _VERDICTS if "_" in word) + r"|\b(hard_stop|regime_delever):")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+")
_KEY_IN_TEXT = re.compile(r"""["'](\w{1,40})\\*["']\s*:""")


def _words(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()


_NAMES = frozenset(_FIELDS) | {name.replace("_", "") for name in _FIELDS}
_NAME_INSIDE = re.compile(rf"(?:^|_)(?:{'|'.join(sorted(_NAMES))})(?:_|$)")


def rule_outputs_in(node: Any, path: str, parent: str = "") -> Iterator[str]:
    """The path of each. An opinion that was reworded, or renamed beyond recognition, cannot be found."""
    if isinstance(node, dict):
        for key, value in node.items():
            if _NAME_INSIDE.search(_words(key)) or _words(f"{parent} {key}") in _NAMES or _is_opinion(key):
                yield f"{path}.{key}"
            else:
                yield from rule_outputs_in(value, f"{path}.{key}", key)
    elif isinstance(node, list):
        for index, value in enumerate(node):
            yield from rule_outputs_in(value, f"{path}[{index}]", parent)
    elif isinstance(node, str) and _is_opinion(node):
        yield path


def _is_opinion(text: str) -> bool:
    """A rule's verdict; a field's name, as in a list of columns; or JSON that was turned into text."""
    names = (text, *_KEY_IN_TEXT.findall(text))
    return text in _VERDICTS or bool(_VERDICT.search(text)) or any(_words(name) in _NAMES for name in names)
