"""Questions and rules as they are written on a command line."""

from collections.abc import Iterable, Sequence

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.domain.decide.questions import NO, YES, Kind, Question, checked_name, kind_named

_FORM = "Write it like category:choice=billing,sales or urgent:bool@0.7."


def parse_questions(specs: Iterable[str], prompt: str = "") -> dict[str, Question]:
    """Each is KEY:KIND[=OPTION,OPTION...][@MIN_CONFIDENCE]."""
    questions: dict[str, Question] = {}
    for spec in specs:
        body, at, least = spec.rpartition("@") if "@" in spec else (spec, "", "")
        head, equals, options = body.partition("=")
        key, colon, kind = head.rpartition(":")
        if not colon:
            raise InputError(f"{quoted(spec)} is not a question. {_FORM}")
        if (key := checked_name(key, "a question's key")) in questions:
            raise InputError(f"The question {quoted(key)} stands twice. Give each its own key.")
        listed = options.split(",") if equals else []
        questions[key] = question_of(kind, listed, parse_confidence(least) if at else 0, prompt)
    return questions


def question_of(kind: str, options: Sequence[str], min_confidence: float, prompt: str) -> Question:
    named = kind_named(kind)
    if named is not Kind.BOOL:
        make = Question.choice if named is Kind.CHOICE else Question.score
        return make(options, min_confidence=min_confidence, prompt=prompt)
    question = Question.bool(min_confidence=min_confidence, prompt=prompt)
    if options and {question.option_for(option) for option in options} != {YES, NO}:
        raise InputError("A bool question's options are yes and no. Leave them out, or make it a choice.")
    return question


def parse_confidence(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"min_confidence: {quoted(text)} is not a number. Give one from 0 to 1, like 0.7.") from None


def parse_rules(specs: Iterable[str], questions: Iterable[Question]) -> list[tuple[str, str]]:
    """Each is PATTERN=OPTION. One that no question could use is a slip of the pen."""
    rules, asked = [], list(questions)
    for spec in specs:
        pattern, _, option = spec.rpartition("=")
        if not pattern:
            raise InputError(f"{quoted(spec)} is not a rule. Write it like 'refund|invoice=billing'.")
        if not any(question.option_for(option) for question in asked):
            raise InputError(f"The rule {quoted(spec)} answers {quoted(option)}, which no question offers. Correct it.")
        rules.append((pattern, option))
    return rules
