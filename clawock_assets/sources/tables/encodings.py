"""Bytes to text. Nothing here guesses: a wrong encoding still decodes, into the wrong words."""

import codecs
import re

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.sources.tables.source import SourceFile

LEGACY_ENCODINGS = ("gb18030", "cp950", "cp1252")
"""GBK, Big5 and Windows-1252, the first two by their supersets."""

# UTF-32's mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WRAPPING = re.compile(r"\A(?:\s*(?:```\w*|//[^\r\n]*)(?=[\r\n])){1,20}")


def without_wrapping(text: str) -> str:
    """Pasted text, less its code fence and opening comments. Lines keep their numbers."""
    wrapping = _WRAPPING.match(text)
    if wrapping is None:
        return text
    return "\n" * wrapping[0].count("\n") + text[wrapping.end() :].rstrip().removesuffix("```")


def marked_encoding(content: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS if content.startswith(mark)), None)


def decode_text(file: SourceFile, encoding: str | None = None) -> str:
    """By the byte-order mark, else in the given encoding, else as strict UTF-8."""
    chosen = marked_encoding(file.content) or encoding or "utf-8"
    try:
        text = file.content.decode(chosen)
    except UnicodeDecodeError as error:
        line = file.content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file.name}, line {line}: the text is not {chosen.upper()}. "
            "Save it as UTF-8, or name its encoding with --encoding, such as gbk, big5 or cp1252."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"{file.name}: --encoding {quoted(chosen)} is not a text encoding. Try gbk, big5 or cp1252."
        ) from None
    # Some exporters pad the end of a file, or close it with the DOS end-of-file mark.
    text = text.lstrip("\ufeff").rstrip("\0\x1a")
    if "\0" in text:
        raise InputError(
            f"{file.name}: it is not text, or is UTF-16 without a byte-order mark. "
            "Save it as UTF-8, or pass --encoding utf-16-le."
        )
    return text
