"""A market is configuration: a calendar, a currency, a benchmark and costs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Annotated

from annotated_types import Gt

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.domain.market.costs import CostModel


@dataclass(frozen=True, slots=True)
class Market:
    calendar: str
    currency: str
    benchmark: str
    costs: CostModel
    default_lot: Annotated[int, Gt(0)] | None = None
    tickers: re.Pattern[str] | None = None
    indexes: tuple[str, ...] = ()
    extra_closures: tuple[date, ...] = ()

    def is_yardstick(self, ticker: str) -> bool:
        return ticker == self.benchmark or ticker in self.indexes


def implied_market(ticker: str, markets: Mapping[str, Market]) -> str | None:
    """The market that a ticker's spelling points to, if exactly one does."""
    named = [name for name, market in markets.items() if market.is_yardstick(ticker)]
    shaped = [name for name, market in markets.items() if market.tickers and market.tickers.fullmatch(ticker)]
    candidates = named or shaped
    return candidates[0] if len(candidates) == 1 else None


def market_named(text: str, markets: Mapping[str, Market]) -> str:
    """A market by its name in the configuration, or by its calendar's code."""
    for name, market in markets.items():
        if text.strip().upper() in (name.upper(), market.calendar.upper()):
            return name
    raise InputError(
        f"No market is called {quoted(text)}. Use one of {', '.join(markets)}, "
        "or add it to config/markets.toml, which shows how."
    )
