"""Printing. Whatever users and models wrote stays text: no markup, and no control characters."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from clawock_assets.domain.core.digests import plain
from clawock_assets.services.desk import Desk

_Item = TypeVar("_Item")
_PIPE_WIDTH = 170


def harmless(text: object) -> str:
    return "".join(char if char.isprintable() or char == "\u3000" else ascii(char)[1:-1] for char in str(text))


def say(text: str = "") -> None:
    print(harmless(text))


def warn(text: str, label: str = "Warning") -> None:
    print(f"{label}: {harmless(text)}", file=sys.stderr)


def print_json(document: object, **more: object) -> None:
    print(json.dumps(plain(document) | plain(more), indent=2, allow_nan=False))


def label_data(desk: Desk) -> None:
    if demo := desk.workspace.demo():
        say(
            "SYNTHETIC demo: these prices and events are invented."
            if demo.synthetic
            else "Demo: the book and the plans are invented."
        )


def number(value: float | None, decimals: int = 2, signed: bool = False) -> str | None:
    return None if value is None else f"{value:{'+' * signed},.{decimals}f}"


def percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def shortened(text: str | None, length: int) -> str | None:
    return text if text is None or len(text) <= length else text[: length - 3] + "..."


def print_table(title: str | None, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A header that starts with > is a column of numbers. None shows as a dash, never as zero."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for header in headers:
        # Folded rather than cut short: a number with its end missing is another number.
        table.add_column(header.lstrip(">"), justify="right" if header.startswith(">") else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text("-" if cell is None else harmless(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH, highlight=False)
    if title:
        console.print(Text("\n" + harmless(title), style="bold"))
    console.print(table)


def progress(description: str) -> Callable[[list[_Item]], Iterable[_Item]]:
    def track(items: list[_Item]) -> Iterable[_Item]:
        if not sys.stderr.isatty():
            return items
        from rich.console import Console
        from rich.progress import track as bar

        return bar(items, description, console=Console(stderr=True), transient=True)

    return track
