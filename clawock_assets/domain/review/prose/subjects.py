"""Which instrument a number is about."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from clawock_assets.domain.market.tickers import ticker_id
from clawock_assets.domain.review.prose.passages import Passage

Subject = frozenset[str]
NOBODY: Subject = frozenset()

_INDEXES = {
    r"S&P ?500|S&P|[标標]普 ?(?:500)?": ("SPX", "GSPC", "SPY"),
    r"Nasdaq[ -]?100|[纳納](?:斯[达達]克|指) ?100": ("NDX", "QQQ"),
    r"Hang Seng Tech|[恒恆]生科技|[恒恆]科": ("HSTECH",),
    r"Hang Seng|[恒恆]生指[数數]|[恒恆]指": ("HSI",),
    r"Russell ?2000": ("RUT", "IWM"),
    r"Nikkei ?225": ("N225",),
    r"FTSE ?100": ("FTSE",),
    r"CSI ?300|[沪滬]深 ?300": ("CSI300",),
}
_SYMBOL = re.compile(
    r"(?<![A-Za-z0-9$.,])(?:(?P<code>(?:HK[.:]|HKEX:)\d{1,5}|\d{1,5}\.(?:HK|hk)|\d{6}\.S[HSZ]|0\d{3,4})"
    r"|(?P<number>\d{3,5})|(?P<cash>\$)?(?P<word>[A-Za-z][A-Za-z0-9]{0,9}(?:[.-][A-Z]{1,2})?))"
    r"(?![A-Za-z0-9%$]|[.,]\d)"
)
_NOT_TICKERS = re.compile(
    r"A|I|[SE]?MA\d*|RSI\d*|ATR\d*|ADX|MACD|VWAP|EPS|PE|ETF|NAV|USD|HKD|CNY|RMB|EUR|US|HK|UTC|ET|YTD|MTD|PNL|AI|IT|"
    r"CEO|CFO|SEC|IPO|BUY|SELL|HOLD|CUT|TRIM|ADD|WATCH|STOP|CASH|RISK|PLAN|NOTES?|TOTAL|BOOK|PRICE|CLOSE|LAST|HIGH|"
    r"LOW|OPEN|COST|ENTRY|VALUE|GAIN|LOSS|SL|TP|UP|DOWN|NOT|AND|THE|ON|ALL|NOW|[KMBTZ]"
)
_ACTS = re.compile(
    r"(?:'s)? ?(?:(?:clos|trad|end|finish|gain|dropp|jump|slipp|climb)(?:ed|es)\b|(?:is|was|at|rose|fell|lost)\b|"
    r":? ?[+-]?(?:HK|US)?\$?\d+(?:\.\d|%|\b(?![- ]?[a-z]))|收|[上下]?[涨漲跌]|[现現]价|[报報])"
)
_LEGAL_FORM = re.compile(r"(?:,? (?:Inc|Corp(?:oration)?|Ltd|Limited|Holdings?|Group|Co|plc)\.?|控股|集[团團])+$")
_COMPARED = re.compile(
    r"(?:\b(?:vs\.?|versus|against|than|unlike|like|beat\w*|(?:out|under)perform\w*|outpac\w+|lag\w*|trail\w*|led|"
    r"track\w*|ahead of|behind|relative to|compared (?:to|with))(?: the)?|"
    r"跑[赢贏输輸]|相[对對比]|[较較]|[强強弱][于於])\s*$",
    re.I,
)
_OWN_NUMBER = re.compile(r"(?:'s(?: [a-z]+){0,2}|,? which [a-z ]{1,20}| at| up| down|的)?[\s(:]*")
_BELONGS_TO = re.compile(r"\s+(?:for|in|on)\s+(?:the )?|\s*的\s*")
_OTHER_CLAUSE = re.compile(r"\b(?:its?|while|whereas|and|but|as|though)\b|[其该該而但]", re.I)
_LISTED = re.compile(r"\s*(?:,|,? and|&|/|、|和|与|與|及)\s*")


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    tickers: Subject
    compared: bool = False
    """Named only as a yardstick, as SPY is in "NVDA beat SPY by 3 pp"."""


class Names:
    """Finds instruments by ticker or by name. One that the ledger lacks is found too: nothing excuses its numbers."""

    def __init__(self, names: Mapping[str, str | None]) -> None:
        self._known = frozenset(names)
        self._by_name: dict[str, Subject] = {}
        for ticker, name in names.items():
            for spelling in {name, _LEGAL_FORM.sub("", name)} if name else ():
                if len(spelling) > 1 and spelling != ticker:
                    self._by_name[spelling.lower()] = self._by_name.get(spelling.lower(), NOBODY) | {ticker}
        spellings = [*map(re.escape, sorted(self._by_name, key=len, reverse=True)), *_INDEXES]
        self._named = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(spellings)})(?![A-Za-z])", re.I)

    def mentions(self, text: str) -> list[Mention]:
        named = (found for found in self._named.finditer(text) if not found[0].islower())
        found = [Mention(*name.span(), self._tickers_named(name[0])) for name in named]
        found += [Mention(*s.span(), frozenset([t])) for s in _SYMBOL.finditer(text) if (t := self._ticker(s, text))]
        mentions: list[Mention] = []
        for one in sorted(found, key=lambda mention: (mention.start, -mention.end)):
            last = mentions[-1] if mentions else None
            if last and (one.start < last.end or text[last.end : one.start].strip() == "("):  # Tencent (00700)
                mentions[-1] = replace(last, end=max(last.end, one.end), tickers=last.tickers | one.tickers)
            else:
                compared = _COMPARED.search(text, max(0, one.start - 24), one.start)
                mentions.append(replace(one, compared=compared is not None))
        return mentions

    def subject_of(self, text: str) -> Subject:
        return subject_among(self.mentions(text))

    def _tickers_named(self, name: str) -> Subject:
        indexes = (tickers for spelling, tickers in _INDEXES.items() if re.fullmatch(spelling, name, re.I))
        return self._by_name.get(name.lower(), NOBODY) | frozenset(next(indexes, ()))

    def _ticker(self, symbol: re.Match[str], text: str) -> str | None:
        ticker, before = ticker_id(symbol["word"] or symbol[0]), text[max(0, symbol.start() - 8) : symbol.start()]
        opens = not before.strip() or before.endswith("(")
        if symbol["code"] or symbol["cash"]:
            return ticker
        if symbol["number"]:
            # Without its zeros, a Hong Kong code could as well be a price.
            placed = len(symbol[0]) > 3 and opens
            return ticker if ticker in self._known and (placed or symbol[0] == ticker) else None
        acts, common = _ACTS.match(text, symbol.end()), _NOT_TICKERS.fullmatch(ticker)
        alone = text.strip(" :\n") == symbol[0]
        if ticker in self._known:
            plainly = symbol[0].isupper() and not common
            opens = opens or (not common and len(ticker) > 2)
            return ticker if plainly or (opens and ticker not in ("A", "I") and (acts or alone)) else None
        return ticker if re.fullmatch("[A-Z]{2,5}", symbol[0]) and not common and (acts or alone) else None


def subject_among(mentions: Sequence[Mention]) -> Subject:
    return NOBODY.union(*(mention.tickers for mention in mentions if not mention.compared))


class Outline:
    """Follows a brief from top to bottom, and knows whom a passage that names nobody is about."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._sections: dict[int, Subject] = {}
        self._blocks: dict[int, Subject] = {}
        self._latest = NOBODY

    def enter(self, passage: Passage, mentions: Sequence[Mention]) -> Subject:
        """The subject that the passage inherits."""
        own = subject_among(mentions)
        if passage.heading:
            self._sections = {level: who for level, who in self._sections.items() if level < passage.heading}
            self._sections[passage.heading], self._blocks, self._latest = own, {}, NOBODY
        section = _innermost(self._sections)
        if passage.row is not None:
            of_row = (self._names.subject_of(cell) for cell in passage.row.split(" | "))
            return self._names.subject_of(passage.column) or next(filter(None, of_row), section or self._latest)
        if passage.opens_block:
            self._blocks = {depth: who for depth, who in self._blocks.items() if depth < passage.depth}
            self._latest = _innermost(self._blocks) or section or self._latest
            self._blocks[passage.depth] = NOBODY
        inherited = self._latest or section
        if own:
            # After an aside about another name, "the stop" may be either's.
            self._latest = own | section if len(section) == 1 else own
            self._blocks[passage.depth] = self._blocks.get(passage.depth) or own
        return inherited


def _innermost(levels: Mapping[int, Subject]) -> Subject:
    return next((levels[level] for level in sorted(levels, reverse=True) if levels[level]), NOBODY)


def owners(text: str, spans: Sequence[tuple[int, int]], mentions: Sequence[Mention], other: Subject) -> list[Subject]:
    """Whose each number of one sentence is. `other` is the subject that the sentence inherits."""
    groups: list[list[Mention]] = []
    for mention in (mention for mention in mentions if not mention.compared):
        if groups and _LISTED.fullmatch(text, groups[-1][-1].end, mention.start):
            groups[-1].append(mention)
        else:
            groups.append([mention])
    starts, group_starts = [mention.start for mention in mentions], [group[0].start for group in groups]
    places = [bisect_right(group_starts, start) - 1 for start, _ in spans]
    result = []
    for number, ((start, end), place) in enumerate(zip(spans, places, strict=True)):
        at = bisect_right(starts, start)
        if at < len(mentions) and _BELONGS_TO.fullmatch(text, end, mentions[at].start):
            result.append(mentions[at].tickers)
        elif at and mentions[at - 1].compared and _owns_next(text, mentions[at - 1], start):
            result.append(mentions[at - 1].tickers)
        elif place < 0:
            # "At 120, NVDA is dear" is about NVDA; "It closed at 120 while SPY fell" is not about SPY.
            leads_in = groups and not (other and _OTHER_CLAUSE.search(text, 0, groups[0][0].start))
            result.append(subject_among(groups[0]) if leads_in else other)
        elif len(groups[place]) > 1 and places.count(place) == len(groups[place]):
            result.append(groups[place][number - places.index(place)].tickers)  # "respectively"
        else:
            result.append(subject_among(groups[place]))
    return result


def _owns_next(text: str, yardstick: Mention, start: int) -> bool:
    """In 跑赢恒指3% the number follows the yardstick directly, and is the margin."""
    margin = yardstick.end == start or (not text[yardstick.start - 1].isascii() and "的" not in text[start - 2 : start])
    return not margin and _OWN_NUMBER.fullmatch(text, yardstick.end, start) is not None
