import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clawock_assets.domain.review.rules import RULES
from clawock_tests.harness import buy, codes, copy_of, decision
from clawock_tests.risky_desk import DAY, live, objections, on_setup, swap

OBJECTIONS = [rule.code for rule in RULES if rule.code.startswith("STRAT_")]
OFF_POLICY = ["STRAT_NOT_A_REGISTERED_SETUP", "STRAT_ADD_OUTSIDE_POLICY", "STRAT_ACTIVE_WITHOUT_CATALYST"]


def debate(bull, bear, *analysts):
    return {"debate": {"bull_confidence": bull, "bear_confidence": bear, "analyst_confidences": analysts}}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"technical_setup_id": None}, []),
        ({"technical_setup_id": None, "above": 330}, ["STRAT_NOT_A_REGISTERED_SETUP", "STRAT_ACTIVE_WITHOUT_CATALYST"]),
        ({"above": 328.51}, ["STRAT_ENTRY_DIFFERS_FROM_SETUP"]),
        ({"stop": 300}, ["STRAT_ENTRY_DIFFERS_FROM_SETUP"]),
        ({"valid": 2}, ["STRAT_VALIDITY_DIFFERS_FROM_SETUP"]),
        ({"shares": 11}, ["STRAT_SIZE_ABOVE_POLICY_TRANCHE"]),
        ({"confidence": 0.6}, []),
        ({"confidence": 0.59}, ["STRAT_LOW_CONFIDENCE"]),
        (debate(0.9, 0.1, 0.8, 0.7, 0.9), ["STRAT_DIVERGENCE"]),
        (debate(0.9, 0.1, 0.625), []),
        (debate(0.9, 0.1), []),
        (debate(0.7, 0.9, 0.5), []),
        (debate(0.69, 0.9), ["STRAT_DIVERGENCE"]),
    ],
)
def test_departures_from_a_setup_are_objections(shared_risky, changes, expected):
    setup = shared_risky.ledger(DAY)["tickers"]["RISER"]["setups"][0]
    assert (setup["setup_id"], setup["entry_price"], setup["shares"]) == ("confirmed_breakout", 328.5, 10)
    review = live(shared_risky, on_setup("RISER", setup, **changes))
    assert (review["status"], objections(review)) == ("accepted", expected)
    stamped = review["decisions"][0]["policy_review"]
    assert ([one["code"] for one in stamped["objections"]], stamped["agrees_with_policy"]) == (expected, not expected)


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({}, {"STRAT_AGAINST_TREND"}),
        (debate(0.1, 0.9, 0.9), {"STRAT_AGAINST_TREND", "STRAT_DIVERGENCE"}),
        (debate(0.1, 0.91, 0.9), set()),
        (debate(0.91, 0.1, 0.9), {"STRAT_AGAINST_TREND", "STRAT_DIVERGENCE"}),
    ],
)
def test_selling_into_a_rise_needs_a_decisive_lead_which_also_waives_divergence(shared_risky, stated, expected):
    said = set(objections(live(shared_risky, decision("RISER", "trim", 1, **stated))))
    assert said == expected | {"STRAT_SELL_WITHOUT_ESCALATED_EVENT", "STRAT_ACTIVE_WITHOUT_CATALYST"}


def test_the_policy_has_nothing_to_say_against_holding_or_answering_a_breach(shared_risky):
    assert objections(live(shared_risky, *swap(confidence=0.1), decision("FLAT", "hold", confidence=0.1))) == []
    assert objections(live(shared_risky, buy("FLAT", 1))) == OFF_POLICY
    rows = shared_risky.ledger(DAY)["tickers"]
    assert rows["FLAT"]["constraints"]["allowed_actions"] == ["hold_and_watch", "watch"]
    assert rows["LOSER"]["constraints"]["allowed_actions"] == ["cut"]
    assert "add_on_breakout" in rows["RISER"]["constraints"]["allowed_actions"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [("issuer", []), ("some blog", ["STRAT_SELL_WITHOUT_ESCALATED_EVENT", "STRAT_EVENT_NOT_ESCALATED"])],
)
def test_a_sale_on_an_event_agrees_with_the_policy_once_it_is_escalated(risky, source, expected):
    rows = "ticker,published,type,title,source,eps_actual,eps_estimate\n"
    rows += f"DIPPER,2026-03-10 17:00,quarterly_report,Q4,{source},1,2"
    risky.ok("import", "events", risky.file("events.csv", rows))
    [event] = risky.ledger(DAY)["tickers"]["DIPPER"]["events"]
    sale = decision("DIPPER", "trim", 1, driven_by="catalyst", evidence_event_id=event["event_id"])
    assert objections(live(risky, sale)) == expected


def test_an_objection_refuses_only_once_it_is_enforced(risky):
    risky.configure("risk.toml", 'enforce = ["STRAT_LOW_CONFIDENCE"]')
    review = live(risky, buy("FLAT", 1, confidence=0.59), buy("NEW", 1, confidence=0.6), *swap(confidence=0.1))
    assert [one["refused_for"] for one in review["decisions"]] == [["STRAT_LOW_CONFIDENCE"], [], [], []]
    risky.configure("risk.toml", 'enforce = ["STRAT_LOW_CONFIDANCE"]')
    assert "Did you mean STRAT_LOW_CONFIDENCE?" in risky.cli("risk", "list").err


def test_up_to_three_text_frames_are_kept(shared_risky):
    review = live(shared_risky, decision("FLAT", "hold", debate={"frames": ["a", "", 3, "my own", "c", "d"]}))
    assert review["decisions"][0]["frames"] == ["a", "my own", "c"]
    assert review["warnings"][0].startswith("debate_frames_invalid")
    assert live(shared_risky, decision("FLAT", "hold", debate={"frames": ["a"]}))["warnings"] == []


shares = st.integers(0, 100).map(lambda n: n / 100)
decisions = st.builds(
    lambda ticker, action, size, confidence, bull, bear, valid: (
        buy(ticker, size, valid=valid, confidence=confidence) | {"action": action} | debate(bull, bear, 0.9)
    ),
    st.sampled_from(["FLAT", "RISER", "DIPPER", "LOSER", "LEVER", "NEW"]),
    st.sampled_from(["buy", "sell", "trim", "t_only", "hold"]),
    st.sampled_from([1, 11, 100, 150]),
    shares,
    shares,
    shares,
    st.integers(1, 3),
)


@pytest.fixture(scope="module")
def shared_copy(shared_risky, tmp_path_factory):
    return copy_of(shared_risky, tmp_path_factory.mktemp("strategy") / "desk")


@settings(max_examples=20, deadline=None)
@given(plan=st.lists(decisions, min_size=1, max_size=4), enforced=st.sets(st.sampled_from(OBJECTIONS), max_size=2))
def test_only_what_is_enforced_changes_whether_a_decision_is_filed_and_nothing_is_rewritten(
    shared_copy, plan, enforced
):
    shared_copy.configure("risk.toml", f"enforce = {json.dumps(sorted(enforced))}")
    review = live(shared_copy, *plan)
    assert codes(review) == codes(live(shared_copy, *({**one, "confidence": None, "debate": None} for one in plan)))
    aliases = {"buy": "add_only_on_trigger", "sell": "cut", "trim": "trim_on_rebound", "hold": "hold_and_watch"}
    for index, (written, judged) in enumerate(zip(plan, review["decisions"], strict=True)):
        own = [finding for finding in review["findings"] if finding["index"] == index]
        refused = any(finding["channel"] != "strategy" or finding["code"] in enforced for finding in own)
        assert (judged["status"] == "refused") == refused
        assert (judged["ticker"], judged["action"]) == (written["ticker"], aliases.get(written["action"], "t_only"))
        assert judged["shares"] == (None if written["action"] == "hold" else written["size"]["shares"])
