"""What `grade` hands back: its report, and its public JSON."""

import textwrap
from pathlib import Path
from typing import Any

from clawock_assets.domain.core.digests import plain
from clawock_assets.domain.evaluation.wording import explain
from clawock_assets.domain.proposals.records import DEFAULT_REPLICATE
from clawock_assets.services.grade import Grade, GradedBook
from clawock_assets.services.holding import verdict_document
from clawock_assets.services.import_plans import EntryCounts, EntryProblem

SYNTHETIC = "SYNTHETIC sample: these prices and logs are invented."
_WIDTH = 100


def book_name(graded: GradedBook) -> str:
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
    desk, imported = graded.view.desk, graded.imported
    parts = [*[SYNTHETIC] * desk.synthetic, counts_line(imported.calls)]
    for method in graded.methods:
        for currency, verdict in method.verdicts.items():
            words = explain(verdict)
            parts += [f"{book_name(method)}, in {currency}. {words.headline}", *words.paragraphs]
    parts += [f"Note: {note}" for note in graded.notes]
    parts += [f"{problem.status.capitalize()}: {problem_line(problem)}" for problem in imported.problems]
    parts += [f"Skipped: {reason}" for reason in imported.skipped]
    printable = ("".join(char if char.isprintable() else " " for char in part) for part in parts)
    path = desk.workspace.root / "report.txt"
    path.write_text("\n\n".join(textwrap.fill(part, _WIDTH) for part in printable) + "\n", encoding="utf-8")
    return path


def grade_document(graded: Grade, report: Path) -> dict[str, Any]:
    def books(one: GradedBook) -> dict[str, Any]:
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
