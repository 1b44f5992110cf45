"""Market data under the registered policies. Whatever is costly to derive is derived once."""

import numpy as np

from clawock_assets.domain.core.time import Days
from clawock_assets.domain.facts.factor_policy import FactorPolicy
from clawock_assets.domain.facts.factors import FactorPanel, factor_panel
from clawock_assets.domain.facts.news import Newsroom
from clawock_assets.domain.facts.news_policy import NewsPolicy
from clawock_assets.domain.market.data import MarketData


class MarketFacts:
    def __init__(self, data: MarketData, news: NewsPolicy, policy: FactorPolicy) -> None:
        self.data, self.policy, self.news = data, policy, Newsroom(data, news)
        self._panels: dict[str, FactorPanel] = {}

    def factors(self, market: str, sessions: Days) -> FactorPanel:
        """The panel last computed serves again if it covers the sessions, as the graph's does for its ledgers."""
        panel = self._panels.get(market)
        if panel is None or not np.isin(sessions, panel.sessions).all():
            panel = self._panels[market] = factor_panel(self.data, market, sessions)
        return panel
