"""One step from an agent's logs and some prices to a verdict, in a workspace of its own."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from clawock_assets.domain.book.account import Cap
from clawock_assets.domain.book.outcomes import Status
from clawock_assets.domain.book.shadow import BookStatus
from clawock_assets.domain.core.errors import InputError, RefusalError
from clawock_assets.domain.core.time import Clock
from clawock_assets.domain.market.health import suspects_note
from clawock_assets.domain.proposals.log import Standing
from clawock_assets.domain.proposals.records import Author, BookKey
from clawock_assets.report.content import JudgedBooks
from clawock_assets.services import holding, results
from clawock_assets.services.desk import Desk
from clawock_assets.services.import_actions import import_actions
from clawock_assets.services.import_bars import BarOptions, read_bar_files, store_bars
from clawock_assets.services.import_book import import_portfolio
from clawock_assets.services.import_plans import PlanImport, import_plans, listed
from clawock_assets.services.intake import files_in
from clawock_assets.services.log_files import LogFiles, read_logs
from clawock_assets.services.log_plans import LogOptions
from clawock_assets.services.view import DeskView
from clawock_assets.sources.tables.ticker_names import NoTickerError
from clawock_assets.store.template import template_root
from clawock_assets.store.workspace import DemoMarker

SAMPLE = template_root() / "docs" / "sample"
SYNTHETIC_MARKER = "SYNTHETIC.md"
"""Beside price files, it says that they are invented."""
_IDLE_SESSIONS = 20


@dataclass(frozen=True, slots=True)
class GradeRequest:
    logs: Sequence[Path]
    bars: Sequence[Path]
    log_options: LogOptions
    bar_options: BarOptions
    portfolio: Path | None = None
    keep: Path | None = None
    settings: Path | None = None
    """A workspace whose config/ to copy."""


@dataclass(frozen=True, slots=True)
class Grade:
    view: DeskView
    imported: PlanImport
    methods: tuple[JudgedBooks, ...]
    overall: JudgedBooks
    notes: tuple[str, ...]


def grade(request: GradeRequest, clock: Clock, progress: Callable[[list[Path]], Iterable[Path]] = iter) -> Grade:
    other_files = [*request.bars, *filter(None, [request.portfolio])]
    files = read_logs(request.logs, request.log_options.reading, progress, other_files)
    files = _through(files, request.bar_options.through)
    with _new_folder(request.keep) as root:
        notes = list(_copy_settings(request.settings, root))
        desk = Desk.create(root, clock)
        notes += _import_prices(desk, request, {e.ticker for log in files.logs for e in log.entries if e.ticker})
        if request.portfolio:
            first = min((entry.day for log in files.logs for entry in log.entries if entry.day), default=None)
            notes += import_portfolio(desk, request.portfolio, first, request.log_options.reading).warnings
        imported = import_plans(desk, files, request.log_options)
        view = DeskView(desk)
        ends = _common_ends(view)
        methods = tuple(_graded(view, author, ends) for author in results.authors(view).values())
        overall = methods[0] if len(methods) == 1 else _graded(view, None, ends)
        # Only a suspect within the book's own span matters here, and the cautions name those.
        suspects = _suspect_notes(view, list(view.data.prices), date.min)
        notes = [note for note in notes if note not in suspects]
        return Grade(view, imported, methods, overall, (*imported.notes, *notes, *_cautions(view, methods, ends)))


@contextmanager
def _new_folder(keep: Path | None) -> Iterator[Path]:
    """Left as it was found if grading fails."""
    existed = keep is not None and keep.exists()
    if keep and existed and (not keep.is_dir() or any(keep.iterdir())):
        raise InputError(f"--keep {keep} is in use. Name a new or empty folder; `clawock import plans` adds to one.")
    root = keep or Path(tempfile.mkdtemp(prefix="clawock-grade-"))
    try:
        yield root
    except BaseException:
        shutil.rmtree(root, ignore_errors=True)
        if existed:
            root.mkdir(exist_ok=True)
        raise


def _copy_settings(workspace: Path | None, root: Path) -> Iterator[str]:
    if workspace and (workspace / "config").is_dir():
        shutil.copytree(workspace / "config", root / "config")
    elif workspace:
        yield f"{workspace} has no config/, so the default settings were used."


def _import_prices(desk: Desk, request: GradeRequest, logged: set[str]) -> Iterator[str]:
    options = request.bar_options
    try:
        files = read_bar_files(desk, request.bars, options)
    except NoTickerError:
        paths = files_in(request.bars)
        if len(logged) != 1 or len(paths) != 1:
            raise
        options = replace(options, ticker=min(logged))
        files = read_bar_files(desk, paths, options)
        yield f"{paths[0].name} names no ticker, and is taken to be of {options.ticker}, the only one logged."
    stored = store_bars(desk, files.read, options)
    for one in stored.refused:
        raise InputError(f"{one.file} disagrees with another file about {one.ticker}. Keep one. {one.refused}")
    for one in stored.tickers:
        yield from (f"{one.ticker}: {note}" for note in one.notes)
        if one.quarantine:
            row = one.quarantine[0]
            yield f"{one.file}: {one.quarantined} row(s) were left out, the first on line {row.line}. {row.detail}"
    for path in files.action_files:
        try:
            yield from import_actions(desk, path).notes
        except RefusalError as error:
            yield f"{path.name} was not used. {error}"
    last = max(filter(None, (one.last_session for one in stored.tickers)), default=None)
    if last and any(((path if path.is_dir() else path.parent) / SYNTHETIC_MARKER).exists() for path in request.bars):
        desk.workspace.mark_as_demo(DemoMarker(synthetic=True, last_session=last))


def _through(files: LogFiles, last: date | None) -> LogFiles:
    def kept(day: date | None) -> bool:
        return last is None or day is None or day <= last

    logs = tuple(replace(log, entries=[entry for entry in log.entries if kept(entry.day)]) for log in files.logs)
    if not any(log.entries for log in logs):
        raise InputError(f"Every entry is dated after --as-of {last}. Give a later day.")
    return replace(files, logs=logs)


def _tickers(view: DeskView) -> list[str]:
    opening = results.opening_of(view, None)
    filed = (logged.call.ticker for logged in view.log.calls if logged.standing is Standing.FILED)
    return sorted({*filed, *(opening.book.holdings if opening else ())})


def _common_ends(view: DeskView) -> dict[str, date]:
    """Files are downloaded on different days. Past the end of any of them, the book could not be marked."""
    ends = results.last_sessions(view)
    for ticker in _tickers(view):
        market, last = view.data.instruments[ticker].market, view.data.prices[ticker].last_session
        if last:
            ends[market] = min(ends[market], last)
    return ends


def _graded(view: DeskView, author: Author | None, ends: dict[str, date]) -> JudgedBooks:
    key: BookKey | None = author.book_key if author else None
    books = results.books_through(view, key, ends)
    return JudgedBooks(author, books, holding.verdicts(view, key, books))


def _suspect_notes(view: DeskView, tickers: Sequence[str], since: date) -> list[str]:
    suspects = {ticker: [day for day in view.data.prices[ticker].suspects if day >= since] for ticker in tickers}
    return [suspects_note(ticker, days) for ticker, days in suspects.items() if days]


def _cautions(view: DeskView, methods: Sequence[JudgedBooks], ends: dict[str, date]) -> Iterator[str]:
    data, books = view.data, [book for method in methods for book in method.books.values()]
    for market, end in ends.items():
        names = [ticker for ticker in _tickers(view) if data.instruments[ticker].market == market]
        if any((data.prices[ticker].last_session or end) > end for ticker in names):
            short = [ticker for ticker in names if data.prices[ticker].last_session == end]
            yield f"The {market} book ends on {end}, with the bars of {listed(short)}."
        last = max((logged.call.plan_date for logged in view.log.calls if logged.call.ticker in names), default=end)
        if (idle := len(data.calendars[market].between(last, end)) - 1) > _IDLE_SESSIONS:
            yield f"The last {market} entry is of {last}, and its book is held for {idle} more sessions. See --as-of."
    for book in books:
        if book.status is BookStatus.MISSING_MARKS:
            yield (
                f"{listed(book.unmarked_tickers)} has no usable close on {len(book.missing_marks)} session(s), from "
                f"{book.missing_marks[0]}. Add the missing bars, or end before then with --as-of."
            )
    yield from _suspect_notes(view, _tickers(view), view.log.first_date() or date.max)
    # A buy is sized at the close before, so a higher open nearly always trims it a little.
    cut = Counter(fill.capped_by for book in books for fill in book.fills if fill.shares * 10 < fill.requested * 9)
    if cut[Cap.CASH]:
        yield f"{cut[Cap.CASH]:,} trade(s) were cut by over a tenth for want of cash. --portfolio sets the cash."
    if cut[Cap.INVENTORY]:
        yield f"{cut[Cap.INVENTORY]:,} sale(s) were cut by over a tenth to the shares held."
    unsettled = (result for result in view.results if result.outcome.status is Status.NOT_EVALUABLE)
    if unfilled := sum(bool(result.call.shares) and not result.outcome.fill for result in unsettled):
        yield f"{unfilled:,} trade(s) did not fill, because their session's bar is missing, flat or suspect."
    if len(methods) > 1:
        yield f"Each of the {len(methods)} methods is judged alone: among many, one can look better by luck."
    yield results.COST_NOTE
