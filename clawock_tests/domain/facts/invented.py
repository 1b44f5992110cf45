"""Markets made in memory, under the product's own default policies."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cache

import numpy as np

from clawock_assets.domain.facts.market_facts import MarketFacts
from clawock_assets.domain.facts.market_view import Cut, market_views
from clawock_assets.domain.market.bars import Bars, Basis
from clawock_assets.domain.market.data import MarketData, SourceVersions
from clawock_assets.domain.market.events import EventReport, EventType
from clawock_assets.domain.market.instruments import Instrument
from clawock_assets.domain.market.prices import BarRows, price_history
from clawock_assets.sources.calendars import build_calendar
from clawock_assets.store.config import load_config
from clawock_assets.store.template import template_root

CONFIG = load_config(template_root() / "config")
FIRST = date(2022, 1, 3)


@cache
def calendar():
    return build_calendar("XNYS")


def sessions(count):
    return calendar().days[calendar().index_from(FIRST) :][:count]


def day(number):
    return calendar().day(calendar().index_from(FIRST) + number)


def close_of(number):
    return calendar().close_of(day(number))


def walk(random, count, drift=0.0, sd=0.015):
    return 100 * np.exp(np.cumsum(random.normal(drift, sd, count)))


def history(ticker, closes, volumes=1e6, actions=()):
    """One bar a session from FIRST, ranging 1% to each side of its close. NaN is a session without a bar."""
    closes, start = np.array(closes, dtype=float), calendar().index_from(FIRST)
    bars = Bars(sessions(len(closes)), closes, closes * 1.01, closes * 0.99, closes, volumes * np.ones(len(closes)))
    times = calendar().closes[start : start + len(closes)]
    rows = BarRows(bars, times, times, np.ones(len(closes), dtype=np.int64)).take(~np.isnan(closes))
    return price_history(ticker, Basis.RAW, rows, [one for one in actions if one.ticker == ticker], calendar())


def market(closes, *, volumes=None, sectors=None, peers=None, reports=(), accounts=(), actions=()):
    tickers, reports = sorted(closes), sorted(reports, key=lambda report: report.known_at)
    accounts = sorted(accounts, key=lambda record: record.known_at)
    return MarketData(
        markets={"US": CONFIG.markets["US"]},
        calendars={"US": calendar()},
        instruments={
            t: Instrument(t, "US", Basis.RAW, sector=(sectors or {}).get(t), peers=(peers or {}).get(t, ()))
            for t in tickers
        },
        prices={t: history(t, closes[t], (volumes or {}).get(t, 1e6), actions) for t in tickers},
        reports={t: tuple((r.event_id, r) for r in reports if r.ticker == t) for t in tickers},
        fundamentals={t: tuple(record for record in accounts if record.ticker == t) for t in tickers},
        source_names={1: "invented"},
        versions=SourceVersions(),
    )


def report(title, at, kind="news", source="Reuters", ticker="AAA", **figures):
    at = datetime.fromisoformat(at) if isinstance(at, str) else at
    return EventReport(ticker, at.astimezone(calendar().zone).date(), at, EventType(kind), title, source, **figures)


def facts(data, registered_on=date.max, **activation):
    """`registered_on` moves every rule's registration, and the rest changes the forward test."""
    policy, rules = CONFIG.factors, ("leader_continuation", "laggard_avoidance", "mean_reversion")
    moved = {rule: replace(getattr(policy.peers, rule), registered_on=registered_on) for rule in rules}
    policy = replace(
        policy,
        composite=replace(policy.composite, registered_on=registered_on),
        peers=replace(policy.peers, **moved),
        activation=replace(policy.activation, **activation),
    )
    return MarketFacts(data, replace(CONFIG.news, registered_on=registered_on), policy)


def cut_after(number):
    """The evening of that session, for the next one."""
    return Cut(day(number + 1), close_of(number) + timedelta(hours=3))


def rows_after(market_facts, number):
    return next(market_views(market_facts, [cut_after(number)])).rows
