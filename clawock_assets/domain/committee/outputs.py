"""What each seat must answer. Every number is from 0 to 1, so none can be read as a percentage by mistake."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from clawock_assets.domain.proposals.extraction import MalformedError, extract_object
from clawock_assets.domain.proposals.parsing import finding_of

Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
_MOST_FINDINGS = 10


class Output(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Analysis(Output):
    stance: Literal["bullish", "bearish", "neutral"]
    confidence: Fraction
    rationale: Reason


class Argument(Output):
    confidence: Fraction
    rationale: Reason


class Trade(Output):
    action: Literal["buy", "sell", "hold"]
    confidence: Fraction
    size: Fraction
    stop_loss: Fraction
    forecast: Fraction
    hypothesis: Reason

    @model_validator(mode="after")
    def _is_an_order(self) -> Self:
        if self.action != "hold" and not self.size:
            raise ValueError(f"a {self.action} needs a size above 0")
        if self.action == "buy" and not 0 < self.stop_loss < 1:
            raise ValueError("a buy needs a stop_loss above 0 and below 1")
        return self


Said = TypeVar("Said", bound=Output)


def read_output(text: str, shape: type[Said]) -> Said | tuple[str, ...]:
    """The output, or what is wrong with it. Nothing is repaired."""
    try:
        return shape.model_validate(extract_object(text))
    except MalformedError as error:
        cause = str(error).partition(". ")[0]  # The advice after it is about plans.
        return (f"{cause}.",)
    except ValidationError as error:
        problems = (problem | {"loc": problem["loc"] or ("The reply",)} for problem in error.errors())
        return tuple(finding_of(problem).message for problem in problems)[:_MOST_FINDINGS]
