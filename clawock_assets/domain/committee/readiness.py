"""Whether a ledger is fit to spend tokens on."""

from collections.abc import Iterator, Sequence

from clawock_assets.domain.facts.ledger import FactLedger, TickerRow
from clawock_assets.domain.market.tickers import nearest_hint


def why_not_ready(ledger: FactLedger, tickers: Sequence[str], max_sessions_behind: int) -> list[str]:
    reasons: list[str] = []
    for ticker in tickers:
        if ticker in ledger.tickers:
            reasons += _gaps(ledger, ledger.tickers[ticker], max_sessions_behind)
        else:
            reasons.append(f"{ticker} has no bars by the cut. {nearest_hint(ticker, ledger.tickers)}Import them.")
    return list(dict.fromkeys(reasons))


def _gaps(ledger: FactLedger, row: TickerRow, max_sessions_behind: int) -> Iterator[str]:
    if row.price is None or row.sessions_behind is None:
        yield f"{row.ticker} has no price. Import its bars."
    elif row.stale or row.sessions_behind > max_sessions_behind:
        yield f"{row.ticker} is stale: its last bar is {row.sessions_behind} session(s) old. Import or fetch its bars."
    elif row.sma_50 is None:
        fix = f"Explain its jump of {row.suspected_split}." if row.suspected_split else "Import more of its history."
        yield f"{row.ticker} has no sma_50. {fix}"
    if ledger.cash(row.currency) is None:
        yield f"The book has no {row.currency} cash on record. Import a portfolio with a CASH:{row.currency} row."
