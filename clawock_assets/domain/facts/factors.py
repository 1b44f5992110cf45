"""Price factors for every ticker of a market, over a whole range of sessions at once."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from clawock_assets.domain.core.arrays import Flags, Floats, known
from clawock_assets.domain.core.time import Days, day64
from clawock_assets.domain.facts import indicators
from clawock_assets.domain.facts.windows import Windows
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.market.prices import PriceHistory

_MOMENTUM_WEIGHTS = {21: 0.2, 63: 0.3, 126: 0.5}
_WIDTH = max(_MOMENTUM_WEIGHTS) + 1

MEASUREMENTS = (
    *(f"return_{n}_pct" for n in _MOMENTUM_WEIGHTS),
    *(f"residual_momentum_{n}" for n in _MOMENTUM_WEIGHTS),
    "relative_strength",
    "breadth",
    "liquidity",
    "low_volatility",
    "drawdown_resilience",
)


@dataclass(frozen=True, slots=True, eq=False)
class FactorPanel:
    """Each measurement as a matrix with a row for each ticker and a column for each session."""

    tickers: tuple[str, ...]
    sessions: Days
    traded: Flags
    """Where the ticker has that session's bar. Everything else is NaN."""
    values: Mapping[str, Floats]

    def measurements(self, ticker: str, session: date) -> dict[str, float | None]:
        row, column = self.tickers.index(ticker), int(np.searchsorted(self.sessions, day64(session)))
        return {name: known(self.values[name][row, column]) for name in MEASUREMENTS}


def factor_panel(data: MarketData, market: str, sessions: Days) -> FactorPanel:
    """A session's factors read that market's bars up to its close, and nothing else."""
    histories = data.histories_in(market)
    tickers = tuple(history.ticker for history in histories)
    own = [_own_measurements(history, sessions) for history in histories]
    names = (
        *(f"return_{n}_pct" for n in _MOMENTUM_WEIGHTS),
        "liquidity",
        "low_volatility",
        "drawdown_resilience",
    )
    values = {
        name: np.array([of_ticker[name] for of_ticker in own]).reshape(len(tickers), len(sessions))
        for name in (*names, "above_mean")
    }
    groups = _peer_groups(data, market, tickers)
    for n in _MOMENTUM_WEIGHTS:
        returns = values[f"return_{n}_pct"]
        values[f"residual_momentum_{n}"] = returns - _of_group(returns, groups, median=True)
    values["relative_strength"] = np.sum(
        [weight * values[f"residual_momentum_{n}"] for n, weight in _MOMENTUM_WEIGHTS.items()], axis=0
    )
    traded = np.array([np.isin(sessions, h.bars.session) for h in histories]).reshape(len(tickers), len(sessions))
    values["breadth"] = np.where(traded, _of_group(values.pop("above_mean"), groups, median=False), np.nan)
    return FactorPanel(tickers, sessions, traded, values)


def _own_measurements(history: PriceHistory, sessions: Days) -> dict[str, Floats]:
    seen = np.searchsorted(history.bars.session, sessions, side="right")
    windows = Windows([history], [np.where(np.isin(sessions, history.bars.session), seen, 0)], _WIDTH)
    close = windows.field("close")
    return {
        **{f"return_{n}_pct": indicators.ret(close, n) for n in _MOMENTUM_WEIGHTS},
        "liquidity": indicators.median(close * windows.field("volume"), 20),
        "low_volatility": -indicators.vol(close, 20),
        "drawdown_resilience": indicators.drawdown(close, 63) / 100,
        "above_mean": np.heaviside(indicators.lag(close, 0) - indicators.sma(close, 50), 0),
    }


def _peer_groups(data: MarketData, market: str, tickers: Sequence[str]) -> list[tuple[Flags, Flags]]:
    """For each sector: who is in it, and whom they are measured against."""
    config = data.markets[market]
    sectors = np.array([data.instruments[ticker].sector or "" for ticker in tickers])
    # An index is the market, not a member of it.
    member = ~np.isin(np.array(tickers, dtype=str), (config.benchmark, *config.indexes))
    return [(sectors == name, member & ((sectors == name) | (not name))) for name in sorted(set(sectors.tolist()))]


def _of_group(values: Floats, groups: list[tuple[Flags, Flags]], *, median: bool) -> Floats:
    result = np.full(values.shape, np.nan)
    # A group with nothing to measure is NaN, which is the answer and needs no warning.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for inside, peers in groups:
            if peers.any():
                result[inside] = (np.nanmedian if median else np.nanmean)(values[peers], axis=0)
    return result
