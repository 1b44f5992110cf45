"""The same synthetic prices and calls, in our records and in the forms that the peers read."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np

from clawock_assets.domain.market.portfolio import Side
from clawock_assets.domain.proposals.evidence import Evidence
from clawock_assets.domain.proposals.records import Author, Call, PolicyReview, ReviewStatus
from clawock_assets.domain.proposals.vocabulary import Action, ConditionType

_AUTHOR, _AGREED = Author("synthetic", None, None, "0"), PolicyReview(True, (), "synthetic")
_PRICES = ("open", "high", "low", "close")


def mixed_calls(data, count):
    """Buys, sells and holds in equal parts. Half of the buys and sells wait up to five sessions for a price."""
    random, calls = np.random.default_rng(1), []
    for number, (ticker, place, day) in enumerate(_occasions(data, count)):
        action = (Action.ADD_ONLY_ON_TRIGGER, Action.CUT, Action.HOLD_AND_WATCH)[number % 3]
        terms = {"shares": Decimal(10)} if action.side else {}
        if action.side and number % 2:
            buys, close = action.side is Side.BUY, float(data.prices[ticker].bars.close[place - 1])
            terms |= {
                "condition": ConditionType.PRICE_BELOW if buys else ConditionType.PRICE_ABOVE,
                "trigger_price": round(close * (0.99 if buys else 1.01), 2),
                "valid_for_sessions": int(random.integers(1, 6)),
            }
        calls.append(_call(number, ticker, day, action, **terms))
    return calls


def market_orders(data, count):
    """Each ticker is bought and sold in turn, so that every order fills."""
    calls, buys = [], {}
    for number, (ticker, _, day) in enumerate(_occasions(data, count)):
        buys[ticker] = not buys.get(ticker)
        action, shares = (Action.ADD_ONLY_ON_TRIGGER, 20) if buys[ticker] else (Action.TRIM_ON_REBOUND, 15)
        calls.append(_call(number, ticker, day, action, shares=Decimal(shares)))
    return calls


def _occasions(data, count):
    """Distinct pairs of a ticker and a session, in order of time."""
    tickers, days = sorted(data.prices), data.prices["SPY"].bars.session.tolist()
    for cell in np.sort(np.random.default_rng(0).choice((len(days) - 1) * len(tickers), count, replace=False)).tolist():
        place = cell // len(tickers) + 1
        yield tickers[cell % len(tickers)], place, days[place]


def _call(number, ticker, day, action, **terms):
    decided = datetime(day.year, day.month, day.day, tzinfo=UTC)
    standing = (Evidence.BACKDATED, ReviewStatus.FILED, _AGREED)
    return Call(f"dec-{number:012x}", day, ticker, action, _AUTHOR, decided, day, *standing, **terms)


def write_clawock_workspace(folder, data, tickers, calls=()):
    (folder / "memory/bars").mkdir(parents=True)
    (folder / "config").mkdir()
    for ticker in tickers:
        bars = data.prices[ticker].bars
        rows = zip(*(bars.field(name).tolist() for name in _PRICES), strict=True)
        by_day = {str(day): dict(zip(_PRICES, row, strict=True)) for day, row in zip(bars.session, rows, strict=True)}
        stored = {"ticker": ticker, "leg": "US", "source": "synthetic", "adjustment": "raw", "bars": by_day}
        (folder / f"memory/bars/{ticker}.json").write_text(json.dumps(stored))
    registry = {"schema_version": 1, "instruments": {ticker: _instrument(ticker) for ticker in tickers}}
    (folder / "config/instruments.json").write_text(json.dumps(registry))
    (folder / "portfolio.json").write_text('{"portfolios": {}}')
    (folder / "memory/decisions.jsonl").write_text("".join(json.dumps(_decision(call)) + "\n" for call in calls))
    return folder


def _instrument(ticker):
    return {
        **dict.fromkeys(("name", "signal_symbol"), ticker),
        **dict.fromkeys(("sector", "factor", "peer_bucket"), "synthetic"),
        **dict.fromkeys(("underlying", "one_x_substitute")),
        "region": "US",
        "currency": "USD",
        "venue": "NASDAQ",
        "venue_suffix": ".OQ",
        "tencent_symbol": f"us{ticker}.OQ",
        "eastmoney_secid": f"105.{ticker}",
        "listing_date": "2010-01-04",
        "themes": ["synthetic"],
        "leverage_multiple": 1,
        "retired": False,
    }


def _decision(call):
    return {
        "schema_version": 2,
        "decision_id": call.decision_id,
        "plan_date": str(call.plan_date),
        "created_at": call.decided_at.isoformat(),
        "leg": "US",
        "ticker": call.ticker,
        "action": call.action,
        "condition": {
            "type": call.condition,
            "price": call.trigger_price,
            "valid_for_sessions": call.valid_for_sessions,
        },
        "size": {"shares": int(call.shares or 0)},
        "confidence": 0.6,
        "strategy_id": call.strategy_id,
        "driven_by": call.driven_by,
        "execution": {"status": "unknown"},
        "evaluation": {},
    }


def write_order_matrices(folder, data, calls):
    """A row for each session and a column for each ticker, with NaN where there is no order."""
    columns, days = {ticker: place for place, ticker in enumerate(sorted(data.prices))}, data.prices["SPY"].bars.session
    rows = {day: place for place, day in enumerate(days.tolist())}
    size = np.full((len(rows), len(columns)), np.nan)
    for call in calls:
        size[rows[call.plan_date], columns[call.ticker]] = call.shares if call.action.side is Side.BUY else -call.shares
    prices = {name: np.column_stack([data.prices[t].bars.field(name) for t in columns]) for name in ("open", "close")}
    np.savez(folder / "orders.npz", days=days, size=size, **prices)
    return folder
