"""The backends that need no server."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.domain.decide.ladder import Abstain, Claim, Weights, finite
from clawock_assets.domain.decide.questions import Question, truth
from clawock_assets.domain.decide.states import state_digest


class RulesBackend:
    """The first pattern found in the state, whose option is on offer, answers at 1. Case is ignored."""

    name = "rules"

    def __init__(self, rules: Iterable[tuple[str, str | bool]]) -> None:
        self._rules = [(_compiled(pattern), option) for pattern, option in rules]

    def answer(self, state: str, question: Question) -> Weights:
        for pattern, option in self._rules:
            if question.option_for(option) and pattern.search(state):
                return {option: 1.0}
        raise Abstain("no rule matched")


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"The rule {quoted(pattern)} is not a regular expression: {error}. Correct it.") from None


@dataclass(frozen=True, slots=True)
class CallableBackend:
    """Any function from a state and a question to weights by option. None abstains."""

    function: Callable[[str, Question], Weights | Claim | None]
    name: str = "callable"

    def answer(self, state: str, question: Question) -> Weights | Claim | None:
        return self.function(state, question)


class Oracle(Protocol):
    def value(self, state: str, option: str) -> float | None:
        """What the option is worth in that state. None if it has no idea."""


class LastOutcome:
    """An option is worth 1 if it was right the last time in that state, and 0 if it was wrong."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], float] = {}

    def observe(self, state: str, option: str, correct: bool) -> None:
        self.observe_digest(state_digest(state), option, truth(correct))

    def observe_digest(self, state_sha256: str, option: str, correct: bool) -> None:
        self._seen[state_sha256, option.casefold()] = float(correct)

    def value(self, state: str, option: str) -> float | None:
        return self._seen.get((state_digest(state), option.casefold()))


class PredictBackend:
    """Answers only with an option that the oracle has valued, and that leads the next by the margin."""

    name = "predict"

    def __init__(self, oracle: Oracle | None = None, margin: float = 0.5) -> None:
        if not margin > 0:
            raise InputError(f"A margin of {margin} would decide on a tie. Give one above 0.")
        self.oracle, self.margin = LastOutcome() if oracle is None else oracle, margin

    def answer(self, state: str, question: Question) -> Weights:
        stated = {option: self.oracle.value(state, option) for option in question.options}
        values = {o: finite(value, f"the value of {quoted(o)}") for o, value in stated.items() if value is not None}
        if not values:
            raise Abstain("no option has been seen in this state")
        ranked = sorted(values.values(), reverse=True)
        lead = ranked[0] - (ranked[1] if len(ranked) > 1 else 0)
        if round(lead, 12) < self.margin:
            raise Abstain(f"the best value leads by {lead:g}, less than {self.margin:g}")
        return {option: value - min(0, ranked[-1]) for option, value in values.items()}
