"""A brief as plain sentences and table cells, each with its line and its place in the outline."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.token import Token

from clawock_assets.domain.core.errors import InputError

# Not NFKC: that would turn the Chinese comma between two numbers into a thousands mark.
_PLAIN = str.maketrans(
    "０１２３４５６７８９％．＋－−﹣‑＄￥（）：／～〜’\u3000\t",
    "0123456789%.+----$¥():/~~'  ",
    "\u200b\u200e\u200f\ufeff",
)
_TAG = re.compile(r"</?(?:b|i|u|p|em|br|strong|span|div|font|mark|su[bp]|li|ul|ol|t[dhr]|table|h\d)\b[^<>]{0,200}>")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_DANGLING = r"at|to|of|by|for|and|or|the|than|from|above|below|up|down"
_BREAK = re.compile(
    r"(?<!\bvs)(?<!\bNo)(?<!\bInc)(?<!\bCorp)(?<!approx)(?<!\.[a-zA-Z])(?<!\bJan|\bFeb|\bMar|\bApr|\bJun|\bJul)"
    r"(?<!\bAug|\bSep|\bOct|\bNov|\bDec)(?<!\bSept)[.!?;](?=\s|$)|[。！？；]"
    # A line ends a sentence unless it was merely wrapped.
    rf"|(?P<wrapped>\b(?:{_DANGLING})\n)|\n(?=[A-Z•·【]|0\d{{3}}|[^\n:]{{1,20}}:|\d\d?[.)、] ?\D)"
)
_NUMBERING = re.compile(r"\s*(?:\d\d?[.)](?= |$)|\d\d?、|\(\d\d?\)|\d\d?\.(?=[^\x00-\x7f]))")
_HEADING_NUMBER = re.compile(r"\d\d?(?:\.\d\d?)*[.)、]?(?= [A-Z0一-鿿])")
_DEEPEST = 100


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    line: int
    heading: int = 0
    """The level of the heading that this is, or 0."""
    depth: int = 0
    """How many list items it stands in."""
    opens_block: bool = False
    row: str | None = None
    """For a table's cell, the text of its row's earlier cells."""
    column: str = ""

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)


def passages(text: str) -> Iterator[Passage]:
    """Code blocks are read too: a number is no truer for being fenced."""
    text = re.sub(r"\r\n?", "\n", _COLOUR.sub("", text)).translate(_PLAIN)
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST}).enable("table").disable("reference")
    tokens, lines, depth = parser.parse(text), text.split("\n"), 0
    table: list[Token] = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else 0
        if token.level >= _DEEPEST - 1:  # The parser would drop what lies deeper, unread.
            raise InputError(f"Line {line}: lists or quotes are nested too deeply to read. Flatten them.")
        depth += token.nesting * token.type.startswith("list_item")
        if table or token.type == "table_open":
            table.append(token)
            if token.type == "table_close":
                yield from _cells(table, lines)
                table = []
        elif token.type in ("fence", "code_block"):
            yield from _sentences(Passage(token.content, line + (token.type == "fence"), depth=depth))
        elif token.type == "inline" and before and before.type == "heading_open":
            yield from _heading(Passage(_words(token), line, heading=int(before.tag[1])))
        elif token.type == "inline":
            yield from _sentences(Passage(_words(token), line, depth=depth))


def _words(token: Token) -> str:
    parts = ("\n" if child.type.endswith("break") else child.content for child in token.children or ())
    return _TAG.sub(" ", "".join(parts)).translate(_PLAIN).replace("*", "")


def _heading(heading: Passage) -> Iterator[Passage]:
    if "\n" in heading.text:  # A paragraph with a rule drawn under it.
        return _sentences(replace(heading, heading=0))
    return iter([replace(heading, text=_blanked(_HEADING_NUMBER, heading.text), opens_block=True)])


def _sentences(block: Passage) -> Iterator[Passage]:
    start, line = 0, block.line
    ends = [found.end() for found in _BREAK.finditer(block.text) if not found["wrapped"]]
    for end in (*ends, len(block.text)):
        text = block.text[start:end]
        if text.strip():
            yield replace(block, text=_blanked(_NUMBERING, text), line=line, opens_block=start == 0)
        start, line = end, line + text.count("\n")


def _blanked(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(text)
    return re.sub(r"\S", " ", found[0]) + text[found.end() :] if found else text


def _cells(table: Sequence[Token], lines: Sequence[str]) -> Iterator[Passage]:
    rows: list[tuple[int, list[str]]] = []
    for token in table:
        if token.type == "tr_open" and token.map:
            rows.append((token.map[0], []))
        elif token.type == "inline":
            rows[-1][1].append(_words(token))
    headers = rows[0][1]
    for index, cells in rows:
        # Markdown drops the cells that a row has beyond its header's; a reader of the text still sees them.
        beyond = re.split(r"(?<!\\)\|", lines[index].strip().strip("|"))[len(headers) :]
        for number, cell in enumerate([*cells, *beyond]):
            column = headers[number] if cells is not headers and number < len(headers) else ""
            row = "" if cells is headers else " | ".join(cells[: min(number, 3)])
            yield Passage(cell, index + 1, row=row, column=column)
