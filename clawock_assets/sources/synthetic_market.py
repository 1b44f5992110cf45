"""A seeded, invented market for the demo, written as the files that a user would import."""

import csv
import io
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from clawock_assets.domain.core.arrays import Floats
from clawock_assets.domain.core.time import Days
from clawock_assets.domain.market.instruments import Instrument
from clawock_assets.domain.market.sessions import Calendar

SESSIONS = 440
_EARNINGS_EVERY = 63
_SPLIT_TICKER, _SPLIT_RATIO, _SPLIT_SESSIONS_AGO = "SYNCH", 4, 70
_DIVIDEND_TICKER, _DIVIDEND = "SYNBK", 0.45


def _company(ticker: str, market: str, name: str, sector: str, lot: int | None = None) -> Instrument:
    return Instrument(ticker, market, name=f"{name} (synthetic)", sector=sector, lot_size=lot)


# Each instrument with its first price and its own daily volatility.
_LISTINGS = (
    (Instrument("SPY", "US", name="US benchmark (synthetic)", fund=True), 500.0, 0.0),
    (_company("SYNCH", "US", "Chip maker", "Technology"), 620.0, 0.018),
    (_company("SYNSW", "US", "Software house", "Technology"), 310.0, 0.012),
    (_company("SYNCL", "US", "Cloud host", "Technology"), 85.0, 0.020),
    (_company("SYNBK", "US", "Bank", "Finance"), 64.0, 0.009),
    (_company("SYNPY", "US", "Card network", "Finance"), 240.0, 0.010),
    (_company("SYNSH", "US", "Retailer", "Consumer"), 150.0, 0.013),
    (
        Instrument("SYNTK", "US", name="Technology fund (synthetic)", sector="Technology", fund=True),
        400.0,
        0.005,
    ),
    (Instrument("HSI", "HK", name="Hong Kong benchmark (synthetic)"), 20000.0, 0.0),
    (_company("99001", "HK", "Games studio", "Technology", 100), 380.0, 0.015),
    (_company("99002", "HK", "Insurer", "Finance", 200), 58.0, 0.011),
    (_company("99003", "HK", "Car maker", "Consumer", 500), 24.0, 0.019),
    (_company("99004", "HK", "Phone maker", "Technology", 200), 31.0, 0.017),
)
_LEVERAGED = Instrument(
    "SYNTX",
    "US",
    name="3x technology fund (synthetic)",
    leverage_multiple=3,
    underlying="SYNTK",
    one_x_substitute="SYNTK",
)
HELD = ("SYNCH", "SYNSW", "SYNBK", "SYNTX", "99001", "99002", "99003")


@dataclass(frozen=True, slots=True)
class SyntheticMarket:
    instruments: tuple[Instrument, ...]
    files: Mapping[str, bytes]
    """By relative path: bars/TICKER.csv, actions.csv and events.csv. Prices are as traded."""


def synthetic_market(calendars: Mapping[str, Calendar], last_session: date, seed: int) -> SyntheticMarket:
    """Prices are random walks with no drift to find, so no method has any real edge here."""

    def stream(name: str) -> np.random.Generator:
        return np.random.default_rng([seed, zlib.crc32(name.encode())])

    days = {name: calendars[name].between(date.min, last_session)[-SESSIONS:] for name in ("US", "HK")}
    market_moves = {name: stream(name).normal(0, 0.008, SESSIONS) for name in days}
    moves = {
        one.ticker: market_moves[one.market] + stream(one.ticker).normal(0, sd, SESSIONS) for one, _, sd in _LISTINGS
    }
    moves[_LEVERAGED.ticker] = 3 * moves["SYNTK"]
    listings = [(one, price) for one, price, _ in _LISTINGS] + [(_LEVERAGED, 70.0)]

    split, ex_dividend = SESSIONS - _SPLIT_SESSIONS_AGO, np.arange(30, SESSIONS, _EARNINGS_EVERY)
    files = {}
    for one, price in listings:
        units = np.where((np.arange(SESSIONS) >= split) & (one.ticker == _SPLIT_TICKER), _SPLIT_RATIO, 1.0)
        closes = price * np.cumprod(1 + moves[one.ticker])
        files[f"bars/{one.ticker}.csv"] = _bars(days[one.market], closes, units, stream(f"bars {one.ticker}"))
    actions = [(_SPLIT_TICKER, days["US"][split], "split", _SPLIT_RATIO)]
    dividends = [(_DIVIDEND_TICKER, day, "dividend", _DIVIDEND) for day in days["US"][ex_dividend]]
    files["actions.csv"] = _table(("ticker", "ex_date", "kind", "value"), [*actions, *dividends])
    companies = [one for one, _ in listings if one.sector and not one.is_fund]
    events = [row for one in companies for row in _events(one, days[one.market], stream(f"events {one.ticker}"))]
    files["events.csv"] = _table(
        ("ticker", "published", "type", "title", "source", "eps_actual", "eps_estimate"), events
    )
    return SyntheticMarket(tuple(one for one, _ in listings), files)


def _bars(days: Days, closes: Floats, units: Floats, random: np.random.Generator) -> bytes:
    previous = np.append(closes[0], closes[:-1])
    opens = previous + 0.3 * (closes - previous) + previous * random.normal(0, 0.002, len(days))
    reach = 1.002 + np.abs(random.normal(0, 0.006, (2, len(days))))
    prices = (opens, np.maximum(opens, closes) * reach[0], np.minimum(opens, closes) / reach[1], closes)
    volumes = (random.lognormal(np.log(2e8 / closes[0]), 0.3, len(days)) * units).astype(int)
    rows = zip(days, *((column / units).round(2) for column in prices), volumes, strict=True)
    return _table(("date", "open", "high", "low", "close", "volume"), rows)


def _events(company: Instrument, days: Days, random: np.random.Generator) -> Iterable[tuple[object, ...]]:
    for day in days[random.integers(_EARNINGS_EVERY) : -2 : _EARNINGS_EVERY]:
        actual = round(1 + float(random.normal(0.02, 0.1)), 2)
        title = f"{company.name} {'beats' if actual > 1 else 'misses'} its earnings estimate"
        yield company.ticker, f"{day} 17:05", "earnings", title, "issuer", actual, 1.0
    for day in np.sort(random.choice(days[:-2], 6, replace=False)):
        yield (
            company.ticker,
            day,
            "product",
            f"{company.name} launches a new product",
            "wire",
            "",
            "",
        )


def _table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue().encode()
