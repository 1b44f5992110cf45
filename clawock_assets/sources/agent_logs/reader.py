"""From a file to its entries. The kind of log is told from the content, and from the name only if it is damaged."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from clawock_assets.domain.core.errors import InputError
from clawock_assets.domain.proposals.entries import LogEntry
from clawock_assets.sources.agent_logs import hedge_fund, tradingagents
from clawock_assets.sources.agent_logs.fields import entry_of
from clawock_assets.sources.agent_logs.table import LOG_LAYOUT, read_rows
from clawock_assets.sources.tables import TABLE_SUFFIXES, ReadOptions, SourceFile, decode_text, read_table
from clawock_assets.sources.tables.encodings import without_wrapping
from clawock_assets.sources.tables.json_text import is_json, parse_json
from clawock_assets.sources.tables.reader import unpacked

LOG_SUFFIXES = TABLE_SUFFIXES | {".md"}
_SESSION_FILE = re.compile(r"(\d{4}-\d\d-\d\d)\.json")


class NotALogError(InputError):
    """In a folder, such a file is passed over."""


@dataclass(frozen=True, slots=True)
class AgentLog:
    file: SourceFile
    entries: list[LogEntry]
    secondary: bool = False
    """A summary of runs that may have logs of their own, which then count instead."""


def read_log(file: SourceFile, options: ReadOptions, folder: str | None = None) -> AgentLog:
    """`folder` is the ticker's folder that a TradingAgents state file lies under."""
    text, document, damage = _parsed(file, options)
    state_file = tradingagents.STATE_FILE.fullmatch(file.name)
    if state_file or tradingagents.holds_states(document):
        day = state_file[1] if state_file else None
        if damage:
            return AgentLog(file, [tradingagents.unreadable_state(damage, day, folder)])
        return AgentLog(file, tradingagents.read_states(document, day, folder))
    if records := hedge_fund.records_in(document):
        return AgentLog(file, hedge_fund.read_records(records))
    if damage and (session_file := _SESSION_FILE.fullmatch(file.name)):
        return AgentLog(file, [entry_of(hedge_fund.AGENT, "", session_file[1], None, damage)])
    remembered = tradingagents.read_memory(text) if document is None else []
    if any(entry.day for entry in remembered):
        return AgentLog(file, remembered, secondary=True)
    try:
        table = read_table(file, LOG_LAYOUT, options)
    except InputError as error:
        raise NotALogError(str(error)) from None
    return AgentLog(file, read_rows(table))


def _parsed(file: SourceFile, options: ReadOptions) -> tuple[str, Any, str | None]:
    """The text, its JSON, and why it has none."""
    text, damage = "", "It is empty, or not JSON."
    with suppress(InputError):
        text = without_wrapping(decode_text(unpacked(file), options.encoding))
    if is_json(text):
        try:
            return text, parse_json(file.name, text), None
        except InputError:
            damage = "It is not valid JSON: it may have been cut short."
    return text, None, damage
