from datetime import date
from itertools import pairwise

import pytest

from clawock_assets.store.proposal_search import recent_proposals
from clawock_tests.harness import buy, codes
from clawock_tests.risky_desk import DAY, DIP, live, objections, on_setup

METHOD = "Buy weakness early"


def wilder_atr(closes):
    """Of the harness's bars, which range 1% to each side of a close."""
    ranges = [max(now * 1.01, before) - min(now * 0.99, before) for before, now in pairwise(closes)]
    atr = sum(ranges[:14]) / 14
    for latest in ranges[14:]:
        atr += (latest - atr) / 14
    return atr


@pytest.fixture
def enabled(risky):
    risky.configure("strategy.toml", "[preposition_scale_in]\nenabled = true")
    return risky


def experiment(bench, day=DAY, ticker="DIPPER", **view):
    setups = bench.ledger(day, **view)["tickers"][ticker]["setups"]
    return next((setup for setup in setups if setup["setup_id"] == "preposition_scale_in"), None)


def test_it_is_off_until_enabled(shared_risky):
    assert experiment(shared_risky) is None
    assert "FACT_UNKNOWN_SETUP" in codes(
        live(shared_risky, buy("DIPPER", 10, technical_setup_id="preposition_scale_in"))
    )


def test_the_first_tranche_bids_the_close_and_is_frozen_with_the_call(enabled):
    setup = experiment(enabled)
    assert (setup["condition"], setup["entry_price"], setup["shares"]) == ("price_below", 94, 10)
    assert setup["invalidation_price"] == pytest.approx(94 - 3 * wilder_atr(DIP), abs=1e-5)
    assert setup["evidence_strength"]["prospective_samples_at_registration"] == 0
    review = live(enabled, on_setup("DIPPER", setup), command="propose", method=METHOD)
    assert (review["status"], set(objections(review)) - {"STRAT_AGAINST_TREND"}) == ("accepted", set())
    assert enabled.calls()[0]["signal_provenance"] == {"preposition": setup}


@pytest.mark.parametrize(("margin", "shown"), [(-0.001, True), (0.001, False)])
def test_it_needs_weakness_of_the_stated_atrs(risky, margin, shown):
    weakness = (101 - 94) / wilder_atr(DIP)
    risky.configure("strategy.toml", f"[preposition_scale_in]\nenabled = true\nweakness_atrs = {weakness + margin}")
    assert (experiment(risky) is not None) == shown


def test_its_terms_are_enforced_together(enabled):
    setup = experiment(enabled)

    def refusals(*tranches, method=METHOD):
        return codes(live(enabled, *tranches, method=method))

    altered = [{"below": 93.99}, {"stop": 80}, {"valid": 2}, {"shares": 11}, {"shares": 9}, {"tranche_number": 2}]
    for change in [*altered, {"hypothesis": " "}, {"technical_campaign_id": "mine"}]:
        assert refusals(on_setup("DIPPER", setup, **change)) == ["AUTH_PREPOSITION_TERMS"], change
    exact = on_setup("DIPPER", setup, stop=round(setup["invalidation_price"], 2))
    assert refusals(exact) == []
    unqualified = live(enabled, exact | {"evidence_limitations": None}, method=METHOD)
    assert (codes(unqualified), "evidence_limitations" in unqualified["warnings"][0]) == ([], True)
    assert refusals(exact, method=None) == ["AUTH_PREPOSITION_TERMS"]
    assert refusals(exact, exact) == ["AUTH_PREPOSITION_TERMS"] * 2
    live(enabled, exact, command="propose", method=METHOD)
    assert refusals(exact, method="Another method, on the same real book") == ["AUTH_PREPOSITION_TERMS"]


def test_only_followed_tranches_count_and_there_are_two(enabled):
    days = enabled.sessions("DIPPER", DAY, 4)
    enabled.at("2026-03-20T00:00Z").bars("DIPPER", DAY, [94] * 3)
    numbers = []
    for day, followed in zip(days, (False, True, True), strict=False):
        setup = experiment(enabled.at(f"{day}T12:00Z"), day)
        numbers.append((setup["tranche_number"], setup["entry_price"]))
        [filed] = live(enabled, on_setup("DIPPER", setup), day=day, command="propose", method=METHOD)["decisions"]
        enabled.ok("mark-followed", filed["decision_id"][:14], *(() if followed else ("--no",)))
    assert numbers == [(1, 94), (1, 94), (2, pytest.approx(94 - wilder_atr([*DIP, 94, 94]), abs=1e-5))]
    assert [call["execution"]["status"] for call in enabled.calls()] == ["not_followed", "followed", "followed"]
    spent = experiment(enabled.at(f"{days[3]}T12:00Z"), days[3])
    assert codes(live(enabled, on_setup("DIPPER", spent, shares=10), day=days[3], method=METHOD)) == [
        "AUTH_PREPOSITION_TERMS"
    ]
    enabled.configure("strategy.toml", "[preposition_scale_in]\nenabled = true\nversion = 2")
    assert experiment(enabled, days[3])["tranche_number"] == 1


@pytest.mark.parametrize("book", ["real", "paper"])
def test_a_tranche_marked_long_afterwards_counts_from_the_next_session(enabled, book):
    enabled.at("2026-04-30T00:00Z").bars("DIPPER", DAY, [94])
    tranche = on_setup("DIPPER", experiment(enabled))
    [filed] = enabled.propose(DAY, tranche, flags=("--backdated", "--book", book), method=METHOD)["decisions"]
    assert experiment(enabled, "2026-03-17")["tranche_number"] == 1
    enabled.ok("mark-followed", filed["decision_id"])
    assert [experiment(enabled, day)["tranche_number"] for day in (DAY, "2026-03-17")] == [1, 2]


def test_it_is_the_only_way_into_a_fund_and_stays_above_the_hard_stop(enabled):
    enabled.ok("instrument", "set", "DIPPER", "--leverage", 2)
    enabled.portfolio("2026-03-03", "DIPPER,5,110,", "CASH:USD,1000,,")
    setup = experiment(enabled)
    assert (setup["invalidation_price"], setup["shares"]) == (90.2, 1)
    assert codes(live(enabled, on_setup("DIPPER", setup), method=METHOD)) == []
    assert codes(live(enabled, buy("DIPPER", 1))) == ["AUTH_LEVERAGED_ADD"]
    enabled.portfolio("2026-03-04", "DIPPER,5,115,", "CASH:USD,1000,,")
    assert experiment(enabled) is None
    enabled.configure("risk.toml", "[hard_stop]\nenabled = false")
    assert experiment(enabled) is None


@pytest.mark.parametrize(("cash", "shares"), [(300, 3), (94, None)])
def test_a_tranche_is_within_the_cash(enabled, cash, shares):
    enabled.portfolio("2026-03-03", "DIPPER,100,100,", f"CASH:USD,{cash},,")
    assert (experiment(enabled) or {}).get("shares") == shares


def test_a_tranche_is_remembered_however_old_it_is(enabled):
    live(enabled, on_setup("DIPPER", experiment(enabled)), command="propose", method=METHOD)
    [kept] = recent_proposals(enabled.desk.workspace.journal.read(), date(2030, 1, 1))
    assert kept.calls[0].setup_id == "preposition_scale_in"
