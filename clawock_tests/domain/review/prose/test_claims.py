"""What is read as a claim, in which direction, and about whom."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clawock_assets.domain.review.prose.claims import claims_in
from clawock_assets.domain.review.prose.subjects import Names

NAMES = Names(
    {"NVDA": "NVIDIA Corp", "AAPL": "Apple Inc.", "SPY": None, "00700": "腾讯控股", "09988": None, "MA": None}
)


def read(text):
    return list(claims_in(text, NAMES))


@pytest.mark.parametrize(
    "text",
    [
        "Brief for 2024-06-05, written 2024/06/04 at 21:30 UTC+8, or 6/5/2024, 05.06.2024, 06-05 or 20240605.",
        "On June 5, 2024, 5 June 2024, Jun. 4th and in Q2 2024, FY2025 and 2023, at 4pm or 9:30 a.m.",
        "Cut at 2024-06-05T00:00:00Z, or 2024-06-04T20:00:00-04:00; judged at T+5 and t+20.",
        "00700, 0700.HK, 700.HK, HK.09988, 600519.SH, the S&P 500, Nasdaq-100 and Russell 2000.",
        "The 20-day high, 200-session mean, 52-week low, RSI(14), RSI14, MA200, MA 50, SMA-20, sma_50, 20d vol.",
        "The 20-, 50- and 200-day means; the 20/50/200-day lines; MACD(12, 26, 9); the 3M return.",
        "It is above the 200-day mean, and above its 50 day one.",
        "1. First\n2. Second\n\n12) Twelfth\n\n## 2.1 Risk\n\n(3) Third, see [12] and #45.",
        "Receipt cr-12ab34cd56ef, ledger led-0123456789abcdef, https://example.com/2024/99.5 and the 10-K, v1.2.3.",
        "Sell 100 shares, 1,500 shares, 12.5 shares or 200 NVDA shares over 5-10 sessions; we hold 250.",
        "Tranche 2 of 3, lots of 100, top 10, 14 new filings, a 3x fund, 2.5 ATR below, 1.5σ, 45M shares.",
        "RSI is below 70, and the P/E is 35.5.",
        "2024年6月5日 9点30分，腾讯控股（00700）持有200股，20日均线，5个交易日，第2批，3倍，标普500。",
        "| Ticker | Shares | Sessions |\n|---|---|---|\n| 00700 | 200 | 15 |",
        '```json\n{"date": "2024-06-05", "shares": 150, "valid_for_sessions": 10}\n```',
    ],
)
def test_dates_tickers_windows_ids_and_counts_are_not_claims(text):
    assert [claim.text for claim in read(text)] == []


@pytest.mark.parametrize(
    ("text", "sizes", "measure"),
    [
        ("NVDA closed at 120.", "120", None),
        ("NVDA closed at 8 on June 5.", "8", None),
        ("NVDA closed at 2024.", "2024", None),
        ("NVDA rose to 2020", "2020", None),
        ("Stop 110 holds.", "110", None),
        ("Sell 100 shares at 120 as volume fades.", "120", None),
        ("Sell 100 @ 120.", "120", None),
        ("NVDA touched 131 points", "131", None),
        ("Levels: " + "11, " * 40 + "11", "11 " * 41, None),
        ("NVDA \x1b[1;31m96.8\x1b[0m", "96.8", None),
        ("The 120 level matters.", "120", None),
        ("MA200 118.5, MA50: 121", "118.5 121", None),
        ("NVDA closed at 120, 3 days after earnings.", "120", None),
        ("NVDA closed at\n96. Then it fell.", "96", None),
        ("In May 120.5 was the high.", "120.5", None),
        ("Support/resistance: 118/125", "118 125", None),
        ("A 118-122 range", "118 122", None),
        ("NVDA **1,234.50** and `1.234,50` and 1\u202f234.5", "1234.50 1234.50 1234.5", None),
        ("收于120，300.5是阻力，恒指报18000点", "120 300.5 18000", None),
        ("$1.2M, US$5k, HK$ 3 billion, 120 USD, \\$7, $.50", "1200000 5000 3000000000 120 7 0.5", "money"),
        ("$1.2-1.5M, and $118 to 122", "1200000 1500000 118 122", "money"),
        ("现金9万港元，市值1.2亿美元，１２０．５元", "90000 120000000 120.5", "money"),
        ("3-5%, 3%–5%, between 3 and 5 percent, 3,2 %", "3 5 3 5 3 5 3.2", "percent"),
        (
            "three percent, twenty-five per cent, 百分之3.2, 百分之十二点五, ３％, 涨3个点",
            "3 25 3.2 12.5 3 3",
            "percent",
        ),
        ("1.5pp, 2 percentage points, 3个百分点", "1.5 2 3", "percentage_points"),
        ("25bp, 30 bps, 40 basis points, 50个基点", "25 30 40 50", "basis_points"),
        ("| T | Gain (%) |\n|---|---|\n| NVDA | 12 |", "12", "percent"),
        ("gain_pct: 12.5", "12.5", "percent"),
        ("| T |\n|---|\n| NVDA | 99.5 |", "99.5", None),
        ("<b>99.5</b> <!-- 98.5 -->\n\n[NVDA]: 97.5\n\n    96.5", "99.5 98.5 97.5 96.5", None),
    ],
)
def test_prices_and_percentages_are_claims_however_they_are_written(text, sizes, measure):
    assert [(claim.size, claim.measure) for claim in read(text)] == [(Decimal(s), measure) for s in sizes.split()]


@pytest.mark.parametrize(
    ("text", "directions"),
    [
        ("-3.2%, −3.2%, –3.2%, +3.2%, ±3%, -$5, $-5", "down down down up either down down"),
        ("NVDA - 3.2%, or 3%-5%", "None None None"),
        ("fell 3.2% on the day and 5% on the month, but rose 8% on the year", "down down up"),
        ("fell 3.2%, and its 21-day return is 5%", "down None"),
        ("fell 3.2% to 96.8, on volatility of 25%", "down None None"),
        ("fell to 96.8 (3.2%)", "None down"),
        ("fell\n3.2%", "down"),
        ("a 3.2% drop, a 4% gain, 5% below its high, 6% above cost, a 7% move", "down up down up either"),
        ("Growth fell to 5%. The loss widened to 12%. A gain of -3%. It fell +3%.", "None down down down"),
        ("It fell, so trim 25% with 60% confidence", "None None"),
        ("down $3.20 and closed at 96.8 below its mean", "down None"),
        ("Trim NVDA by 25% above 120, which is 3% above the close", "None None up"),
        ("down 3-5%", "down down"),
        ("下跌3.2%至96.8，浮盈12%，涨跌幅-1%，低于均线2%，减仓25%", "down None up down down None"),
    ],
)
def test_signs_and_words_give_the_direction(text, directions):
    assert [str(claim.direction) for claim in read(text)] == directions.split()


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("NVDA closed at 120 and AAPL at 190.", "NVDA AAPL"),
        ("120.5 for NVDA and 190.5 for AAPL.", "NVDA AAPL"),
        ("NVDA and AAPL closed at 120 and 190.", "NVDA AAPL"),
        ("NVDA and AAPL fell 3%.", "AAPL,NVDA"),
        ("At 120, Nvidia is dear. Apple is at 190; its stop is 180.", "NVDA AAPL AAPL"),
        ("NVDA beat SPY by 3pp, rising 4% vs SPY's 1%.", "NVDA NVDA SPY"),
        ("NVDA, unlike AAPL, closed at 190.", "NVDA"),
        ("NVDA is weak. It closed at 120 while SPY rose 1%.", "NVDA SPY"),
        ("## NVDA\n\n### Levels\n\nStop 110.\n\n## AAPL\n\nStop 180.\n\n## Other\n\nStop 50.", "NVDA AAPL -"),
        ("## NVDA\n\nSPY rose 1%.\n\nThe stop is 110.", "SPY NVDA"),
        ("- NVDA\n  - SPY rose 1%\n  - stop 110\n- AAPL\n  - stop 180", "SPY NVDA AAPL"),
        ("NVDA:\nclose 120\nAAPL:\nclose 190", "NVDA AAPL"),
        ("| T | Close |\n|-|-|\n| NVDA | 120 |\n| AAPL | 190 |", "NVDA AAPL"),
        ("| | NVDA | AAPL |\n|-|-|-|\n| Close | 120 | 190 |", "NVDA AAPL"),
        ("NVDA is weak. TSLA closed at 120, and $AMD at 121.", "TSLA AMD"),
        ("NVDA is above its 50-day MA at 118. MA closed at 450.", "NVDA MA"),
        ("腾讯收于400，跑赢恒指3个百分点。阿里(9988)报80。", "00700 00700 09988"),
    ],
)
def test_a_number_belongs_to_the_name_that_its_sentence_or_section_is_about(text, subjects):
    assert [",".join(sorted(claim.subject)) or "-" for claim in read(text)] == subjects.split()


def test_lines_are_counted_through_wraps_fences_and_tables():
    text = "# Title\r\n\r\nOne 1.5 and\r\nthen 2.5. More\r\n3.5\r\n\r\n```\r\n\r\n4.5\r\n```\r\n|a|\r\n|-|\r\n|5.5|"

    assert [claim.line for claim in read(text)] == [3, 4, 5, 9, 13]


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from([*"019.,%$-+|#\n (İ:十M", "NVDA", "百分之", " to ", "HK", "点", "٣", "|-|\n"]), max_size=25
    )
)
def test_any_text_can_be_read_and_an_invented_price_after_it_is_still_found(parts):
    claims = read("".join(parts) + "\n\nNVDA closed at $987.65.")

    assert (claims[-1].size, claims[-1].subject) == (Decimal("987.65"), {"NVDA"})
