"""A desk with a breach, a fund and a trend, for the tests of risk, strategy and the gate."""

from clawock_tests.harness import Bench, buy, decision

DAY = "2026-03-16"
_SESSIONS = 230
DIP = [100] * (_SESSIONS - 6) + [99, 98, 97, 96, 95, 94]


def build(root):
    """Every bar ends on Friday 2026-03-13, and the clock stands before Monday's open.

    The book has 100 each of FLAT (100, at cost), LOSER (80, cost 100), FUND (40, cost 50; three times BASE, at 200),
    LEVER (60, at cost; leveraged), RISER (in a steady rise) and DIPPER (94, down from 100), and 100,000 in cash.
    """
    bench = Bench(root, "2026-03-16T12:00Z")
    calendar = bench.desk.calendars["US"]
    first = calendar.day(calendar.index_from(bench.now.date()) - _SESSIONS)
    rising = [(100 + n, 100.5 + n, 99.5 + n, 100.25 + n) for n in range(_SESSIONS)]
    flat = {"FLAT": 100, "LOSER": 80, "FUND": 40, "BASE": 200, "LEVER": 60, "NEW": 50}
    closes = {ticker: [price] * _SESSIONS for ticker, price in flat.items()} | {"RISER": rising, "DIPPER": DIP}
    files = [bench.bar_file(ticker, first, bars) for ticker, bars in closes.items()]
    bench.ok("import", "bars", *files, "--adjustment", "raw")
    for fund in ("FUND", "LEVER"):
        bench.ok("instrument", "set", fund, "--leverage", 3, "--underlying", "BASE", "--substitute", "BASE")
    costs = {"FLAT": 100, "LOSER": 100, "FUND": 50, "LEVER": 60, "RISER": 100, "DIPPER": 100}
    bench.portfolio("2026-03-02", *(f"{ticker},100,{cost}," for ticker, cost in costs.items()), "CASH:USD,100000,,")
    return bench


def live(bench, *decisions, day=DAY, command="review", **top):
    return bench.propose(day, *decisions, flags=(), command=command, **top)


def swap(shares=19, ticker="BASE", sold=100, **more):
    group = {"decision_group_id": "swap", "driven_by": "risk_rule"}
    return decision("FUND", "cut", sold, **group), decision(ticker, "buy", shares, **group | more)


def on_setup(ticker, setup, **changes):
    """A buy on exactly a setup's terms."""
    terms = {
        "shares": setup["shares"],
        "stop": setup["invalidation_price"],
        setup["condition"].removeprefix("price_"): setup["entry_price"],
        "technical_setup_id": setup["setup_id"],
        "evidence_limitations": "No forward sample.",
    }
    return buy(ticker, **terms | changes)


def objections(review):
    return [finding["code"] for finding in review["findings"] if finding["channel"] == "strategy"]
