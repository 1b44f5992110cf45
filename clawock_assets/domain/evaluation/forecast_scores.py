"""How the stated forecasts of a group of calls came out. This is kept apart from what the calls paid."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clawock_assets.domain.decide.reliability import Bucket, reliability
from clawock_assets.domain.evaluation.forecasts import ForecastStatus, Resolution


@dataclass(frozen=True, slots=True)
class ForecastScore:
    """stated = scored + pending + unscoreable, over filed calls."""

    stated: int
    scored: int
    pending: int
    unscoreable: int
    reasons: Mapping[str, int]
    """Why those not scored are not."""
    brier: float | None
    climatology: float | None
    base_rate: float | None
    beats_base_rate: bool | None
    buckets: tuple[Bucket, ...]


def score_forecasts(resolutions: Sequence[Resolution]) -> ForecastScore:
    status = Counter(one.status for one in resolutions)
    scored = [one for one in resolutions if one.status is ForecastStatus.SCORED]
    table = reliability([one.probability or 0.0 for one in scored], [bool(one.happened) for one in scored])
    return ForecastScore(
        stated=len(resolutions),
        scored=len(scored),
        pending=status[ForecastStatus.PENDING],
        unscoreable=status[ForecastStatus.UNSCOREABLE],
        reasons=Counter(str(one.reason) for one in resolutions if one.reason),
        brier=table.brier,
        climatology=table.climatology,
        base_rate=table.base_rate,
        beats_base_rate=table.beats_base_rate,
        buckets=table.buckets,
    )
