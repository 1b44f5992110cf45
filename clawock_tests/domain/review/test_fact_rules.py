import pytest

from clawock_tests.harness import buy, codes, decision

DAY = "2026-03-16"


def claiming(**claim):
    return decision("ACME", "hold", claims=[{"ticker": "ACME", "field": "close", **claim}])


@pytest.mark.parametrize(
    ("code", "refused", "accepted"),
    [
        # OLD's last bar is of 03-06, ten days before; WEEK's is of 03-09, seven days before.
        ("FACT_TICKER_NOT_PRICEABLE", decision("OLD", "watch"), decision("WEEK", "watch")),
        ("FACT_TICKER_NOT_PRICEABLE", decision("ACMEE", "watch"), decision("GONE", "hold")),
        (
            "FACT_PRICE_NOT_OBSERVED",
            decision("ACME", "sell", 1, simulated_entry_price=100.01),
            decision("ACME", "sell", 1, simulated_entry_price=100),
        ),
        (
            "FACT_PRICE_NOT_OBSERVED",
            decision("ACME", "trim", 1, above=105, simulated_entry_price=104),
            decision("ACME", "trim", 1, above=105, simulated_entry_price=105),
        ),
        ("FACT_PRICE_NOT_OBSERVED", claiming(value=100.01), claiming(value=100)),
        ("FACT_PRICE_NOT_OBSERVED", claiming(field="high", value=100), claiming(field="high", value=101)),
        ("FACT_PRICE_NOT_OBSERVED", claiming(session=DAY, value=110), claiming(session="2026-03-13", value=100)),
        ("FACT_PRICE_NOT_OBSERVED", claiming(field="sma_200", value=100), claiming(field="price", value=100)),
        (
            "FACT_ENTRY_PRICE_MISSING",
            decision("ACME", "trim", 1, condition={"type": "price_above"}),
            decision("ACME", "trim", 1, above=101),
        ),
        ("FACT_ENTRY_PRICE_MISSING", decision("ACME", "sell", 1, below=0), decision("ACME", "sell", 1, below=99)),
        ("FACT_LEVEL_OFF_SCALE", decision("ACME", "trim", 1, above=200.01), decision("ACME", "trim", 1, above=200)),
        ("FACT_LEVEL_OFF_SCALE", decision("ACME", "sell", 1, below=49.99), decision("ACME", "sell", 1, below=50)),
        ("FACT_UNKNOWN_EVENT", decision("ACME", "hold", evidence_event_id="evt-1"), decision("ACME", "hold")),
        ("FACT_UNKNOWN_SETUP", buy("ACME", 1, technical_setup_id="trend_pullback"), buy("ACME", 1)),
        ("FACT_UNKNOWN_RECEIPT", decision("ACME", "hold", tool_receipts=["cr-" + "0" * 64]), decision("ACME", "hold")),
    ],
)
def test_each_rule_fires_just_past_its_boundary(desk, code, refused, accepted):
    assert codes(desk.review(DAY, refused)) == [code]
    assert desk.review(DAY, accepted)["status"] == "accepted"


def test_one_false_fact_refuses_every_decision_and_every_rule_still_runs(desk):
    review = desk.review(DAY, decision("ACME", "sell", 10), claiming(value=1), decision("00700", "sell", 150))

    assert codes(review) == ["FACT_PRICE_NOT_OBSERVED", "FEAS_NOT_A_BOARD_LOT"]
    assert (review["status"], {one["status"] for one in review["decisions"]}) == ("refused", {"refused"})
    assert {key: review["findings"][0][key] for key in ("channel", "index", "ticker", "observed", "limit")} == {
        "channel": "fact",
        "index": 1,
        "ticker": "ACME",
        "observed": 1,
        "limit": 100,
    }


def test_a_claim_about_a_later_close_gives_nothing_away(desk):
    right, wrong = (desk.review(DAY, claiming(session=DAY, value=value))["findings"][0] for value in (110, 111))

    assert right["message"] == wrong["message"]
    assert "110" not in wrong["message"]
    assert wrong["limit"] is None


def test_an_unknown_ticker_is_answered_with_the_nearest(desk):
    assert "Nearest known: ACME" in desk.review(DAY, decision("ACMEE", "watch"))["findings"][0]["message"]


def test_an_event_can_be_cited_for_its_own_ticker_once_it_is_known(desk):
    early, late = (row["event_id"] for row in desk.tool("observations", ticker="ACME", kind="events").json["rows"])

    def citing(event, ticker="ACME", **top):
        return codes(desk.review(DAY, decision(ticker, "watch", evidence_event_id=event), **top))

    assert citing(early) == []
    assert citing(early, "OTHER") == ["FACT_UNKNOWN_EVENT"]
    assert citing(late) == ["FACT_EVENT_FROM_THE_FUTURE"]
    assert citing(late, created_at="2026-03-16T07:59:59-04:00") == ["FACT_EVENT_FROM_THE_FUTURE"]
    assert citing(late, created_at="2026-03-16T08:00:00-04:00") == []


def test_a_receipt_may_not_read_the_plan_day_nor_anything_after_the_decision(desk):
    def citing(as_of, **top):
        receipt = desk.tool("compute", expression='last(close("ACME"))', as_of=as_of).json["receipt_id"]
        return codes(desk.review(DAY, decision("ACME", "hold", tool_receipts=[receipt]), **top))

    assert citing("2026-03-13") == []
    assert citing(DAY) == ["FACT_RECEIPT_FROM_THE_FUTURE"]
    assert citing("2026-03-13", created_at="2026-03-13T15:59:00-04:00") == ["FACT_RECEIPT_FROM_THE_FUTURE"]


def test_a_receipt_stops_replaying_when_its_bars_are_corrected(bench):
    bench.bars("ACME", "2026-03-02", [100] * 10)
    cited = decision(
        "ACME", "watch", tool_receipts=[bench.tool("compute", expression='sma(close("ACME"), 3)').json["receipt_id"]]
    )
    assert codes(bench.review(DAY, cited)) == []

    bench.bars("ACME", "2026-03-12", [101], "--revise")

    assert codes(bench.review(DAY, cited)) == ["FACT_RECEIPT_DOES_NOT_REPLAY"]


def test_a_live_plan_may_not_be_dated_before_its_own_markets_last_close(bench):
    bench.bars("ACME", "2026-03-02", [100] * 11)

    def filed_at(now):
        return bench.at(now).review(DAY, decision("ACME", "watch"), flags=())

    # Hong Kong has closed on the 17th by then, and New York has not.
    assert codes(filed_at("2026-03-17T19:59:59Z")) == []
    late = filed_at("2026-03-17T20:00:00Z")
    assert codes(late) == ["FACT_PLAN_DATE_PAST"]
    assert "--backdated" in late["findings"][0]["message"]
