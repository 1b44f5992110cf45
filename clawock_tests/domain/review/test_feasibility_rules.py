import pytest

from clawock_tests.harness import buy, codes, decision

DAY = "2026-03-16"


def sell(ticker, shares=None, **more):
    return decision(ticker, "sell", shares, **more)


@pytest.mark.parametrize(
    ("expected", "refused", "accepted"),
    [
        (["FEAS_SIZE_NOT_POSITIVE_INTEGER"], sell("ACME", 0), sell("ACME", 1)),
        (["FEAS_SIZE_NOT_POSITIVE_INTEGER"], sell("ACME", -5), sell("ACME")),
        (["FEAS_SIZE_NOT_POSITIVE_INTEGER"], sell("ACME", 1.5), sell("ACME", 2.0)),
        (["FEAS_SIZE_NOT_POSITIVE_INTEGER"], sell("00700", size={"pct": 39}), sell("00700", size={"pct": 40})),
        (["FEAS_NOT_A_BOARD_LOT"], buy("00700", 150), buy("00700", 200)),
        (["FEAS_NOT_A_BOARD_LOT"], sell("00700", 249), sell("00700", 250)),
        (["FEAS_BOARD_LOT_UNKNOWN"], sell("00005", 10), sell("00005", 70)),
        (["FEAS_NOTHING_TO_SELL"], sell("OTHER", 1), sell("ACME", 1)),
        (["FEAS_SELL_EXCEEDS_HOLDING"], sell("ACME", 101), sell("ACME", 100)),
        # 100 at 99.97 is 9,997.00, plus 1.00 of commission and 2.00 of spread: 10,000.00 exactly.
        (["FEAS_EXCEEDS_CASH"], buy("ACME", 100, below=99.9701), buy("ACME", 100, below=99.97)),
        (["FEAS_EXCEEDS_CASH", "FEAS_NO_ROOM"], buy("DEAR", 1), buy("DEAR", 1, below=9997)),
        # By the close of 03-13, GONE's last bar is four sessions old and LATE's is three.
        (["FEAS_PRICE_MISSING"], sell("GONE", 1), sell("LATE", 1)),
        (["FEAS_NO_INVALIDATION_PRICE"], buy("ACME", 1, stop=None), buy("ACME", 1, stop=90)),
        (["FEAS_NO_HYPOTHESIS"], buy("ACME", 1, hypothesis=" "), buy("ACME", 1, hypothesis="Cheap.")),
    ],
)
def test_each_rule_fires_just_past_its_boundary(desk, expected, refused, accepted):
    assert codes(desk.review(DAY, refused)) == expected
    assert desk.review(DAY, accepted)["status"] == "accepted"


def statuses(review):
    return [one["status"] for one in review["decisions"]]


def test_only_the_impossible_decision_is_refused_and_it_is_told_what_would_do(desk):
    review = desk.review(DAY, buy("00700", 150), sell("ACME", 10))

    assert (review["status"], statuses(review)) == ("partly_accepted", ["refused", "filed"])
    assert review["findings"][0]["message"] == "150 shares is not a whole number of lots of 100; use 100 or 200."


def test_a_total_refuses_everything_in_it_and_nothing_else(desk):
    sales = desk.review(DAY, sell("ACME", 60), decision("ACME", "trim", 41, above=105), sell("00700", 100))
    adds = desk.review(DAY, buy("ACME", 60), buy("OTHER", 80), buy("00700", 100))

    assert statuses(sales) == statuses(adds) == ["refused", "refused", "filed"]


def test_a_sale_pays_for_an_add_only_within_a_swap(desk):
    def plan(**group):
        return desk.review(DAY, sell("ACME", 100, **group), buy("OTHER", 250, **group))

    assert codes(plan()) == ["FEAS_EXCEEDS_CASH", "AUTH_EXCEEDS_ROOM"]
    assert codes(plan(decision_group_id="swap")) == []


def test_a_sale_that_is_refused_pays_for_nothing(desk):
    review = desk.review(DAY, sell("ACME", 101, decision_group_id="a"), buy("OTHER", 250, decision_group_id="a"))

    assert statuses(review) == ["refused", "refused"]


@pytest.mark.parametrize(
    ("order", "shares"),
    [
        (sell("ACME", size={"pct": 25.9}), 25),
        (sell("00700", size={"pct": 90}), 200),
        (sell("00700", size={"pct": 100}), 250),
        (buy("ACME", size={"pct": 100}), 99),  # The hundredth share would leave nothing for costs.
        (buy("00700", size={"amount": 99_999}), 200),
        (buy("ACME", size={"amount": 1000}, below=80), 12),
        # The USD book is worth 10,000 + 10,000 + 200 + 200 = 20,400.
        (buy("OTHER", size={"target_weight": 0.25}), 102),
        (buy("ACME", size={"target_weight": 0.6}), 22),
        (sell("ACME", size={"target_weight": 0.25}), 49),
        (sell("00700", size={"target_weight": 0}), 250),
    ],
)
def test_sizes_resolve_to_whole_lots(desk, order, shares):
    review = desk.review(DAY, order)

    assert (review["status"], review["decisions"][0]["shares"]) == ("accepted", shares)


def test_cash_that_was_never_recorded_buys_nothing(bench):
    bench.bars("ACME", "2026-03-02", [100] * 10)

    [finding] = [found for found in bench.review(DAY, buy("ACME", 1))["findings"] if found["channel"] != "strategy"]

    assert (finding["code"], finding["limit"]) == ("FEAS_NO_ROOM", None)
    assert "import portfolio" in finding["message"]


def test_an_add_blocks_its_own_methods_next_until_it_fills_or_ends(bench):
    bench.bars("ACME", "2026-03-02", [100] * 5 + [100, 100, 90, 90, 90, 90])
    bench.portfolio("2026-03-03", "CASH:USD,10000,,")
    bench.propose("2026-03-09", buy("ACME", 1, below=80, valid=2), method="ends")
    bench.propose("2026-03-09", buy("ACME", 1, below=95, valid=5), method="fills on the 11th")

    def next_add(day, **author):
        return codes(bench.review(day, buy("ACME", 2), **author))

    assert next_add("2026-03-10", method="ends") == ["FEAS_ADD_ALREADY_OPEN"]
    assert next_add("2026-03-11", method="ends") == []
    assert next_add("2026-03-10", method="ends", replicate=2) == []
    assert next_add("2026-03-11", method="fills on the 11th") == ["FEAS_ADD_ALREADY_OPEN"]
    assert next_add("2026-03-12", method="fills on the 11th") == []
