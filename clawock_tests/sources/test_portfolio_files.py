import json
from datetime import date
from decimal import Decimal

import pytest

from clawock_assets.domain.core.errors import InputError
from clawock_assets.domain.market.portfolio import Deposit, Holding, Side, Trade
from clawock_assets.sources.portfolio_files import PortfolioFile, read_portfolio
from clawock_tests.sources.sample_files import source

HEADER = "ticker,shares,cost_basis,lot_size\n"
NVDA = {"ticker": "NVDA", "shares": 1}


def portfolio(content):
    return read_portfolio(source(content if isinstance(content, str) else json.dumps(content), "book"))


def test_a_table_of_holdings_and_cash():
    rows = 'NVDA,100,450\n0700.HK,200,,100\nnvda,300,850\nUSD,7,1.5\nCASH:USD,"20,000.10"\nTotal,607\n'
    # (100 x 450 + 300 x 850) / 400 = 750
    holdings = (Holding("NVDA", 400, 750), Holding("00700", 200, None), Holding("USD", 7, Decimal("1.5")))
    assert portfolio(HEADER + rows) == PortfolioFile(holdings, {"USD": Decimal("20000.1")}, {"00700": 100}, {}, (), ())


def test_a_cost_is_that_of_one_share():
    assert portfolio("Symbol,Qty,Cost Basis,Average Cost\nNVDA,4,1800,450\n").holdings[0].cost_basis == 450
    assert portfolio("Symbol,Qty,Total Cost\nNVDA,4,1800\n").holdings[0].cost_basis == 450


def test_a_company_called_total_is_a_holding():
    assert portfolio("name,ticker,shares\nTotal,TTE,5\nTotal,,5\n").holdings == (Holding("TTE", 5),)


def test_books_with_trades_and_cash_adjustments():
    sale = {"date": "2024-05-15", "action": "sell", "shares": 5, "price": 190.1}
    us = {
        "currency": "USD",
        "cash_usd": 0,
        "cash_pct": 12,
        "cash_adjustments": [{"date": "2024-05-14", "amount": -1500.5}],
        "holdings": [{"ticker": "AAPL", "shares": 0, "trades": [sale]}, {**NVDA, "cost_basis": 1.125}],
    }
    hk = {"currency": "HKD", "holdings": [{"ticker": 700, "shares": 200, "lot_size": 100}]}
    assert portfolio({"portfolios": {"us_stocks": us, "hk_stocks": hk}}) == PortfolioFile(
        holdings=(Holding("NVDA", 1, Decimal("1.125")), Holding("00700", 200)),
        cash={"USD": 0},
        lot_sizes={"00700": 100},
        currencies={"AAPL": "USD", "NVDA": "USD", "00700": "HKD"},
        trades=(Trade(date(2024, 5, 15), "AAPL", Side.SELL, 5, Decimal("190.1")),),
        deposits=(Deposit(date(2024, 5, 14), "USD", Decimal("-1500.5")),),
    )


def test_one_book_or_a_list_of_records_needs_no_wrapper():
    book = portfolio({"currency": "usd", "cash": 9, "holdings": [NVDA]})
    table = portfolio([NVDA, {"ticker": "CASH:USD", "shares": 9}])
    assert (book.holdings, book.cash) == (table.holdings, table.cash) == ((Holding("NVDA", 1),), {"USD": 9})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("AAPL,-5,1,", "short"),
        ("aapl,n/a,,", "no shares"),
        ("AAPL,5,-1,", "cost"),
        ("AAPL,5,1,0.5", "whole number"),
        ("NVDA,5,1,10", "one whole number"),
        ("CASH,100,,", "CASH:USD"),
        ("CASH:USD,-100,,", "borrow"),
        ("CASH:USD,100,7,", "unclear"),
        ("CASH:USD,20,000", "Quote that number"),
        ("AAPL,1,500,170,", "5 cells"),
        ("#REF!,5,1,", "not a ticker"),
        ("aapl 5 170", "not a ticker"),
        ("Apple Inc,5,170,", "not a ticker"),
    ],
)
def test_one_bad_row_refuses_the_file(row, cause):
    with pytest.raises(InputError, match=f"book, line 3: .*{cause}"):
        portfolio(f"{HEADER}NVDA,1,1,1\n{row}\n")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"portfolios": {}}, "no holdings and no cash"),
        ({"portfolios": {"us": 5}}, "book 'us': '5' is not an object"),
        ({"portfolios": {"us": {"cash_usd": 5, "positions": [NVDA]}}}, 'no "holdings"'),
        ({"cash_usd": 5, "NVDA": 100}, 'no "holdings"'),
        ({"cash": 5, "holdings": []}, "no currency"),
        ({"currency": "USD", "cash": 5, "cash_usd": 6, "holdings": []}, "stated twice"),
        ({"holdings": [NVDA, {"ticker": "AAPL"}]}, "holdings, record 2: AAPL has no shares"),
        ({"holdings": [{**NVDA, "trades": [{"date": "2024-05-15"}]}]}, "trades of NVDA"),
    ],
)
def test_a_bad_document_names_the_place(document, cause):
    with pytest.raises(InputError, match=cause):
        portfolio(document)
