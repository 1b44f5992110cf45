"""A decision in plain words."""

from collections.abc import Iterator

from clawock_assets.domain.evaluation.bootstrap.choice import Outcome
from clawock_assets.domain.evaluation.bootstrap.comparisons import PanelComparison
from clawock_assets.domain.evaluation.bootstrap.records import ArmRecord, DecisionRecord

_TIE_REASONS = {
    "components": "has the fewest components",
    "parameters": "has the fewest parameters",
    "deterministic": "is deterministic",
    "heldout_gain": "has the highest held-out gain",
}


def explain(record: DecisionRecord) -> Iterator[str]:
    choice, left = record.choice, " and ".join(record.choice.non_dominated)
    adoptions = [f"{one.arm} over {one.over}" for one in record.comparisons if one.adopted]
    if adoptions:
        yield f"Adopted, as better on a panel and within the margin on all: {'; '.join(adoptions)}."
    if choice.cycle:
        yield "The adoptions go round in a cycle, so no arm is ruled out."
    if choice.outcome is Outcome.REFERENCE_STANDS:
        yield f"The reference, {record.reference}, stands: no arm is adopted over it."
    elif choice.outcome is Outcome.ADOPTED:
        yield f"Chosen: {choice.chosen}."
    elif choice.settled_by:
        reason = _TIE_REASONS[choice.settled_by]
        yield f"The scores cannot choose between {left}. The tie order takes {choice.chosen}, which {reason}."
    else:
        yield f"The scores cannot choose between {left}. Nor can the tie order, so none is chosen."
    if (record.variants_tried or 0) > len(record.arms):
        yield f"{record.variants_tried} variants were tried on these sessions. The intervals do not allow for that."
    if record.exploratory:
        yield "Exploratory: the scores could have been seen before the margins were fixed."


def reading_of(part: PanelComparison) -> str:
    if part.superiority[1] < 0 and not part.non_inferior:
        return "worse"
    return "better" if part.superior else "within margin" if part.non_inferior else "may be worse"


def cautions(arm: ArmRecord) -> Iterator[str]:
    """What scored nothing for another reason than the method's own choice."""
    seeds = [seed.conduct for seed in arm.seeds if seed.conduct]
    counts = {
        "Failed plans, which earn nothing": sum(seed.failed_plans for seed in seeds),
        "Sessions without a plan, which earn nothing": sum(seed.sessions_without_plan for seed in seeds),
        "Calls outside the study or not evaluable, which earn nothing": sum(seed.unscored_calls for seed in seeds),
        "Forecasts not on the shared question, which are left out": sum(seed.other_forecasts for seed in seeds),
    }
    yield from (f"{what}: {count:,} over all seeds of {arm.spec.name}." for what, count in counts.items() if count)
