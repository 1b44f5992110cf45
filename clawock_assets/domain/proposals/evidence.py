"""When a plan was decided, and how far its result can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import StrEnum


class Evidence(StrEnum):
    """Strongest first."""

    FORWARD = "forward"
    BACKDATED = "backdated"
    UNVERIFIED = "unverified"
    CONTAMINATED = "contaminated"


@dataclass(frozen=True, slots=True)
class ModelRegistry:
    coded_rules: tuple[str, ...]
    training_cutoffs: Mapping[str, date]

    def late_grade(self, model: str | None, plan_date: date) -> Evidence:
        """The grade of a call that was filed after its first session opened."""
        name = (model or "").casefold()
        if name in map(str.casefold, self.coded_rules):
            return Evidence.BACKDATED
        trained_to = next((day for known, day in self.training_cutoffs.items() if known.casefold() == name), None)
        if trained_to is None:
            return Evidence.UNVERIFIED
        return Evidence.BACKDATED if trained_to < plan_date else Evidence.CONTAMINATED


def cutoff_of(plan_date: date, cutoff_utc: time) -> datetime:
    return datetime.combine(plan_date, cutoff_utc, UTC)


def decision_time(filed_at: datetime, backdated: bool, created_at: datetime | None, cutoff: datetime) -> datetime:
    """A plan's own word on when it was written counts only when it is filed as backdated."""
    if not backdated:
        return filed_at
    stated = created_at if created_at and created_at.tzinfo else cutoff
    return min(stated, filed_at).astimezone(UTC)
