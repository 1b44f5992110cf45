"""Asks Yahoo, and keeps hold of the reply that yfinance read. Importing this module imports yfinance and pandas."""

import json
import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd
import yfinance
from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

from clawock_assets.domain.core.errors import quoted
from clawock_assets.sources.providers import Pacer, ProviderError, RateLimitedError


@dataclass(frozen=True, slots=True, eq=False)
class Chart:
    frame: pd.DataFrame
    reply: bytes
    """The body exactly as Yahoo sent it."""

    @property
    def _result(self) -> Any:
        return json.loads(self.reply)["chart"]["result"][0]

    @property
    def currency(self) -> str | None:
        currency: str | None = self._result["meta"].get("currency")
        return currency

    def dividend_currencies(self) -> dict[date, str]:
        """Where Yahoo names one. yfinance leaves it out of the frame."""
        paid = (self._result.get("events") or {}).get("dividends") or {}
        return {
            datetime.fromtimestamp(one["date"], self.frame.index.tz).date(): one["currency"]
            for one in paid.values()
            if one.get("currency")
        }

    def last_trade(self) -> tuple[float, datetime] | None:
        meta = self._result["meta"]
        price, seconds = meta.get("regularMarketPrice"), meta.get("regularMarketTime")
        if not (isinstance(price, int | float) and 0 < price < math.inf and isinstance(seconds, int)):
            return None
        return float(price), datetime.fromtimestamp(seconds, UTC)


class YahooClient:
    def __init__(self, cache: Path, timeout_seconds: float, pacer: Pacer | None = None) -> None:
        yfinance.config.debug.hide_exceptions = False  # Otherwise a failure looks like an empty history.
        yfinance.set_tz_cache_location(str(cache))
        self._timeout, self._pacer = timeout_seconds, pacer
        self._replies: dict[str, Any] = {}
        self._session = yfinance.data.new_session()
        self._send, self._session.request = self._session.request, self._request

    def history(self, symbol: str, currency: str, first: date, today: date) -> Chart:
        """Always through today: only the splits that a reply lists can be undone. Yahoo's `end` is exclusive."""
        return self._chart(symbol, currency, start=first.isoformat(), end=(today + timedelta(days=1)).isoformat())

    def latest(self, symbol: str, currency: str) -> Chart:
        return self._chart(symbol, currency, period="1d")

    def _request(self, method: str, url: str, **options: Any) -> Any:
        if self._pacer:
            self._pacer.wait()
        response = self._send(method, url, **options)
        self._replies[url.partition("/finance/chart/")[2]] = response
        return response

    def _chart(self, symbol: str, currency: str, **span: str) -> Chart:
        self._replies.clear()
        yfinance.data.YfData.cache_get.cache_clear()  # It would repeat an old reply, even a failed one.
        try:
            frame = yfinance.Ticker(symbol, session=self._session).history(
                **span, interval="1d", auto_adjust=False, actions=True, repair=False, timeout=self._timeout
            )
            chart = Chart(frame, self._replies[symbol].content)
        except YFRateLimitError:
            raise RateLimitedError("Yahoo answered HTTP 429: too many requests.") from None
        except Exception as error:  # yfinance lets out whatever an odd reply causes in it, KeyError included.
            raise ProviderError(self._explain(symbol, error)) from None
        if frame.empty:
            raise ProviderError(_nothing_for(symbol))
        if chart.currency not in (currency, None):
            raise ProviderError(
                f"Yahoo prices {symbol} in {quoted(chart.currency)}, and its market here is in {currency}. "
                "Check the market, and [yahoo.symbols] in config/providers.toml."
            )
        return chart

    def _explain(self, symbol: str, error: Exception) -> str:
        status = self._replies[symbol].status_code if symbol in self._replies else None
        if status not in (None, 200, 400, 404):
            return f"Yahoo answered HTTP {status} for {symbol}. Try again later."
        if status == 404 or isinstance(error, YFTickerMissingError):
            return _nothing_for(symbol)
        if isinstance(error, OSError) and not isinstance(error, ValueError):
            return f"Yahoo could not be reached ({type(error).__name__}). Check the connection, and try again."
        return f"Yahoo's reply for {symbol} cannot be read ({type(error).__name__}). Try again later."


def _nothing_for(symbol: str) -> str:
    return (
        f"Yahoo sent no prices for {symbol}, which need not mean that it is delisted. "
        "Check the spelling and [yahoo.symbols] in config/providers.toml, or try again later."
    )
