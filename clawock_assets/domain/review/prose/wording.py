"""What the words around a number say about it: whether it is a claim, of what, and in which direction."""

import re
from dataclasses import dataclass
from enum import StrEnum


def words(english: str, chinese: str = "(?!)") -> str:
    return rf"(?:(?<![a-z])(?:{english})(?![a-z])|{chinese})"


class Direction(StrEnum):
    UP = "up"
    DOWN = "down"
    EITHER = "either"


@dataclass(frozen=True, slots=True)
class Topic:
    """A kind of figure that excuses a number only where the sentence speaks of it."""

    fields: str
    spoken: str
    functions: str | None = None
    """If given, a number that it labels must be one of its figures, or from a receipt that calls one of these."""


LIMIT = Topic(
    "limit|threshold|caps?|stop_pct",
    words("stops?|limits?|caps?|threshold|line|breach\\w*", "止[损損蚀]|[上下]限|[阈閾]值"),
)
TOPICS = (
    Topic("rsi", words("rsi", "相[对對][强強]弱指"), "rsi"),
    Topic("zscore", words("z|z[- ]?scores?|sigmas?", "σ|[标標]准分"), "zscore"),
    Topic("volatility", words("vol|volatil\\w+", "波[动動]|波幅"), "vol|atr"),
    Topic(
        "confidence|probability",
        words("confiden\\w+|conviction|probab\\w+|chance|likel\\w+|odds", "信心|置信|把握|概率|[机機]率"),
        "(?!)",
    ),
    Topic("percentile|rank", words("percentile|rank\\w*", "分位|排名")),
    Topic("breadth", words("breadth|peers|sector|names", "[广廣宽寬]度")),
    Topic("score|reliability|novelty", words("scores?|composite|reliability|novelty", "[得评評]分|可靠|新[颖穎]")),
    Topic("revenue", words("revenues?|sales|top[- ]line|growth", "[营營]收|收入|增[长長速]")),
    Topic(
        "residuals?|relative_strength",
        words(
            r"peers?|sector|relative|residuals?|momentum|excess|(?:out|under)perform\w*|beat\w*|lag\w*|trail\w*|pp",
            "同[业業行]|板[块塊]|相[对對]|[残殘]差|[动動]量|超[额額]|跑[赢贏输輸]",
        ),
    ),
    Topic(
        "return(?!_1_)",
        words(r"returns?|returned|\w*(?:day|session|week|month|quarter|year)(?<!today)s?|[dm]", "[日天周月季年]|收益"),
    ),
    Topic("move", words("since|after|move[sd]?|events?|news|headlines?", "以[来來]|[后後]|消息|事件")),
    Topic("insider", words("insiders?", "[内內]部人|高管")),
    Topic("eps", words("eps|earn\\w+|a share|per share", "每股|盈利")),
    Topic("liquidity", words("liquid\\w*|turnover|volume|traded|trades", "成交|流[动動]")),
    Topic("atr", words("atr|true range", "波幅")),
    Topic("drawdown", words("drawdown|highs?|peak", "回撤|高[点點位]")),
    Topic("distance", words("[se]?ma|means?|averages?", "均[线線值]")),
    Topic("weight", words("weigh\\w+|book|portfolio|allocation|exposure|position", "[仓倉]位|[占佔]|[权權]重")),
    Topic(
        "cash|legs",
        words(
            "cash|book|portfolio|account|total|equity|funds|available|spend|we have|dry powder|buying power",
            "[现現资資]金|[总總账賬]|[组組]合",
        ),
    ),
    LIMIT,
)
# "Closed at" names one figure, so a mean or a trigger of that size must not excuse it.
CLOSE = Topic(
    "^price$|close",
    words("closed(?: (?:up|down|higher|lower))?|(?:last|latest) close", "收[于於报報]|收[盘盤市][价價]?"),
    "^(?:last|lag|highest|lowest)",
)
_CASH = Topic("cash", words("cash(?: balance)?", "[现現]金"), "(?!)")
EARLIER = re.compile(
    words(r"previous\w*|prior|before|earlier|after|having|had|(?:mon|tues|wednes|thurs|fri)day|_+", "[前昨周週]")
)

_FILLER = (
    r"(?:[\s:=~≈(\"']|"
    + words("is|was|are|of|at|by|a|an|about|around|roughly|nearly|almost|some|now|only|just|another|stands|reads")
    + r"|[了为為约約达達是在有幅])*$"
)
_UP_NOUNS = words("gains?|profit|upside|premium", "[涨漲升]幅|浮盈|盈利")
_DOWN_NOUNS = words("loss(?:es)?|drawdown|downside|discount|underwater|outflows?", "[跌降]幅|[亏虧][损損]?|回撤")
_UP = words(
    r"up|rose|rise[sn]?|rising|gain\w*|climb\w*|jump\w*|rall(?:y|ie[sd])|surg\w+|soar\w*|advanc\w+|grew|grown|"
    r"increas\w+|rebound\w*|bounc\w+|added|higher|beat\w*|outperform\w*|outpac\w+|ahead|plus|positive|net buying",
    "[涨漲升▲↑📈]|增[长長加]|反[弹彈]|走高|高[于於出]|跑[赢贏]|[净淨][买買]入",
)
_DOWN = words(
    r"down|fell|fall\w*|drop\w*|declin\w+|lost|los(?:es?|ing)|slid\w*|slip\w*|sank|sunk|sink\w*|shed\w*|slump\w*|"
    r"plung\w+|tumbl\w+|dip\w*|retreat\w*|eased|shr[aui]nk|decreas\w+|lower|lag\w*|trail\w*|underperform\w*|behind|"
    r"weaken\w*|soften\w*|off|minus|negative|pull(?:ed )?back|gave (?:up|back)|crash\w*|(?:net|"
    r"insiders?) (?:selling|sales|sold)",
    "[跌挫▼↓📉]|下[降滑]|回[落调調]|走低|低[于於]|跑[输輸]|[减減]少|[净淨][卖賣]出",
)
_EITHER = words("mov(?:e[sd]?|ing)|swings?|swung|away|within|gap|distance", "[变變][动動]|距[离離]?")
_NEUTRAL = "|".join(
    (
        words(
            r"stop[- ]loss|gain[/ _](?:loss|pct)|returns?|returned|changes?|growth|momentum|strength|trim\w*|cut\w*|"
            r"sell|buy|add|size|tranches?|weight|breadth|up to",
            "[涨漲]跌幅?|盈[亏虧]|止[损損]|收益|回[报報]|[减減加][仓倉持]|[仓倉]位|[占佔]",
        ),
        *(topic.spoken for topic in TOPICS if topic.functions),
    )
)
_SIGNAL = re.compile(
    rf"(?P<none>{_NEUTRAL})|(?P<down_noun>{_DOWN_NOUNS})|(?P<up_noun>{_UP_NOUNS})"
    rf"|(?P<down>{_DOWN})|(?P<up>{_UP})|(?P<either>{_EITHER})"
)
_SIGNAL_AFTER = re.compile(
    r"\s?(?:(?:daily|weekly|monthly|one-day|unreali[sz]ed|annuali[sz]ed) |的)?(?:"
    r"(?P<up>(?:higher|above|over cost|gain|rise|rally|jump|increase|advance|profit|upside|premium|ahead)\b|"
    r"[涨漲升]幅)|(?P<down>(?:lower|below|under|underwater|off|loss|drop|fall|decline|slide|dip|pullback|drawdown|"
    r"downside|discount|behind|weaker|in the red)\b|[跌降]幅|回撤|[亏虧])|(?P<either>(?:move|swing|"
    r"away|gap|from its)\b)|"
    r"(?P<none>(?:of|(?:hard[- ])?stop|cap|limit|confiden\w+|vol\w*|probability|chance|"
    r"weight|position|tranche|return)\b))"
)
_LEVEL = re.compile(
    words("to|at|from|near|above|below|under|over|through|towards?|between", "[至到于於报報破穿从從由]")
    + r"\s*(?:about |around |[约約~])?$"
)
_ORDER = re.compile(words("add|adding|buy|trim|trimming|cut|sell") + r"[\s§]*" + _FILLER)
_ADJACENT = re.compile(_FILLER)

_COUNTED = (
    r"(?:shares?|sh|shs|lots?|sessions?|days?|weeks?|months?|quarters?|years?|hours?|minutes?|bars?|periods?|names?|"
    r"tickers?|stocks|holdings?|positions?|tranches?|times|units?|contracts?|events?|trades?|orders?|decisions?)"
)
_COUNT_AFTER = re.compile(
    rf"(?:(?:[-/]|-?,? (?:and|or|to)|-?,) ?\d{{1,3}}){{0,5}}(?:[\s-]?(?:(?:trading|more|board|"
    rf"straight|consecutive|§+)\s)?"
    rf"{_COUNTED}\b|\s?(?:x|×|σ|sigmas?|atrs?|standard deviations?)(?![a-z])(?! (?:is|of|at)\b)|"
    r"\s?(?:股(?![价價])|手|[个個]|日(?![元内內])|天|周|週|月|年|[号號]|只|隻|次|笔|筆|倍|批|条|條|项|項|家|季|名|小[时時]|分[钟鐘]|"
    r"交易日))"
)
_SUFFIXED = re.compile(r"[a-z_]|-[a-z]{1,3}\b")
_NOT_NOUNS = (
    r"(?!(?:[aiw]+s|has|its|this|thus|plus|less|versus|across|and|but|or|[aio][nt]|for|with|when|while|after|before|"
    r"if|points|levels?|area|zone|mark|lines?|support|resistance|stops?|targets?|trigger|highs?|lows?|holds)\b)"
)
_PLURAL = re.compile(rf" (?:{_NOT_NOUNS}[a-z-]+ )?{_NOT_NOUNS}[a-z]{{2,}}s\b| of (?:the|our|\d|§)| §")
_COUNT_BEFORE = re.compile(
    words(
        rf"{_COUNTED}|qty|quantity|size|count|volume|hold|holding|owns?|sell|sold|buy|bought|trim|cut|add|top|"
        r"rank(?:ed)?|step|item|section|rule|note|table|figure|page|part|phase|tier|rung|no|number|id|version|window|"
        r"replicate|index_of|#",
        "第|股[数數]|[数數]量|持股|持有|成交量|序[号號]|[买買]入|[卖賣]出",
    )
    + r"[\s:=.\"']*(?:(?:of|is|was|all|held|another) )?(?:(?:the|our) )?$"
)
_OTHER_RATIO = re.compile(
    words("p/?e|p/b|beta|correlation|ratio|adx|macd|sharpe|hurst|volume", "市盈率|成交量") + _FILLER
)
_PRICED = re.compile(
    words(
        r"at|@|above|below|under|near|clos\w+|price[ds]?|stop|target|trigger|entry|cost|basis|support|resistance|high|"
        r"low|level|invalidation|cash|worth|value|mean|average|[se]?ma\d*|atr|(?:[a-z]+ed|rose|fell|up|down) to",
        "[价價于於报報破穿至]|止[损損]|成本|收[盘盤]?|目[标標]|支[撑撐]|阻力|[现現]金|均[线線]",
    )
    + _FILLER
)
_LABELS = {topic: re.compile(rf"{topic.spoken}(?:\d+|_\d+|\s?\(_+\))?{_FILLER}") for topic in (CLOSE, _CASH, *TOPICS)}
_BOUND = re.compile(words("above|below|under|over|than", "[高低大小][于於]|超[过過]|[<>≤≥]") + r"\s*(?:the )?$")
_CONTINUES = re.compile(r"(?:[\s,(/§~–-]|to|from|vs\.?|versus|against|up|down|[、至到]|[升降])+")
_SPAN = r"(?<![\d.])(\d{1,3})[- ]?(?:trading )?(?:days?|sessions?|d|[个個]?交易日|[日天])"
_WINDOW_BEFORE = re.compile(
    rf"(?:{_SPAN}(?: ?(?:simple|moving|return|gain|loss|change|mean|average|s?ma|均[线線]|累[计計]|[上下]?[涨漲跌]))*"
    rf"|(?<![a-z])(?:s?ma|return)_?(\d{{1,3}})(?:_pct)?){_FILLER}"
)
_WINDOW_AFTER = re.compile(rf" (?:(?:over|in) (?:the )?(?:last |past )?{_SPAN}\b|today|yesterday|on the day)")
_OSCILLATOR = re.compile(f"{TOPICS[0].spoken}|{TOPICS[1].spoken}")


def is_count(before: str, after: str, whole: bool) -> bool:
    """For a number without a unit: is it a count, a window, a multiple or a ratio, and so no price?"""
    priced = is_priced(before)
    counted = _COUNT_AFTER.match(after)
    # "At 120.5, 3 days ago" and "RSI 55 and 20-day vol" only look like lists of windows.
    if counted and not (re.search(r"\d", counted[0]) and (priced or not whole or label_of(before))):
        return True
    if _OTHER_RATIO.search(before):
        return True
    return whole and bool(
        _SUFFIXED.match(after) or (not priced and (_COUNT_BEFORE.search(before) or _PLURAL.match(after)))
    )


def is_threshold(before: str) -> bool:
    """As in "RSI is below 70", which quotes a convention and no measurement."""
    last = max((found.end() for found in _OSCILLATOR.finditer(before)), default=None)
    return last is not None and bool(_BOUND.search(before)) and not re.search(r"price|clos|stock|[价價]", before[last:])


def continues(between: str) -> bool:
    """Whether the words between two numbers leave them under one label: "RSI eased from 51 to 49"."""
    return _CONTINUES.fullmatch(between) is not None


def window_of(before: str, after: str) -> int | None:
    """The number of sessions that the words beside a number give it: "its 50-day mean of", "over 20 sessions"."""
    if found := _WINDOW_BEFORE.search(before[-48:]):
        return int(found[1] or found[2])
    return int(found[1] or 1) if (found := _WINDOW_AFTER.match(after)) else None


def is_priced(before: str) -> bool:
    return _PRICED.search(before) is not None


def label_of(before: str) -> Topic | None:
    """The topic that stands directly before a number."""
    return next((topic for topic, label in _LABELS.items() if label.search(before[-48:])), None)


def direction_of(before: str, after: str, *, carries: bool) -> Direction | None:
    """With `carries`, a word holds until the next one does: "fell 3% on the day and 5% on the month"."""
    level = _LEVEL.search(before[-24:]) is not None and not re.search(
        r"[高低][于於]\s*$" if carries else "(?!)", before
    )
    if _ORDER.search(before[-32:]):
        return None  # In "trim 25% above 120", it is the trigger that is above.
    following = _SIGNAL_AFTER.match(after)
    if following and (carries or not (level or is_priced(before))) and following.lastgroup != "either":
        return _direction(following)
    last = next(reversed(list(_SIGNAL.finditer(before))), None)
    apart = following and last and "," in before[last.end() :]
    if last is None or apart or not (carries or _ADJACENT.match(before, last.end())):
        return Direction.EITHER if following and carries else None
    # What something fell to is a level, but what a loss widened to is still a loss.
    return None if level and "noun" not in (last.lastgroup or "") else _direction(last)


def _direction(signal: re.Match[str]) -> Direction | None:
    name = (signal.lastgroup or "").removesuffix("_noun")
    return None if name == "none" else Direction(name)
