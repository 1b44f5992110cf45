"""Real exports, with their real defects, through `clawock import`."""

import csv
import shutil
from collections import Counter

from clawock_assets.domain.market.tickers import ticker_id
from clawock_tests.harness import decision

MORE_MARKETS = "\n".join(
    f'[{name}]\ncalendar = "{calendar}"\ncurrency = "{currency}"\nbenchmark = "{index}"\n'
    "costs = { commission_bp = 5, minimum_commission = 3, spread_bp = 6 }"
    for name, calendar, currency, index in (("DE", "XETR", "EUR", "DAX"), ("CN", "XSHG", "CNY", "000001"))
)
MARKET_OF = {"SAP": "DE", "600519.SH": "CN", "000001": "CN"}


def test_every_export_gives_its_known_bars(bench, real_data):
    folder = real_data / "vendor"
    bench.configure("markets.toml", MORE_MARKETS)
    expected = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert expected
    for row in expected:
        # Vendors adjust differently, so one ticker's files would be refused as conflicts.
        for stored in ("tables", "seals"):
            shutil.rmtree(bench.root / "data" / stored, ignore_errors=True)
        flags = ("--market", MARKET_OF[row["ticker"]]) if row["ticker"] in MARKET_OF else ()
        imported = {one["ticker"]: one for one in bench.ok("import", "bars", folder / row["file"], *flags)["tickers"]}
        one = imported[ticker_id(row["ticker"])]
        [first] = bench.tool("observations", ticker=row["ticker"], as_of=row["first_session"]).json["rows"]
        assert (one["added"], one["quarantined"]) == (int(row["valid_bars"]), int(row["non_bar_rows"])), row
        assert (one["first_session"], one["last_session"]) == (row["first_session"], row["last_session"]), row
        assert (first["open"], first["close"]) == (float(row["first_open"]), float(row["first_close"])), row


def test_null_rows_and_prices_below_zero_are_quarantined(bench, real_data):
    for name, reasons in (
        ("eastmoney_nonpositive_00700.csv", {"non_positive_price": 1378}),
        ("yahoo_classic_nulls_0700.HK.csv", {"not_a_session": 6, "missing_price": 1}),
    ):
        [one] = bench.ok("import", "bars", real_data / "vendor" / name)["tickers"]
        assert one["added"] and Counter(row["reason"] for row in one["quarantine"]) == reasons


def test_hong_kong_float_noise_loads_a_gap_is_reported_and_a_flat_half_day_cannot_fill(bench, real_data):
    files = [*(real_data / "market").glob("*.HK.csv"), real_data / "market" / "HSI.csv"]
    result = bench.ok("import", "bars", *files)
    assert [one["added"] for one in result["tickers"]] == [len(file.read_bytes().splitlines()) - 1 for file in files]
    assert "2012-03-19" in next(one["gaps"] for one in result["health"] if one["ticker"] == "HSI")
    assert not any(one["suspects"] for one in result["health"])
    bench.propose("2024-12-24", decision("00700", "watch"))
    assert bench.calls()[0]["evaluation"]["reason"] == "degenerate_bar"
