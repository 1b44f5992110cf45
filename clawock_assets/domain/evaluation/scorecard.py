"""Counts and net payoff: for the whole desk, and for each method, evidence grade and currency."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from clawock_assets.domain.core.arrays import known
from clawock_assets.domain.evaluation.counts import Counts, count
from clawock_assets.domain.evaluation.results import CallResult
from clawock_assets.domain.proposals.evidence import Evidence
from clawock_assets.domain.proposals.log import Standing
from clawock_assets.domain.proposals.records import Proposal

SCORED_HORIZONS = (1, 5)


@dataclass(frozen=True, slots=True)
class Payoff:
    """The distribution, in percent, of episodes' mean benefit after costs."""

    n_episodes: int
    n_calls: int
    mean: float | None = None
    median: float | None = None
    p05: float | None = None
    p95: float | None = None
    worst: float | None = None


@dataclass(frozen=True, slots=True)
class Score:
    counts: Counts
    evidence: Mapping[Evidence, int]
    """How many filed calls have each grade. More than one key means that the figures pool grades."""
    net_payoff: Mapping[str, Payoff]
    net_payoff_with_would_have_filled: Mapping[str, Payoff]


@dataclass(frozen=True, slots=True)
class MethodScore(Score):
    method_version: str
    method: str | None
    models: tuple[str, ...]
    by_evidence: Mapping[Evidence, Score]
    by_currency: Mapping[str, Score]


@dataclass(frozen=True, slots=True)
class Scorecard:
    overall: Score
    by_evidence: Mapping[Evidence, Score]
    by_currency: Mapping[str, Score]
    methods: tuple[MethodScore, ...]


def scorecard(results: Sequence[CallResult], failures: Sequence[Proposal]) -> Scorecard:
    by_method: defaultdict[str, list[CallResult]] = defaultdict(list)
    for result in results:
        by_method[result.call.author.method_version].append(result)
    versions = dict.fromkeys([*by_method, *(failure.author.method_version for failure in failures)])
    methods = tuple(
        _method_score(version, by_method[version], [f for f in failures if f.author.method_version == version])
        for version in versions
    )
    return Scorecard(_score(results, len(failures)), _by_evidence(results), _by_currency(results), methods)


def _method_score(version: str, results: Sequence[CallResult], failures: Sequence[Proposal]) -> MethodScore:
    authors = [*(result.call.author for result in results), *(failure.author for failure in failures)]
    score = _score(results, len(failures))
    return MethodScore(
        counts=score.counts,
        evidence=score.evidence,
        net_payoff=score.net_payoff,
        net_payoff_with_would_have_filled=score.net_payoff_with_would_have_filled,
        method_version=version,
        method=authors[0].method,
        models=tuple(sorted({author.model for author in authors if author.model})),
        by_evidence=_by_evidence(results),
        by_currency=_by_currency(results),
    )


def _by_evidence(results: Sequence[CallResult]) -> dict[Evidence, Score]:
    groups = {grade: [result for result in results if result.call.evidence is grade] for grade in Evidence}
    return {grade: _score(group) for grade, group in groups.items() if group}


def _by_currency(results: Sequence[CallResult]) -> dict[str, Score]:
    currencies = sorted({result.currency for result in results if result.currency})
    return {name: _score([result for result in results if result.currency == name]) for name in currencies}


def _score(results: Sequence[CallResult], failed: int = 0) -> Score:
    filed = [result for result in results if result.logged.standing is Standing.FILED]
    active = [result for result in filed if result.call.action.side]
    return Score(
        count(results, failed),
        Counter(result.call.evidence for result in filed),
        {f"t{horizon}": _payoff(active, horizon, with_stopped=False) for horizon in SCORED_HORIZONS},
        {f"t{horizon}": _payoff(active, horizon, with_stopped=True) for horizon in SCORED_HORIZONS},
    )


def _payoff(results: Sequence[CallResult], horizon: int, *, with_stopped: bool) -> Payoff:
    episodes: defaultdict[str | None, list[float]] = defaultdict(list)
    for result in results:
        if (net := result.net_benefit(horizon, with_stopped=with_stopped)) is not None:
            episodes[result.episode_id].append(net)
    if not episodes:
        return Payoff(0, 0)
    means = np.array([fmean(nets) for nets in episodes.values()])
    figures = (fmean(means), *np.percentile(means, [50, 5, 95]), means.min())
    return Payoff(len(means), sum(map(len, episodes.values())), *(known(value, 4) for value in figures))
