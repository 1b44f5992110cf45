"""From the comparisons to one arm: the non-dominated set, then the tie order."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from clawock_assets.domain.evaluation.bootstrap.comparisons import Comparison

TIE_ORDER = ("components", "parameters", "deterministic", "heldout_gain")


class Outcome(StrEnum):
    ADOPTED = "adopted"
    """The scores leave one arm."""
    TIE_ORDER = "tie_order"
    """The scores leave several, and the simplest is taken."""
    UNRESOLVED = "unresolved"
    REFERENCE_STANDS = "reference_stands"


@dataclass(frozen=True, slots=True)
class Standing:
    """What the tie order knows of an arm."""

    arm: str
    components: int
    parameters: int
    deterministic: bool
    heldout_gain: float | None

    @property
    def rank(self) -> tuple[int, int, bool, float]:
        """Lowest first, with a place for each step of the tie order."""
        return self.components, self.parameters, not self.deterministic, -(self.heldout_gain or 0)


@dataclass(frozen=True, slots=True)
class Choice:
    outcome: Outcome
    chosen: str | None
    """None when the tie is complete, or the reference stands."""
    eligible: tuple[str, ...]
    non_dominated: tuple[str, ...]
    cycle: bool
    """Every eligible arm has another adopted over it, so all of them go to the tie order."""
    tie_order: tuple[Standing, ...]
    settled_by: str | None


def choose(comparisons: Sequence[Comparison], standings: Sequence[Standing], reference: str | None = None) -> Choice:
    """With a reference, only the arms that are adopted over it are eligible."""
    adoptions = {(one.arm, one.over) for one in comparisons if one.adopted}
    eligible = tuple(sorted(one.arm for one in standings if reference is None or (one.arm, reference) in adoptions))
    if not eligible:
        return Choice(Outcome.REFERENCE_STANDS, None, (), (), False, (), None)
    survivors = tuple(arm for arm in eligible if not any((other, arm) in adoptions for other in eligible))
    remaining = survivors or eligible
    ranked = tuple(sorted((one for one in standings if one.arm in remaining), key=lambda one: (one.rank, one.arm)))
    if len(ranked) == 1:
        return Choice(Outcome.ADOPTED, ranked[0].arm, eligible, remaining, False, ranked, None)
    steps = zip(TIE_ORDER, ranked[0].rank, ranked[1].rank, strict=True)
    step = next((name for name, first, second in steps if first != second), None)
    outcome, chosen = (Outcome.TIE_ORDER, ranked[0].arm) if step else (Outcome.UNRESOLVED, None)
    return Choice(outcome, chosen, eligible, remaining, not survivors, ranked, step)
