"""The columns that one kind of table has, and how a header is matched to them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from clawock_assets.sources.tables.cells import CURRENCIES

LONGEST_NAME = 120
"""No more of a header is looked at."""
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_NUMBERING = re.compile(r"^\s*\d{1,2}[a-z]?[.)]\s*")
_BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]")
_UNIT_WORDS = "|".join((*CURRENCIES, "UTC", "thousands", "millions", "billions"))
_UNIT = re.compile(rf"[\s_,/](?:in[ _])?(?:{_UNIT_WORDS})\s*$|(?:HK|US)\$|\sin\s*[$€£¥]", re.IGNORECASE)
# "Close (adjusted)" and "Dividend (%)" are other columns, not decorated forms of the plain ones.
_CHANGES_MEANING = re.compile(r"%|adj|prev|total|yield|change|bereinigt|复权|復權", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d]")
_CHINESE = re.compile(r"[\u3400-\u9fff]+")


def header_key(text: str) -> str:
    """A name without its case, numbering, spaces and punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_UMLAUTS)
    return re.sub(r"[^\w%]|_", "", _NUMBERING.sub("", folded))


def names(spellings: str) -> tuple[str, ...]:
    """A column's names, separated by spaces, the most specific first."""
    return tuple(header_key(name) for name in spellings.split())


@lru_cache(maxsize=4096)
def _readings(header: str) -> tuple[str, ...]:
    """The keys that a header may stand for: as written, then without units or a translation."""
    text = unicodedata.normalize("NFKC", header[:LONGEST_NAME])
    if any(_CHANGES_MEANING.search(remark) for remark in _BRACKETED.findall(text)):
        return (header_key(text),)
    bare = header_key(_UNIT.sub("", _BRACKETED.sub("", text)))
    return (header_key(text), bare, "" if "%" in bare else "".join(_CHINESE.findall(bare)))


TICKER_NAMES = names(
    "ticker tickers symbol symbols ticker_symbol stock_symbol stock_ticker trading_symbol ts_code stock_code "
    "security_code 股票代码 股票代碼 证券代码 證券代碼 股票代號 證券代號 股份代號 代码 代碼 代号 代號 kürzel "
    "tickersymbol börsenkürzel sym tic code stock instrument security aktie wertpapier 股票 标的"
)
DATE_NAMES = names(
    "trade_date trading_date date session trading_day 交易日期 成交日期 日期 交易日 datum handelstag "
    "datetime date_time timestamp day tag"
)


@dataclass(frozen=True, slots=True)
class Layout:
    fields: Mapping[str, tuple[str, ...]]
    """Each field's header names. Where two fields share a name, the earlier one chooses first."""
    required: tuple[tuple[str, ...], ...]
    """Groups of fields; a table needs one from each."""
    advice: str
    """What to tell someone whose file lacks them."""
    numbers: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    whole_rows: bool = False
    """Whether a row that stops early is damaged, rather than leaving out optional cells."""
    scaled_by_title: bool = False
    """Whether a title such as "in millions" speaks for every number."""
    side_by_side: bool = False
    """Whether the columns may repeat, once for each of several tickers."""

    def match(self, headers: Sequence[str]) -> dict[str, tuple[int, ...]]:
        """Each field's column; several where they are named equally well."""
        free = {column: _readings(header) for column, header in enumerate(headers) if _LETTER.search(header)}
        found: dict[str, tuple[int, ...]] = {}
        for field, known in self.fields.items():
            wanted = frozenset(known)
            ranks = {
                column: min((known.index(key), step) for step, key in enumerate(keys) if key in known)
                for column, keys in free.items()
                if not wanted.isdisjoint(keys)
            }
            if ranks:
                best = min(ranks.values())
                found[field] = tuple(column for column, rank in ranks.items() if rank == best)
                free = {column: keys for column, keys in free.items() if ranks.get(column) != best}
        return found

    def knows(self, header: str) -> bool:
        return bool(self.match([header]))

    def missing(self, found: Mapping[str, object]) -> list[str]:
        return [group[0] for group in self.required if not any(field in found for field in group)]
