"""The part of a ledger that is the same for every book: each ticker as it stood at a cut."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from clawock_assets.domain.core.arrays import Floats, Ints, known
from clawock_assets.domain.core.money import ZERO
from clawock_assets.domain.core.time import Days, as_date, days64, instant64
from clawock_assets.domain.facts import indicators
from clawock_assets.domain.facts.company import net_insider_flow, revenue_growth
from clawock_assets.domain.facts.factors import MEASUREMENTS, FactorPanel
from clawock_assets.domain.facts.ledger import Constraints, Freshness, TickerRow
from clawock_assets.domain.facts.receipts import bars_digest
from clawock_assets.domain.facts.windows import Windows
from clawock_assets.domain.market.data import MarketData
from clawock_assets.domain.market.health import is_stale
from clawock_assets.domain.market.prices import PriceHistory

_WIDTH = 14 * indicators.WILDER_WARM_UP + 1
_WINDOWS_AT_ONCE = 4000
_RECENT_EVENTS = timedelta(days=30)
_MOST_EVENTS = 20

FactorsOf = Callable[[str, Days], FactorPanel]


@dataclass(frozen=True, slots=True)
class Cut:
    day: date
    """The plan date, up to which splits are applied."""
    at: datetime


@dataclass(frozen=True, slots=True)
class MarketView:
    cut: Cut
    freshness: Mapping[str, Freshness]
    rows: Mapping[str, TickerRow]
    """Every registered ticker, as if none were held."""


def market_views(data: MarketData, cuts: Sequence[Cut], factors_of: FactorsOf) -> Iterator[MarketView]:
    """One view for each cut, in order. Indicators are computed for many cuts at a time."""
    step = max(1, _WINDOWS_AT_ONCE // max(1, len(data.prices)))
    for start in range(0, len(cuts), step):
        yield from _views(data, cuts[start : start + step], factors_of)


def _views(data: MarketData, cuts: Sequence[Cut], factors_of: FactorsOf) -> Iterator[MarketView]:
    histories = list(data.prices.values())
    instants = np.array([instant64(cut.at) for cut in cuts])
    seen = [history.rows.count_known(instants) for history in histories]
    technicals = _technicals(histories, seen, days64(cut.day for cut in cuts))
    latest = _latest_sessions(data, histories, seen)
    panels = {market: factors_of(market, np.unique(days[~np.isnat(days)])) for market, days in latest.items()}
    for column, cut in enumerate(cuts):
        observed = {market: as_date(days[column]) for market, days in latest.items() if not np.isnat(days[column])}
        rows = {}
        for number, history in enumerate(histories):
            market, count = data.instruments[history.ticker].market, int(seen[number][column])
            factors = panels[market].measurements(history.ticker, observed[market]) if count else None
            measured = {name: known(values[number, column]) for name, values in technicals.items()}
            rows[history.ticker] = _row(data, history, count, cut, measured, factors)
        freshness = {market: Freshness.of(data.calendars[market], day, cut.at) for market, day in observed.items()}
        yield MarketView(cut, freshness, rows)


def _technicals(histories: Sequence[PriceHistory], seen: Sequence[Ints], days: Days) -> dict[str, Floats]:
    windows = Windows(histories, seen, _WIDTH)
    high, low, close = windows.field("high"), windows.field("low"), windows.field("close")
    units = np.array([history.units(days) for history in histories]).reshape(-1)
    values = {
        "price": indicators.lag(close, 0) / units,
        "sma_50": indicators.sma(close, 50) / units,
        "sma_200": indicators.sma(close, 200) / units,
        "rsi_14": indicators.rsi_wilder(close, 14),
        "atr_14": indicators.atr_wilder(high, low, close, 14) / units,
    }
    return {name: column.reshape(len(histories), len(days)) for name, column in values.items()}


def _latest_sessions(data: MarketData, histories: Sequence[PriceHistory], seen: Sequence[Ints]) -> dict[str, Days]:
    """For each market and cut, the last session of which any bar was known."""
    latest: dict[str, Days] = {}
    for history, counts in zip(histories, seen, strict=True):
        market = data.instruments[history.ticker].market
        days = np.append(history.bars.session, np.datetime64("NaT"))[counts - 1]
        latest[market] = np.fmax(latest.get(market, days), days)
    return latest


def _row(
    data: MarketData,
    history: PriceHistory,
    count: int,
    cut: Cut,
    technicals: Mapping[str, float | None],
    factors: Mapping[str, float | None] | None,
) -> TickerRow:
    ticker, window = history.ticker, slice(max(0, count - _WIDTH), count)
    instrument, bars = data.instruments[ticker], history.bars.take(window)
    last_session = as_date(bars.session[-1]) if count else None
    behind = data.calendar_of(ticker).sessions_behind(last_session, cut.at)
    suspects = bars.session[history.suspect[window]]
    events = data.events_of(ticker, cut.at)
    recent = [event for event in events if (event.observed.known_at or cut.at) > cut.at - _RECENT_EVENTS]
    return TickerRow(
        ticker=ticker,
        name=instrument.name,
        market=instrument.market,
        currency=data.market_of(ticker).currency,
        sector=instrument.sector,
        leverage_multiple=instrument.leverage_multiple,
        adjustment=history.basis,
        last_session=last_session,
        sessions_behind=behind,
        stale=is_stale(behind),
        suspected_split=as_date(suspects[-1]) if len(suspects) else None,
        bars_sha256=bars_digest(bars) if count else None,
        revenue_growth=revenue_growth(data.fundamentals_of(ticker, cut.at), cut.at),
        net_insider_flow=net_insider_flow(events, cut.at),
        factors=factors or dict.fromkeys(MEASUREMENTS),
        events=tuple(recent[-_MOST_EVENTS:]),
        position=None,
        constraints=Constraints(data.lot_of(ticker), ZERO),
        **technicals,
    )
