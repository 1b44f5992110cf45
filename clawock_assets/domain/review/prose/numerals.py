"""The numbers of a sentence as they are written: sign, currency, digits, scale and unit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum


class Measure(StrEnum):
    MONEY = "money"
    PERCENT = "percent"
    POINTS = "percentage_points"
    BASIS_POINTS = "basis_points"
    PLAIN = "plain"


_DOLLARS = ("USD", "HKD", "CAD", "AUD", "SGD", "TWD")
_CURRENCIES = {
    r"US ?\$|USD|美元|美金": ("USD",),
    r"HK ?\$|HKD|港元|港[币幣]": ("HKD",),
    r"CNY|RMB|yuan|人民[币幣]": ("CNY",),
    r"€|EUR|euros?|[欧歐]元": ("EUR",),
    r"£|GBP": ("GBP",),
    r"JPY|yen|日元": ("JPY",),
    r"¥": ("CNY", "JPY"),
    r"\$|dollars?": _DOLLARS,
    r"元|块|蚊": (*_DOLLARS, "CNY"),
}
_MEASURES = {
    r"pp|ppts?|p\.p\.|(?:percentage|pct|%)[ -]?(?:points?|pts?)|[个個]?百分[点點]": Measure.POINTS,
    r"bps?|basis[ -]points?|[个個]?基[点點]": Measure.BASIS_POINTS,
    r"%|per ?cent|pct|[个個][点點]": Measure.PERCENT,
}
_POWERS = {
    "万亿": 12,
    "萬億": 12,
    "百万": 6,
    "百萬": 6,
    "千万": 7,
    "千萬": 7,
    "千": 3,
    "万": 4,
    "萬": 4,
    "亿": 8,
    "億": 8,
}
_POWERS |= {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "mn": 6, "mm": 6, "bn": 9, "tn": 12}
_POWERS |= {"k": 3, "m": 6, "b": 9}
_CURRENCY, _WORD_END = "|".join(_CURRENCIES), r"(?:(?<![a-z])|(?![a-z]))"
_NUMERAL = re.compile(
    r"(?P<sign>(?<![\d%-])[+-]|(?<![\w%])–|±|[负負])?"
    rf"(?:(?P<before>{_CURRENCY}) ?(?P<inner>[+-])?|(?P<share>百分之)|(?<![a-z\d_])(?<!\d\.))"
    r"(?P<digits>\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:[,'\u00a0\u202f\u2009]\d{3})+(?!\d)(?:\.\d+)?"
    r"|\d+,\d\d?(?![\d,]|\.\d)|\d+(?:\.\d+)?|(?<![\w.%)])\.\d+)"
    rf"(?:\s?(?P<power>{'|'.join(_POWERS)}){_WORD_END})?"
    rf"(?:\s?(?:(?P<measure>{'|'.join(_MEASURES)})|(?P<after>{_CURRENCY})(?!(?<=[$€£¥]) ?\d)){_WORD_END})?",
    re.I,
)
_RANGE = re.compile(r"\s*(?:[-–—~至到]|to|(?P<and>and|和))\s*")
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|"
    r"Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_DAY, _YEAR, _WHOLE = r"(?:[12]\d|3[01]|0?[1-9])", r"(?:19|20)\d\d", r"(?![\d%]|[.,]\d)"
_NOT_FIGURES = re.compile(
    "|".join(
        (
            r"https?://[!-~]+|\[\^?\d{1,3}\]|#\d+",
            r"(?<![\w-])[A-Za-z]{2,12}-(?=[0-9a-f]{0,63}[a-f])[0-9a-f]{6,64}\b|\b(?=\d*[a-f])[0-9a-f]{12,64}\b",
            r"\b(?!(?:up|down|sub|mid|near|plus|minus|high|low|close|stop|price)-)[a-z][a-z_]{0,30}(?:-[a-z]{1,20})*(?:-\d+)+"
            + _WHOLE,
            r"(?<![A-Za-z])(?:[Tt][+-]\d\d?|(?:UTC|GMT) ?[+-]\d\d?|COVID-19|Form \d+|v\d+(?:\.\d+)+)",
            r"(?<![A-Za-z])(?i:[se]?ma|rsi|atr|adx|macd|vol|z|z-?score|beta|boll)(?: ?\([\d, ]{1,12}\)|-\d+"
            + rf"{_WHOLE}| \d{{1,3}}(?=:| (?:is|at|of|was)\b))",
            rf"(?<![A-Za-z])[SE]?MA (?:5|10|20|50|100|200){_WHOLE}",
            rf"(?<![\d.,$])(?:{_YEAR}([-/.])\d\d?\1\d\d?T?|{_DAY}([-/.]){_DAY}\2(?:{_YEAR}|\d\d)|{_YEAR}-[01]\d|"
            rf"{_YEAR}[01]\d[0-3]\d|{_DAY}/{_DAY}|0[1-9]-[0-3]\d|1[0-2]-0[1-9]){_WHOLE}",
            rf"\b{_MONTH}\s(?:{_DAY}(?:st|nd|rd|th)?(?:[-–]{_DAY})?(?:,?\s{_YEAR})?|{_YEAR}){_WHOLE}",
            rf"(?<![\d.,$]){_DAY}(?:[-–]{_DAY})?(?:st|nd|rd|th)?[\s-](?:of )?{_MONTH}(?:,?[\s-]{_YEAR}{_WHOLE})?",
            r"(?:(?<=T)|(?<![\d.]))\d\d?:\d\d?(?::\d\d(?:\.\d+)?)?(?:[+-]\d\d:\d\d)?(?![\d%]|\.\d)",
            r"(?<![\d.])\d\d?(?:\.\d\d)? ?[ap]\.?m\b|(?<![\d.涨漲跌])(?:1?\d|2[0-4])[点點时時](?:\d\d?分?)?",
            r"(?<![\d.])\d+(?:\.\d+){2,}",
        )
    )
)
_ENGLISH = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_IN_WORDS = {word: n for n, word in enumerate(_ENGLISH)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_CHINESE = "零一二三四五六七八九"
_SPELLED = re.compile(
    rf"\b(?P<english>(?:(?:{'|'.join(_TENS)})[ -])?(?:{'|'.join(_IN_WORDS)})) per ?cent\b"
    rf"|百分之(?P<chinese>[{_CHINESE}]?十[{_CHINESE}]?|[{_CHINESE}])(?:[点點](?P<decimals>[{_CHINESE}]+))?",
    re.I,
)
_LONGEST = 24


@dataclass(frozen=True, slots=True)
class Numeral:
    start: int
    end: int
    size: Decimal
    """Without its sign or scale, and with the decimals that it was written with."""
    sign: str = ""
    power: int = 0
    measure: Measure | None = None
    """None if it is written without a unit."""
    currencies: tuple[str, ...] = ()
    range_end: int | None = None
    """Where the range that it opens ends."""


def without_dates_and_ids(text: str) -> str:
    """The same length, so that every offset holds."""
    return _NOT_FIGURES.sub(lambda found: re.sub(r"\d", "_", found[0]), text)


def numerals(text: str) -> list[Numeral]:
    written = (
        _numeral(found)
        for found in _NUMERAL.finditer(text)
        if found["digits"].find(".", 0, _LONGEST) >= 0 or len(found["digits"]) <= _LONGEST
    )
    found = sorted((*written, *_spelled(text)), key=lambda numeral: numeral.start)
    for index in reversed(range(len(found) - 1)):
        found[index : index + 2] = _as_range(text, found[index], found[index + 1])
    return found


def stated_measure(header: str) -> Measure | None:
    """The unit that a column's header or a field's name gives to the bare numbers under it."""
    units = _MEASURES.items()
    return next((one for words, one in units if re.search(rf"(?<![a-z\d])(?:{words})(?![a-z])", header, re.I)), None)


def _numeral(found: re.Match[str]) -> Numeral:
    digits, currency = found["digits"], found["before"] or found["after"] or ""
    if re.search(r"\.\d{3},|,\d\d?$", digits):  # A comma that cannot be a thousands mark.
        digits = digits.replace(".", "").replace(",", ".")
    currencies = next((codes for words, codes in _CURRENCIES.items() if re.fullmatch(words, currency, re.I)), ())
    unit = "%" if found["share"] else found["measure"] or ""
    measure = next((one for words, one in _MEASURES.items() if re.fullmatch(words, unit, re.I)), None)
    sign = found["sign"] or found["inner"] or ""
    return Numeral(
        *found.span(),
        size=Decimal(re.sub(r"[^\d.]", "", digits)),
        sign=sign if sign in "+±" else "-",
        power=_POWERS.get((found["power"] or "").casefold(), 0),
        measure=measure or (Measure.MONEY if currencies else None),
        currencies=currencies,
    )


def _spelled(text: str) -> Iterator[Numeral]:
    digits = str.maketrans(_CHINESE, "0123456789")
    for found in _SPELLED.finditer(text):
        if found["english"]:
            size = Decimal(sum(_IN_WORDS.get(word, 0) for word in re.split("[ -]", found["english"].casefold())))
        else:
            tens, ten, ones = found["chinese"].translate(digits).rpartition("十")
            whole = int(tens or 1) * 10 * bool(ten) + int(ones or 0)
            size = Decimal(f"{whole}.{(found['decimals'] or '').translate(digits)}")
        yield Numeral(*found.span(), size, measure=Measure.PERCENT)


def _as_range(text: str, low: Numeral, high: Numeral) -> tuple[Numeral, Numeral]:
    """The ends of a range share what only one of them states: 3-5%, $1.2 to 1.5M."""
    joint = _RANGE.fullmatch(text, low.end, high.start)
    opening = text[max(0, low.start - 12) : low.start].lower()
    if not joint or (joint["and"] and not re.search(r"(?:between|介[于於]|在)\s*$", opening)):
        return low, high
    rising = low.size <= high.size
    if low.measure is None and (rising or high.currencies or re.search(r"(?:from|从|從|由)\s*$", opening)):
        low = replace(low, measure=high.measure, currencies=high.currencies)
    if high.measure is None and low.currencies:
        high = replace(high, measure=low.measure, currencies=low.currencies)
    if rising and low.measure is high.measure:
        low = replace(low, power=low.power or high.power, range_end=high.end)
    return low, high
