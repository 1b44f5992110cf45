"""A plan's bytes, as they came, with what they parse to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from clawock_assets.domain.core.errors import InputError
from clawock_assets.domain.proposals.parsing import (
    MAX_PLAN_BYTES,
    FailedPlan,
    ParsedPlan,
    failed_plan,
    parse_plan,
)
from clawock_assets.services.intake import SourceFile, files_in, read_file
from clawock_assets.sources.tables import decode_text

PLAN_SUFFIXES = frozenset({".json", ".txt", ".md"})


@dataclass(frozen=True, slots=True)
class Submission:
    name: str
    content: bytes
    parsed: ParsedPlan | FailedPlan
    received_at: datetime | None = None
    """When the inbox took it. Any other plan is received as it is filed."""

    @property
    def order(self) -> date:
        """Plans filed together are taken in date order."""
        return self.parsed.plan.date if isinstance(self.parsed, ParsedPlan) else self.parsed.day or date.min


def submission(name: str, content: bytes, received_at: datetime | None = None) -> Submission:
    """Whatever the bytes are, they give a plan or a failure."""
    try:
        if len(content) > MAX_PLAN_BYTES:
            raise InputError(f"The plan is over the limit of {MAX_PLAN_BYTES:,} bytes. Shorten it.")
        parsed = parse_plan(decode_text(SourceFile(name, content)))
    except InputError as error:
        # A writer can be caught between the bytes of one character.
        whole = parse_plan(content[:MAX_PLAN_BYTES].decode(errors="ignore"))
        unfinished = len(content) <= MAX_PLAN_BYTES and isinstance(whole, FailedPlan) and whole.unfinished
        message = str(error) if len(content) > MAX_PLAN_BYTES else "The text is not UTF-8. Save it as UTF-8."
        parsed = failed_plan(content, message, unfinished=unfinished)
    return Submission(name, content, parsed, received_at)


def read_plans(paths: Sequence[Path], encoding: str | None = None) -> list[Submission]:
    """A file that cannot be read as text stops everything, before any plan is filed."""
    files = [read_file(path, MAX_PLAN_BYTES) for path in files_in(paths, PLAN_SUFFIXES)]
    return [Submission(file.name, file.content, parse_plan(decode_text(file, encoding))) for file in files]
