import math
import statistics

import pytest

from clawock_tests.harness import buy, codes, decision
from clawock_tests.risky_desk import DAY, live


def states(bench, *flags):
    return {breach["breach_id"]: breach["state"] for breach in bench.ok("risk", "list", *flags)["breaches"]}


def test_a_hard_stop_begins_just_past_ten_percent_and_a_funds_past_eighteen(bench):
    bench.at("2026-03-04T12:00Z")
    for ticker, price in {"AT": 90, "PAST": 89.99, "FAT": 82, "FPAST": 81.99, "ODD": 0.63}.items():
        bench.bars(ticker, "2026-03-02", [price] * 2)
    for fund in ("FAT", "FPAST"):
        bench.ok("instrument", "set", fund, "--leverage", 2)
    # As floats, 0.63 / 0.7 - 1 is below -0.1.
    bench.portfolio("2026-03-03", *(f"{t},10,100," for t in ("AT", "PAST", "FAT", "FPAST")), "ODD,10,0.7,")
    assert states(bench) == {"hard_stop:FPAST": "in_force", "hard_stop:PAST": "in_force"}
    bench.configure("risk.toml", "[hard_stop]\nenabled = false")
    assert states(bench) == {}


def test_a_split_restates_the_cost_and_an_unrecorded_one_forces_nothing(bench):
    bench.at("2026-03-06T12:00Z").bars("ACME", "2026-03-02", [100, 100, 50, 50])
    bench.portfolio("2026-03-03", "ACME,10,100,")
    assert states(bench) == {"hard_stop:ACME": "withheld"}
    assert codes(live(bench, decision("ACME", "hold"), day="2026-03-06")) == []
    bench.actions("ACME,2026-03-04,split,2")
    assert states(bench) == {}


@pytest.mark.parametrize(("swing", "last", "breached"), [(4.5, 100, True), (4.2, 100, False), (4.5, 104.5, False)])
def test_a_fund_must_be_sold_when_its_underlying_is_low_and_wild(bench, swing, last, breached):
    low, high = 100, 100 + swing
    closes = [102] * 180 + ([low, high] if last == high else [high, low]) * 11
    returns = [now / before - 1 for before, now in zip(closes[-21:], closes[-20:], strict=False)]
    wild, below = statistics.stdev(returns) * math.sqrt(252) >= 0.7, closes[-1] <= statistics.mean(closes[-200:])
    assert (wild and below) == breached
    bench.bars("BASE", "2025-03-03", closes)
    bench.bars("FUND", "2025-03-03", [50] * len(closes))
    bench.ok("instrument", "set", "FUND", "--leverage", 3, "--underlying", "BASE")
    bench.portfolio("2025-03-04", "FUND,10,50,")
    day = bench.sessions("BASE", "2025-03-03", len(closes) + 1)[-1]
    assert states(bench, "--date", day) == ({"regime_delever:FUND": "in_force"} if breached else {})
    assert codes(bench.review(day, decision("FUND", "trim", 10))) == []
    assert codes(bench.review(day, decision("FUND", "hold"))) == ["AUTH_OBLIGATION_IN_FORCE"] * breached


def test_an_unrecorded_split_forces_nothing_however_long_ago_it_was(bench):
    days = bench.sessions("OLD", "2024-01-02", 505)
    bench.bars("OLD", days[0], [100] * 5 + [50] * 499)
    bench.at(f"{days[-1]}T12:00Z").portfolio(days[1], "OLD,10,100,")
    assert states(bench) == {"hard_stop:OLD": "withheld"}
    bench.portfolio(days[9], "OLD,10,100,")
    assert states(bench) == {"hard_stop:OLD": "in_force"}


def test_an_override_lifts_the_sale_but_not_the_freeze_and_runs_out(risky):
    risky.ok("risk", "override", "hard_stop:LOSER", "--reason", "Tender offer", "--ttl-hours", 1)
    review = live(risky, decision("LOSER", "hold"), buy("LOSER", 1))
    assert (codes(review), [one["ticker"] for one in review["obligations"]]) == (
        ["AUTH_ADD_FROZEN_BY_BREACH"],
        ["FUND"],
    )
    assert states(risky.at("2026-03-16T12:59:59Z"))["hard_stop:LOSER"] == "overridden"
    assert states(risky.at("2026-03-16T13:00Z"))["hard_stop:LOSER"] == "in_force"


def test_an_override_does_not_reach_back_and_a_plan_cannot_write_one(risky):
    written = decision("LOSER", "hold", override={"status": "active", "reason": "I insist"})
    assert codes(live(risky, written)) == ["AUTH_OBLIGATION_IN_FORCE"]
    risky.ok("risk", "override", "hard_stop:LOSER", "--reason", "Tender offer", "--ttl-hours", 168)
    assert codes(risky.review("2026-03-13", decision("LOSER", "hold"))) == ["AUTH_OBLIGATION_IN_FORCE"]


@pytest.mark.parametrize(
    ("breach", "reason", "hours", "code", "hint"),
    [
        ("hard_stop:LOSER", "Why", 168.01, 2, "at most 168"),
        ("hard_stop:LOSER", "Why", "nan", 2, "at most 168"),
        ("hard_stop:LOSER", " ", 1, 2, "--reason"),
        ("hard_stop:FLAT", "Why", 1, 1, "hard_stop:LOSER"),
    ],
)
def test_a_bad_override_is_refused(shared_risky, breach, reason, hours, code, hint):
    ran = shared_risky.cli("risk", "override", breach, "--reason", reason, "--ttl-hours", hours)
    assert (ran.code, hint in ran.err) == (code, True)
    assert states(shared_risky)["hard_stop:LOSER"] == "in_force"


def test_an_acknowledged_obligation_stands_from_day_10_to_day_38_unless_the_loss_deepens(bench):
    bench.at("2026-06-01T00:00Z")
    for ticker, later in {"SAME": 80, "NEAR": 70.01, "DEEP": 70}.items():
        bench.bars(ticker, "2026-03-02", [80] * 5 + [later] * 40)
    bench.portfolio("2026-03-03", "SAME,10,100,", "NEAR,10,100,", "DEEP,10,100,")
    for ticker in ("SAME", "NEAR", "DEEP"):
        bench.at("2026-03-06T12:00Z").ok("risk", "ack", f"hard_stop:{ticker}")

    def standing(at):
        return [breach for breach, state in states(bench.at(at)).items() if state == "may_stand"]

    assert standing("2026-03-16T11:59Z") == standing("2026-04-13T12:00Z") == []
    assert standing("2026-03-16T12:00Z") == standing("2026-04-13T11:59Z") == ["hard_stop:NEAR", "hard_stop:SAME"]


def test_an_acknowledgement_does_not_cover_a_position_bought_afterwards(bench):
    bench.bars("AGAIN", "2026-03-02", [80] * 8 + [70] * 9)
    bench.portfolio("2026-03-03", "AGAIN,10,100,")
    bench.at("2026-03-06T12:00Z").ok("risk", "ack", "hard_stop:AGAIN")
    bench.at("2026-03-18T12:00Z")
    trades = "date,ticker,action,shares,price\n2026-03-09,AGAIN,sell,10,80\n2026-03-10,AGAIN,buy,50,80"
    bench.ok("import", "trades", bench.file("trades.csv", trades))
    assert states(bench) == {"hard_stop:AGAIN": "in_force"}


@pytest.fixture
def weighted(bench):
    """A book of 10,000: 3,000 in ONE, 2,000 in TWO and 1,000 in FUND. All but FUND move twice as far as SPY."""
    bench.at("2026-03-16T12:00Z")
    moves = [0.01, -0.02, 0.015, 0.005, -0.01, 0.02, -0.005, 0.01, -0.015]
    for ticker, times in {"SPY": 1, "ONE": 2, "TWO": 2}.items():
        closes = [100]
        for move in reversed(moves):
            closes.insert(0, round(closes[0] / (1 + times * move), 8))
        bench.bars(ticker, "2026-03-02", closes)
    bench.bars("FUND", "2026-03-02", [100] * 10)
    bench.ok("instrument", "set", "FUND", "--leverage", 2)
    bench.portfolio("2026-03-03", "ONE,30,100,", "TWO,20,100,", "FUND,10,100,", "CASH:USD,4000,,")
    return bench


def test_each_cap_is_off_until_set_and_breaks_only_past_its_limit(weighted):
    assert states(weighted) == {}
    caps = {"single_name:ONE": 0.3, "leveraged_share:USD": 0.1, "cluster:ONE": 0.5, "beta:USD": 1}
    for breach, limit in caps.items():
        for cap, expected in ((limit, {}), (limit - 0.001, {breach: "respond_only"})):
            weighted.configure("risk.toml", f"[caps]\nwindow_sessions = 9\n{breach.partition(':')[0]} = {cap}")
            assert states(weighted) == expected


def test_a_cap_freezes_adds_and_t_trades_and_forces_nothing(weighted):
    weighted.configure("risk.toml", "[caps]\nsingle_name = 0.25")
    review = live(weighted, decision("ONE", "hold"), decision("ONE", "trim", 1), decision("ONE", "t_only", 1))
    assert (codes(review), review["obligations"]) == (["AUTH_ADD_FROZEN_BY_BREACH"], [])
    assert weighted.cli("risk", "override", "single_name:ONE", "--reason", "Why", "--ttl-hours", 1).code == 1


def test_room_is_the_lesser_of_the_cash_and_what_the_cap_leaves(weighted):
    def room():
        constraints = weighted.ledger(DAY)["tickers"]["TWO"]["constraints"]
        return constraints["position_room_shares"], constraints["max_buy_shares"]

    assert room() == (40, 39)
    weighted.configure("risk.toml", "[caps]\nsingle_name = 0.305")
    assert room() == (10, 10)
    assert codes(live(weighted, buy("TWO", 6), buy("TWO", 4, stop=1))) == []
    assert codes(live(weighted, buy("TWO", 6), buy("TWO", 5))) == ["AUTH_EXCEEDS_ROOM"] * 2
    assert codes(live(weighted, buy("ONE", 1))) == ["FEAS_NO_ROOM", "AUTH_EXCEEDS_ROOM"]
