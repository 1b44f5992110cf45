"""What `grade` hands back: its report, and its public JSON."""

from pathlib import Path
from typing import Any

from clawock_assets.domain.core.digests import plain
from clawock_assets.domain.proposals.records import DEFAULT_REPLICATE
from clawock_assets.report.content import JudgedBooks
from clawock_assets.services.grade import Grade
from clawock_assets.services.holding import verdict_document
from clawock_assets.services.import_plans import EntryCounts, EntryProblem
from clawock_assets.services.report import write_judged_report

SYNTHETIC = "SYNTHETIC sample: these prices and logs are invented."


def book_name(graded: JudgedBooks) -> str:
    author = graded.author
    if author is None:
        return "All calls together"
    return (author.method or "").rpartition(": ")[0] + f" #{author.replicate}" * (author.replicate != DEFAULT_REPLICATE)


def counts_line(counts: EntryCounts) -> str:
    line = f"{counts.total:,} entries: {counts.filed:,} filed, {counts.failed:,} failed, {counts.refused:,} refused."
    return line + " A failed entry trades nothing, and is not counted as a hold." * bool(counts.failed)


def problem_line(problem: EntryProblem) -> str:
    about = " ".join(map(str, filter(None, (problem.date, problem.ticker))))
    return f"{about} ({problem.source}): {problem.message}".lstrip()


def write_report(graded: Grade) -> Path:
    """Writes the report into the grade's workspace, and returns its path."""
    notes = [*graded.notes, *(f"Skipped: {reason}" for reason in graded.imported.skipped)]
    return write_judged_report(graded.view, graded.overall, graded.methods, notes).path


def grade_document(graded: Grade, report: Path) -> dict[str, Any]:
    def books(one: JudgedBooks) -> dict[str, Any]:
        return {currency: verdict_document(verdict) for currency, verdict in one.verdicts.items()}

    return {
        "calls": graded.imported.calls,
        "books": books(graded.overall),
        "methods": [plain(method.author) | {"books": books(method)} for method in graded.methods],
        "report": str(report),
        "workspace": str(graded.view.desk.workspace.root),
        "synthetic": graded.view.desk.synthetic,
        "notes": graded.notes,
        "problems": graded.imported.problems,
        "skipped": graded.imported.skipped,
    }
