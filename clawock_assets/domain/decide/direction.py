"""An event's direction as a typed question."""

from clawock_assets.domain.decide.questions import Decision, Question
from clawock_assets.domain.market.events import EventReport

_SIGNS = {"bad news": -1, "neither good nor bad": 0, "good news": 1}
_LONGEST_TITLE = 1000


def direction_question(min_confidence: float) -> Question:
    prompt = "Is this headline bad or good news for those who hold the ticker's shares?"
    return Question.score(_SIGNS, min_confidence=min_confidence, prompt=prompt)


def headline_state(report: EventReport) -> str:
    """No date and no price: the model reads the words, and is not asked what came of them."""
    return f"Ticker {report.ticker}. Headline: {report.title[:_LONGEST_TITLE]}"


def sign_of(decision: Decision) -> int | None:
    return None if decision.value is None else _SIGNS[decision.value]
