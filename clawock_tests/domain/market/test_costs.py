"""The shipped cost assumptions, against sums done by hand."""

from datetime import date
from decimal import Decimal

import pytest

from clawock_assets.domain.market.portfolio import Side
from clawock_tests.domain.small_market import markets


def cost(market, side, shares, price, day="2026-03-02", fund=False):
    costs = markets()[market].costs
    return float(costs.cost(Side(side), Decimal(shares), Decimal(price), date.fromisoformat(day), fund))


@pytest.mark.parametrize(
    ("side", "shares", "price", "parts"),
    [
        ("buy", 10, 100, [1, 0.2]),
        ("buy", 100, 100, [1, 2]),
        ("buy", 101, 100, [1.01, 2.02]),
        ("sell", 1000, 100, [10, 20, 2.06, 0.2]),
        ("sell", 50_000, 2, [10, 20, 2.06, 9.75]),
        ("sell", 100_000, 1, [10, 20, 2.06, 9.79]),
    ],
)
def test_us_commission_half_spread_and_sell_side_fees(side, shares, price, parts):
    assert cost("US", side, shares, price) == pytest.approx(sum(parts))


@pytest.mark.parametrize(
    ("day", "duty"), [("2021-07-31", 100), ("2021-08-01", 130), ("2023-11-16", 130), ("2023-11-17", 100)]
)
def test_hong_kong_stamp_duty_follows_its_dates_on_both_sides(day, duty):
    for side in ("buy", "sell"):
        assert cost("HK", side, 1000, 100, day) == pytest.approx(30 + 60 + duty + 2.7 + 0.15 + 5.65 + 4.2)


def test_stamp_duty_rounds_up_to_a_dollar_and_funds_pay_none():
    assert cost("HK", "buy", 100, 100) == pytest.approx(15 + 6 + 10 + 1.27)
    assert cost("HK", "buy", 100, "100.01") == pytest.approx(15 + 6 + 11 + 1.27)
    assert cost("HK", "buy", 100, 100, fund=True) == pytest.approx(15 + 6 + 1.27)
