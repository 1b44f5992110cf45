import pytest

from clawock_assets.domain.core.errors import InputError
from clawock_assets.domain.market.markets import implied_market
from clawock_assets.domain.market.tickers import ticker_id
from clawock_tests.domain.small_market import markets


@pytest.mark.parametrize(
    ("spellings", "ticker", "market"),
    [
        (["700", "0700.HK", "00700", "HK.00700", " ７００ "], "00700", "HK"),
        (["BRK-B", "brk.b", "BRK/B"], "BRK.B", "US"),
        (["^HSI"], "HSI", "HK"),
        (["AAPL.US", "$aapl", "NASDAQ:AAPL"], "AAPL", "US"),
        (["NA"], "NA", "US"),
        (["true"], "TRUE", "US"),
        (["600519.SS"], "600519.SH", None),
        (["'000001"], "000001", None),
    ],
)
def test_one_instrument_has_one_id(spellings, ticker, market):
    assert {ticker_id(spelling) for spelling in spellings} == {ticker}
    assert implied_market(ticker, markets()) == market


@pytest.mark.parametrize("text", ["", "../x", "A'B", "A,B", "X" * 21, "٧٠٠"])
def test_other_text_is_not_a_ticker(text):
    with pytest.raises(InputError, match="not a ticker"):
        ticker_id(text)
