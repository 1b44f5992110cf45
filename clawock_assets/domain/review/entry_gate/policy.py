"""The settings of config/research.toml."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Days = Annotated[int, Field(ge=1, le=3650)]


def key_of(name: str) -> str:
    """One spelling for "Decay & regime", "decay-and-regime" and "decayAndRegime"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold().replace("&", "and"))


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ReviewWindows(_Section):
    pass_to_deep_research: Days
    gray_needs_evidence: Days
    reject: Days


class Reviews(_Section):
    forget_unheld_after_days: Days


class EvidenceClasses(_Section):
    primary: Mapping[str, tuple[str, ...]]
    secondary: tuple[str, ...]

    @model_validator(mode="after")
    def _one_class_a_name(self) -> Self:
        classes = self.by_spelling()
        for name, its_class in self._spellings():
            if classes[key_of(name)] != its_class:
                raise ValueError(f"{name!r} stands in two classes")
        return self

    def by_spelling(self) -> dict[str, str]:
        return {key_of(name): its_class for name, its_class in self._spellings()}

    def _spellings(self) -> list[tuple[str, str]]:
        primary = [(name, its_class) for its_class, names in self.primary.items() for name in (its_class, *names)]
        return primary + [(name, name) for name in self.secondary]


class ResearchPolicy(_Section):
    quote_max_age_hours: float = Field(gt=0, le=24 * 365)
    review_after_days: ReviewWindows
    reviews: Reviews
    evidence: EvidenceClasses
