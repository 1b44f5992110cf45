"""One date or time, in any usual spelling. A bare date comes out as a midnight without a zone."""

import re
import unicodedata
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

ORDERS = ("mdy", "dmy", "ymd")
"""The ways to read three numbers of which none is plainly the year at the front."""

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)")
_NUMBER = re.compile(r"\d{5,19}(?:\.\d+)?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(?:T?(\d{4}(?:\d\d)?)(Z)?)?")
_CLOCK = re.compile(
    r"(?<![\d:+])(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?= ?[ap]\.?m\b)) ?(?:([ap])\.?m\b\.?)?(.*)$"
)
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(\d\d?):?(\d\d)?(?: [a-z]{3,4})?")
_WEEKDAY = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|mo|di|mi|do|fr|sa|so|"
    r"(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)\b|(?:星期|周|週)[一二三四五六日天]"
)
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|at|um)\b|(?<=\d)t$")
_MONTH_NAMES = (
    "january januar jänner",
    "february februar",
    "march märz mrz maerz",
    "april",
    "may mai",
    "june juni",
    "july juli",
    "august",
    "september sept",
    "october oktober",
    "november",
    "december dezember",
)
_MONTHS = {
    spelling: number
    for number, spellings in enumerate(_MONTH_NAMES, 1)
    for name in spellings.split()
    for spelling in (name, name[:3])
}
# CST and IST are left out: each names several zones.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "pst": -8, "pdt": -7, "hkt": 8, "jst": 9}
_ZONE_HOURS |= {"cet": 1, "mez": 1, "cest": 2, "mesz": 2}
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
_UNIX_EPOCH = datetime.fromtimestamp(0, UTC)


def parse_stamp(text: str, order: str) -> datetime | None:
    try:
        stamp = _parse(text, order) if len(text) < 80 else None
    except (ValueError, OverflowError):
        return None
    return stamp if stamp and 1900 <= stamp.year < 2200 else None


def is_date(text: str) -> bool:
    return any(parse_stamp(text, order) for order in ORDERS)


def parse_clock(text: str) -> time | None:
    """A time of day that stands alone."""
    clock = _CLOCK.match(text.casefold())
    try:
        return _time(clock) if clock else None
    except ValueError:
        return None


def stated_zone(header: str) -> tzinfo | None:
    """The zone that ends a header such as Time (UTC) or published_utc."""
    ending = re.search(r"[(\[]([^()\[\]]*)[)\]]$|[_ ]([a-z]+)$", header.casefold())
    try:
        return _zone(ending[1] or ending[2] or "") if ending else None
    except ValueError:
        return None


def _parse(text: str, order: str) -> datetime | None:
    if _ISO.match(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass  # It may end in AM or in a zone's name.
    text = unicodedata.normalize("NFKC", text).lstrip("'")
    if compact := _COMPACT.fullmatch(text.removesuffix(".0")):
        return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}{compact[3] or ''}")
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    text = " ".join(text.casefold().split())
    clock = _CLOCK.search(text)
    parts = _date_parts(text[: clock.start()] if clock else text, order)
    if parts is None:
        return None
    day = datetime.fromisoformat("{:04}-{:02}-{:02}".format(*parts))
    return datetime.combine(day, _time(clock)) if clock else day


def _from_number(text: str) -> datetime | None:
    number = float(text)
    if 20_000 <= number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    # From 1979 to 2096, epochs in seconds, milli-, micro- and nanoseconds do not overlap.
    for unit in (1, 1e3, 1e6, 1e9):
        if 3e8 <= number / unit < 4e9:
            return _UNIX_EPOCH + timedelta(seconds=round(number / unit, 3))
    return None


def _date_parts(text: str, order: str) -> tuple[int, int, int] | None:
    text = _FILLER.sub(" ", _WEEKDAY.sub(" ", text))
    tokens = re.findall(r"\d+|[^\d\s,./\-–年月日()']+", text)
    words = [token for token in tokens if not token.isdecimal()]
    if len(tokens) != 3 or len(words) > 1 or (words and words[0] not in _MONTHS):
        return None
    if "年" in text or (len(tokens[0]) == 4 and tokens[0].isdecimal()):
        order = "ymd"
    elif words:
        order = "mdy" if tokens[0] == words[0] else "dmy"
    elif order == "ymd" and "." in text:
        return None
    year, month, day = (tokens[order.index(part)] for part in "ymd")
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    return century + int(year), _MONTHS.get(month) or int(month), int(day)


def _time(clock: re.Match[str]) -> time:
    hour = int(clock[1])
    if clock[5] and hour <= 12:
        hour = hour % 12 + (12 if clock[5] == "p" else 0)
    microsecond = int((clock[4] or "").ljust(6, "0")[:6])
    return time(hour, int(clock[2] or 0), int(clock[3] or 0), microsecond, _zone(clock[6]))


def _zone(text: str) -> tzinfo | None:
    text = re.sub(r"(?<=\d) ?[(\[].*|uhr", "", text).strip(" ()")
    if not text:
        return None
    if text in ("et", "america/new_york", "us/eastern"):
        return ZoneInfo("America/New_York")
    if text in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[text]))
    if offset := _OFFSET.fullmatch(text):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    raise ValueError(f"unknown zone {text}")
