"""When something dated can have become public. Where that is uncertain, the later time."""

from datetime import UTC, date, datetime, time, timedelta

from clawock_assets.domain.market.sessions import Calendar
from clawock_assets.sources.tables import RowError
from clawock_assets.sources.tables.dates import is_bare_date, local_day


def end_of_day(day: date, calendar: Calendar) -> datetime:
    return datetime.combine(day, time(23, 59, 59), calendar.zone).astimezone(UTC)


def instant_of(stamp: datetime, calendar: Calendar) -> datetime | None:
    """None for a bare date, also one written as the market's midnight in another zone."""
    if stamp.tzinfo is None:
        # When clocks change, a local time has two readings.
        stamp = max(stamp.replace(tzinfo=calendar.zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    elif is_bare_date(stamp):
        return None
    return None if is_bare_date(stamp.astimezone(calendar.zone)) else stamp.astimezone(UTC)


def check_past(stamp: datetime, calendar: Calendar, now: datetime) -> None:
    day, instant = local_day(stamp, calendar.zone), instant_of(stamp, calendar)
    if day > now.astimezone(calendar.zone).date() or (instant and instant > now):
        raise RowError("in_the_future", f"It is dated {instant or day}, which is still to come.")


def insider_deadline(traded: date, calendar: Calendar) -> datetime:
    """The end of the second business day after a trade, by when it has to be disclosed."""
    day, remaining = traded, 2
    while remaining:
        day += timedelta(days=1)
        remaining -= _is_business_day(day, calendar)
    return end_of_day(day, calendar)


def _is_business_day(day: date, calendar: Calendar) -> bool:
    if not calendar.day(0) <= day <= calendar.day(-1):
        return day.weekday() < 5
    return calendar.is_session(day) and not (calendar.timezone == "America/New_York" and _sec_is_shut(day))


def _sec_is_shut(day: date) -> bool:
    """Columbus Day and Veterans Day, on which the exchanges trade but nothing can be filed."""
    if day.month == 10:
        return day.weekday() == 0 and 8 <= day.day <= 14
    return day.month == 11 and (day.day == 11 or (day.day, day.weekday()) in ((10, 4), (12, 0)))
