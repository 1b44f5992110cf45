"""What earlier outcomes say about a state that has come again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from clawock_assets.domain.decide.ladder import Abstain, Claim, Ladder
from clawock_assets.domain.decide.questions import Decision, Question


@dataclass(frozen=True, slots=True)
class Tally:
    hits: int = 0
    n: int = 0

    @property
    def probability(self) -> float:
        """Laplace's rule of succession."""
        return (self.hits + 1) / (self.n + 2)

    def plus(self, hits: int, n: int) -> "Tally":
        return Tally(self.hits + hits, self.n + n)


class _Evidence:
    name = "evidence"

    def __init__(self, seen: dict[str, float]) -> None:
        self._seen = seen

    def answer(self, state: str, question: Question) -> Claim:
        trusted = {option: self._seen[option] for option in question.options if option in self._seen}
        if not trusted:
            raise Abstain("no option has been right more often than wrong in this state")
        best = max(trusted, key=trusted.__getitem__)
        return Claim(best, trusted[best], probabilities=self._seen)


def decide_on_evidence(
    ladder: Ladder, state: str, question: Question, outcomes: Iterable[tuple[str, Tally]]
) -> Decision:
    """Evidence is the first rung. No rung is offered an option that has been wrong at least as often as right."""
    tallies: dict[str, Tally] = {}
    for value, tally in outcomes:
        if option := question.option_for(value):
            tallies[option] = tallies.get(option, Tally()).plus(tally.hits, tally.n)
    seen = {option: tallies[option].probability for option in question.options if option in tallies}
    withheld = [option for option, probability in seen.items() if probability <= 0.5]
    rungs = Ladder([_Evidence(seen), *ladder.backends])
    if not withheld:
        return rungs.decide_one(state, question)
    note = f"evidence: withheld as wrong before: {', '.join(withheld)}"
    offered = tuple(option for option in question.options if option not in withheld)
    if not offered:
        return Decision(question.kind, False, probabilities=seen, reasons=(f"{note}. Teach it the right one",))
    decision = rungs.decide_one(state, replace(question, options=offered))
    return replace(decision, reasons=(note, *decision.reasons))
