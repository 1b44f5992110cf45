"""Where each ticker of a market stands at a cut: the matrices of a study, read out as records."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from clawock_assets.domain.core.arrays import Floats, known
from clawock_assets.domain.core.time import Days, Instants, as_date
from clawock_assets.domain.facts.factors import MEASUREMENTS
from clawock_assets.domain.facts.information import information_panel
from clawock_assets.domain.facts.market_facts import COMPOSITE, INFORMATION, MarketFacts
from clawock_assets.domain.facts.opinions import Composite, Information, Peer, Residuals, Tilt


@dataclass(frozen=True, slots=True)
class Standing:
    """By default, that of a ticker with no bars."""

    factors: Mapping[str, float | None] = field(default_factory=lambda: dict.fromkeys(MEASUREMENTS))
    composite: Composite = field(default_factory=Composite)
    peer: Peer = field(default_factory=Peer)
    information: Information = field(default_factory=Information)


def standings(facts: MarketFacts, market: str, sessions: Days, instants: Instants) -> Iterator[dict[str, Standing]]:
    """For each pair: prices as at the session's close, and news as at the instant, which may be later."""
    # First, because a forward test leaves a study that usually covers these sessions too.
    activations = [facts.activations(market, as_date(session)) for session in sessions]
    study = facts.study(market, sessions)
    panel, columns = study.factors, np.searchsorted(study.factors.sessions, sessions)
    news = information_panel(facts.news, panel.universe, panel.traded[:, columns], instants)
    for cut, column in enumerate(columns):
        usable = {rule for rule, activation in activations[cut].items() if activation.usable_for_decisions}
        factors = _by_ticker(column, *(panel.values[name] for name in MEASUREMENTS))
        composites = _by_ticker(column, study.composite.score, study.composite.percentile)
        residuals = _by_ticker(column, *study.peers.residuals.values())
        scores, found = _by_ticker(cut, news.score, news.rank), {}
        for row, ticker in enumerate(panel.universe.tickers):
            signals = tuple(signal for signal, given in study.peers.signals.items() if given[row, column])
            (score, percentile), (information, rank) = composites[row], scores[row]
            found[ticker] = Standing(
                dict(zip(MEASUREMENTS, factors[row], strict=True)),
                Composite(score, percentile, COMPOSITE in usable),
                Peer(Residuals(*residuals[row]), signals, tuple(signal for signal in signals if signal in usable)),
                Information(information, rank, Tilt(news.tilt[row, cut]), INFORMATION in usable),
            )
        yield found


def _by_ticker(column: int, *matrices: Floats) -> list[tuple[float | None, ...]]:
    return list(zip(*(map(known, matrix[:, column].tolist()) for matrix in matrices), strict=True))
