"""Sessions from the exchange-calendars library. Importing this module imports pandas."""

from datetime import date, datetime
from functools import cache

import exchange_calendars
import pandas as pd

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.domain.market.sessions import Calendar

# The library's default bounds move with today's date, which would make results depend on it.
_FIRST_DAY = pd.Timestamp("1980-01-01")
_LAST_DAY = pd.Timestamp("2040-12-31")


@cache
def build_calendar(name: str) -> Calendar:
    if name not in exchange_calendars.get_calendar_names():
        raise InputError(
            f"{quoted(name)} is not a calendar of exchange-calendars. "
            "Use an exchange's code, such as XNYS, XHKG, XETR or XSHG, in config/markets.toml."
        )
    try:
        exchange = exchange_calendars.get_calendar(name, start=_FIRST_DAY, end=_LAST_DAY)
    except ValueError:
        # Some exchanges' holidays are only known for a narrower span.
        kind = type(exchange_calendars.get_calendar(name))
        start = max(_FIRST_DAY, kind.bound_min() or _FIRST_DAY)
        end = min(_LAST_DAY, kind.bound_max() or _LAST_DAY)
        exchange = exchange_calendars.get_calendar(name, start=start, end=end)
    return Calendar(
        name=name,
        timezone=str(exchange.tz),
        days=exchange.sessions.to_numpy().astype("datetime64[D]"),
        opens=exchange.opens.dt.tz_localize(None).to_numpy().astype("datetime64[us]"),
        closes=exchange.closes.dt.tz_localize(None).to_numpy().astype("datetime64[us]"),
    )


def is_on_break(name: str, session: date, at: datetime) -> bool:
    """Whether the instant falls in that session's lunch break. Most exchanges, and half days, have none."""
    day = pd.Timestamp(session)
    exchange = exchange_calendars.get_calendar(name, start=day - pd.Timedelta(days=30), end=day + pd.Timedelta(days=1))
    return bool(
        exchange.session_has_break(day) and exchange.session_break_start(day) <= at < exchange.session_break_end(day)
    )
