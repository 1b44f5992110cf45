"""The information score of every ticker of a market, its rank, and the sizing tilt that follows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clawock_assets.domain.core.arrays import Flags, Floats
from clawock_assets.domain.core.time import Instants
from clawock_assets.domain.facts.cross_section import ranks
from clawock_assets.domain.facts.factors import DECIMALS, Universe
from clawock_assets.domain.facts.news import Newsroom
from clawock_assets.domain.facts.opinions import Tilt


@dataclass(frozen=True, slots=True, eq=False)
class InformationPanel:
    score: Floats
    rank: Floats
    tilt: NDArray[np.str_]


def information_panel(room: Newsroom, universe: Universe, traded: Flags, instants: Instants) -> InformationPanel:
    """A column for each instant. `traded` says who had a bar for the last session before it."""
    policy, scores = room.policy.information, (room.of(ticker).information(instants) for ticker in universe.tickers)
    score = universe.matrix(scores, len(instants)).round(DECIMALS)
    # Names without news stand at zero, or the lesser of a market's only two good stories would rank last.
    field = np.where(traded & universe.members[:, None], np.nan_to_num(score), np.nan)
    rank = np.where(np.isnan(score), np.nan, ranks(field).round(DECIMALS))
    negative, positive = (score < 0) | (rank <= policy.negative_rank), (score > 0) & (rank >= policy.positive_rank)
    tilt = np.select([negative, positive], [Tilt.NEGATIVE.value, Tilt.POSITIVE.value], Tilt.NEUTRAL.value)
    return InformationPanel(score, rank, tilt)
