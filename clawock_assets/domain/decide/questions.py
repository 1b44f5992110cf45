"""The contract: a typed question in, and a typed answer with a probability out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from clawock_assets.domain.core.errors import InputError, quoted

YES, NO = "yes", "no"
MAX_OPTIONS = 100
MAX_NAME = 200
MAX_TEXT = 100_000
_TRUTHS = {"true": True, YES: True, "1": True, "false": False, NO: False, "0": False}


class Kind(StrEnum):
    CHOICE = "choice"
    SCORE = "score"
    BOOL = "bool"


def kind_named(text: str) -> Kind:
    name = text.strip().lower()
    try:
        return Kind.BOOL if name == "yesno" else Kind(name)
    except ValueError:
        raise InputError(f"There is no kind of question {quoted(text)}. Use choice, score or bool.") from None


def truth(value: object, name: str = "correct") -> bool:
    """By what it says, and not by Python's rule, under which "false" is true."""
    stated = _TRUTHS.get(str(value).strip().lower())
    if stated is None:
        raise InputError(f"{name}: {quoted(value)} is neither true nor false. Give one of those.")
    return stated


def checked_name(text: str, what: str) -> str:
    if not (isinstance(text, str) and text.strip() and text.isprintable() and len(text) <= MAX_NAME):
        raise InputError(f"{quoted(text)} cannot be {what}. Give 1 to {MAX_NAME} characters of text on one line.")
    return text.strip()


def checked_text(text: str, what: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text. `describe_state` makes text of variables.")
    if len(text) > MAX_TEXT:
        raise InputError(f"The {what} is over the limit of {MAX_TEXT:,} characters. Shorten it.")
    return text


@dataclass(frozen=True, slots=True)
class Question:
    """Make one with `choice`, `score` or `bool`."""

    kind: Kind
    options: tuple[str, ...]
    min_confidence: float = 0.0
    """An answer less likely than this is not acted on."""
    prompt: str = ""

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"min_confidence is {self.min_confidence}. Give a probability from 0 to 1.")
        checked_text(self.prompt, "question")

    @classmethod
    def choice(cls, options: Iterable[str], *, min_confidence: float = 0.0, prompt: str = "") -> "Question":
        return cls(Kind.CHOICE, _checked_options(options), min_confidence, prompt)

    @classmethod
    def score(cls, levels: Iterable[str], *, min_confidence: float = 0.0, prompt: str = "") -> "Question":
        """The levels are ordered, lowest first."""
        return cls(Kind.SCORE, _checked_options(levels), min_confidence, prompt)

    @classmethod
    def bool(cls, *, min_confidence: float = 0.0, prompt: str = "") -> "Question":
        return cls(Kind.BOOL, (YES, NO), min_confidence, prompt)

    def option_for(self, answer: object) -> str | None:
        """The offered option that an answer names, whatever its case. True is a bool question's yes."""
        name = str(answer).strip().casefold()
        if self.kind is Kind.BOOL and name in _TRUTHS:
            name = YES if _TRUTHS[name] else NO
        return next((option for option in self.options if option.casefold() == name), None)


def _checked_options(options: Iterable[str]) -> tuple[str, ...]:
    names = () if isinstance(options, str) else tuple(checked_name(option, "an option") for option in options)
    if not 2 <= len(names) <= MAX_OPTIONS:
        raise InputError(f"A question needs a list of 2 to {MAX_OPTIONS} options, such as billing,technical,sales.")
    folded = [name.casefold() for name in names]
    if twice := [name for name in names if folded.count(name.casefold()) > 1]:
        raise InputError(f"The option {quoted(twice[0])} stands twice. Keep one.")
    return names


@dataclass(frozen=True, slots=True)
class DoorTicket:
    """Which door made a claim, and the id under which it wants to hear the outcome."""

    url: str
    decision_id: str


@dataclass(frozen=True, slots=True)
class Decision:
    kind: Kind
    decided: bool
    value: str | None = None
    probability: float | None = None
    """That the value is right. None when undecided."""
    confidence: float | None = None
    """The probability of the strongest answer, whether it was acted on or not."""
    backend: str | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)
    """By option. When undecided, the strongest evidence that was not acted on."""
    reasons: tuple[str, ...] = ()
    """Which rungs abstained, and why."""
    failed: bool = False
    """Whether a rung broke, as opposed to having nothing to say."""
    id: str | None = None
    """In the ledger, once recorded."""
    door: DoorTicket | None = None

    @property
    def yes(self) -> bool | None:
        """A bool question's answer. `value` is the text "no", which Python takes as true."""
        return self.value == YES if self.decided and self.kind is Kind.BOOL else None
