"""Insiders' transactions, and which of them were a choice to buy or sell at the market's price."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from clawock_assets.domain.core.money import figure
from clawock_assets.domain.market.portfolio import Side
from clawock_assets.sources.tables import Row, RowError, header_key, names
from clawock_assets.sources.trade_files import SIDES

_STOCK = re.compile(r"common|ordinary|capital stock|^(?:stock|shares?)$|普通股|stammaktie", re.IGNORECASE)
_DERIVATIVE = re.compile(r"option|restricted|\brsu|unit|right|warrant|phantom|convertible", re.IGNORECASE)
_ACQUIRED = names("a acquisition acquired 增持")
_DISPOSED = names("d disposal disposition disposed 减持 減持")
_MARKET_CODES = {**SIDES, "p": Side.BUY, "ppurchase": Side.BUY, "ssale": Side.SELL, "ssaleoe": Side.SELL}
_HIGHEST_WITHHOLDING = 0.6
"""Tax takes a little over half of a vesting at most; a larger disposal is a sale."""


@dataclass(frozen=True, slots=True)
class InsiderRow:
    ticker: str
    day: date | None
    insider: str | None
    role: str | None
    security: str | None
    shares: float
    acquired: bool | None
    """None where a code, such as that of a gift, does not say which way the shares went."""
    price: float | None
    in_market: bool | None
    """What the file's own code says; None without one."""

    @property
    def is_stock(self) -> bool:
        return not self.security or bool(_STOCK.search(self.security) and not _DERIVATIVE.search(self.security))

    def title(self, in_market: bool) -> str:
        verbs = {True: "bought", False: "sold"} if in_market else {True: "acquired", False: "disposed of"}
        verb = "reported" if self.acquired is None else verbs[self.acquired]
        who = (self.insider or "An insider") + (f" ({self.role})" if self.role else "")
        what = "shares" if self.is_stock else f"({self.security})"
        price = f" at {figure(self.price)}" if self.price else ""
        return f"{who} {verb} {figure(self.shares)} {what}{price}"


def insider_row(row: Row, ticker: str, day: date | None) -> InsiderRow | None:
    """None if the row states no shares."""
    signed = row.figure("insider_shares")
    shares = row.figure("shares") if signed is None else signed
    if shares is None:
        return None
    code = header_key(row.text("trade_code") or "")
    stated = header_key(row.text("direction") or "")
    if not stated and len(code) > 1 and code in _ACQUIRED + _DISPOSED:
        stated, code = code, ""
    if not code and header_key(row.text("type") or "") in _MARKET_CODES:
        code = header_key(row.text("type") or "")
    side = _MARKET_CODES.get(code)
    ways = {stated in _ACQUIRED} if stated in _ACQUIRED + _DISPOSED else set()
    ways |= {side is Side.BUY} if side else set()
    ways |= {shares > 0} if shares < 0 or (signed and not ways) else set()
    if len(ways) > 1 or not (ways or code):
        raise RowError("unclear_direction", "The row does not say plainly whether shares were bought or sold.")
    price = row.figure("price")
    if price is not None and price < 0:
        raise RowError("non_positive_price", f"The price is {price}.")
    in_market = side is not None if code else (True if signed is not None else None)
    who = row.text("insider"), row.text("role"), row.text("security")
    return InsiderRow(ticker, day, *who, abs(shares), next(iter(ways), None), price, in_market)


def market_trades(rows: Mapping[int, InsiderRow]) -> set[int]:
    """The keys of the real purchases and sales."""
    same_day: dict[tuple[str, date | None, str | None], list[InsiderRow]] = defaultdict(list)
    for row in dict.fromkeys(rows.values()):
        same_day[row.ticker, row.day, row.insider].append(row)
    chosen = {row for day in same_day.values() for row in _market_trades_of_day(day)}
    return {key for key, row in rows.items() if row in chosen}


def _market_trades_of_day(rows: Sequence[InsiderRow]) -> list[InsiderRow]:
    """Without codes, what else one insider did that day tells exercises and withheld tax from trades."""
    stock = [row for row in rows if row.is_stock and row.shares]
    sales = [row for row in stock if row.price and row.acquired is False]
    gave_up_options = any(not row.is_stock and row.acquired is False for row in rows)
    vested = sum(row.shares for row in stock if row.acquired and not row.price)
    # Tax is withheld at one price, the day's close; selling in the market fills at several.
    withheld = len({row.price for row in sales}) == 1 and (
        sum(row.shares for row in sales) <= _HIGHEST_WITHHOLDING * vested
    )
    # Nobody buys in the market on the day that they sell there: the price paid is an option's strike.
    exercised = gave_up_options or bool(sales)
    return [
        row
        for row in stock
        if (row.in_market and row.price != 0)
        or (row.in_market is None and row.price and not (exercised if row.acquired else withheld))
    ]
