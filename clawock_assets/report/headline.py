"""The report's first sentence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from clawock_assets.domain.evaluation.sequence import Answer
from clawock_assets.domain.proposals.evidence import Evidence
from clawock_assets.report.content import JudgedBooks

_SENTENCES = {
    Answer.BETTER: "Following the calls did better than holding{}.",
    Answer.WORSE: "Following the calls did worse than holding{}.",
    Answer.CANNOT_TELL: "Cannot tell whether following the calls beats holding{}.",
}


@dataclass(frozen=True, slots=True)
class Headline:
    text: str
    evidence: Evidence
    """The weakest grade behind it."""
    currencies: tuple[str, ...]
    """Those in which a call was filed."""
    methods: Counter[Answer]
    """The verdicts of the methods' own books."""


def headline(overall: JudgedBooks, methods: Sequence[JudgedBooks]) -> Headline | None:
    """None until a call has been filed."""
    judged = {currency: verdict for currency, verdict in overall.verdicts.items() if verdict.evidence}
    if not judged:
        return None
    where = {answer: [c for c, one in judged.items() if one.reading.verdict is answer] for answer in Answer}
    found = {answer: currencies for answer, currencies in where.items() if currencies}
    sentences = (
        _SENTENCES[answer].format(f" in {' and '.join(currencies)}" * (len(found) > 1))
        for answer, currencies in found.items()
    )
    return Headline(
        text=" ".join(sentences),
        evidence=max(filter(None, (one.evidence for one in judged.values())), key=list(Evidence).index),
        currencies=tuple(judged),
        methods=Counter(one.reading.verdict for own in methods for one in own.verdicts.values() if one.evidence),
    )
