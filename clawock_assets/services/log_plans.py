"""Makes plans of a log's entries: one for each method, date and ticker, reviewed but not yet sized."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from clawock_assets.domain.book.sleeves import SIZING_RULE
from clawock_assets.domain.core.digests import make_id, sha256
from clawock_assets.domain.core.findings import Channel, Finding
from clawock_assets.domain.core.rates import Rate, converted
from clawock_assets.domain.facts.real_book import BookKind
from clawock_assets.domain.proposals.entries import Intent, LogEntry
from clawock_assets.domain.proposals.methods import method_version
from clawock_assets.domain.proposals.parsing import MALFORMED
from clawock_assets.domain.proposals.records import DEFAULT_REPLICATE, Author, PlanStatus, Proposal
from clawock_assets.domain.review.logged import review_entry
from clawock_assets.services.intake import ReadOptions, SourceFile
from clawock_assets.services.view import DeskView
from clawock_assets.sources.agent_logs import AgentLog
from clawock_assets.sources.known_times import end_of_day, instant_of
from clawock_assets.sources.tables.dates import local_day


@dataclass(frozen=True, slots=True)
class LogOptions:
    method: str | None = None
    model: str | None = None
    """For entries that name none."""
    training_cutoff: date | None = None
    replicate: str | None = None
    rates: tuple[Rate, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)


@dataclass(frozen=True, slots=True)
class LogPlan:
    file: SourceFile
    proposal: Proposal
    ticker: str | None
    intents: tuple[Intent, ...] = ()
    """One for each call, with any amount in the ticker's currency."""
    implied: bool = False
    """The log did not name the ticker: it gave the whole book's weights without it."""


@dataclass(frozen=True, slots=True)
class WholeBook:
    """On this day, the method wanted none of any name that it did not mention."""

    file: SourceFile
    author: Author
    entry: LogEntry


class Planner:
    def __init__(self, view: DeskView, logs: Sequence[AgentLog], options: LogOptions) -> None:
        self._view, self._options = view, options
        self._converting = {e.agent for log in logs for e in log.entries if e.intent and e.intent.currency}
        self._digests = {log.file: sha256(log.file.content) for log in logs}
        self._authors: dict[tuple[str, str | None, str | None], Author] = {}
        self._models = view.desk.config.desk.models
        if options.training_cutoff:
            stated = {e.model or options.model or "": options.training_cutoff for log in logs for e in log.entries}
            self._models = replace(self._models, training_cutoffs=stated)
        self.whole_books: list[WholeBook] = []
        self.plans = list({plan.proposal.plan_id: plan for log in logs[::-1] for plan in self._plans(log)}.values())
        rank = {log.file: place for place, log in reversed(list(enumerate(logs)))}
        self.plans.sort(key=lambda plan: (plan.proposal.date or date.min, rank[plan.file]))

    def implied(self, whole: WholeBook, ticker: str) -> LogPlan:
        return replace(self._plan(whole.file, whole.author, [replace(whole.entry, ticker=ticker)]), implied=True)

    def _plans(self, log: AgentLog) -> Iterator[LogPlan]:
        groups: defaultdict[tuple[Author, date | None, str | None], list[LogEntry]] = defaultdict(list)
        repeats = Counter[object]()
        for entry in map(self._dated, log.entries):
            author = self._author(entry)
            if entry.failure:
                # A failure that cannot be placed is known only by its file.
                placed = (entry.day, entry.ticker) if entry.day and entry.ticker else (entry.day, log.file.name)
                repeats[identity := (author.book_key, placed, entry.failure)] += 1
                yield self._failure(log.file, author, entry, make_id("pln", (identity, repeats[identity])))
            elif entry.ticker:
                groups[author, entry.day, entry.ticker].append(entry)
            elif entry.day:
                self.whole_books.append(WholeBook(log.file, author, entry))
        for (author, _, _), entries in groups.items():
            yield self._plan(log.file, author, entries)

    def _dated(self, entry: LogEntry) -> LogEntry:
        """A time in another zone can fall on another day where the market is."""
        market = entry.ticker and self._view.data.market_name(entry.ticker)
        if not (market and entry.stamp and entry.day == entry.stamp.date()):
            return entry
        return replace(entry, day=local_day(entry.stamp, self._view.data.calendars[market].zone))

    def _author(self, entry: LogEntry) -> Author:
        options, key = self._options, (entry.agent, entry.model, entry.replicate)
        if key not in self._authors:
            model = entry.model or options.model
            name = unicodedata.normalize("NFKC", options.method or entry.agent).strip(" .。")
            rates = "".join(f"; {rate}" for rate in sorted(set(options.rates)) if entry.agent in self._converting)
            method = f"{name}{f' ({model})' if model else ''}: {SIZING_RULE}{rates}"
            replicate = "-".join(filter(None, (options.replicate, entry.replicate))) or DEFAULT_REPLICATE
            self._authors[key] = Author(method_version(method), method, model, replicate)
        return self._authors[key]

    def _failure(self, file: SourceFile, author: Author, entry: LogEntry, plan_id: str) -> LogPlan:
        finding = Finding(Channel.FACT, MALFORMED, entry.failure or "", ticker=entry.ticker)
        proposal = self._proposal(file, author, entry, plan_id, (finding,))
        return LogPlan(file, replace(proposal, failed=True), entry.ticker)

    def _plan(self, file: SourceFile, author: Author, entries: Sequence[LogEntry]) -> LogPlan:
        data, day, ticker = self._view.data, entries[0].day or date.min, entries[0].ticker or ""
        calendar = data.calendars[data.market_name(ticker) or next(iter(data.calendars))]
        times = [(entry.stamp and instant_of(entry.stamp, calendar)) or end_of_day(day, calendar) for entry in entries]
        timed = sorted(zip(times, entries, strict=True), key=lambda pair: pair[0])
        said = [(at, entry.intent or Intent()) for at, entry in timed]
        plan_id = make_id("pln", (author.book_key, day, ticker, said))
        calls, findings = [], []
        for place, ((at, intent), (_, entry)) in enumerate(zip(said, timed, strict=True)):
            decision_id = make_id("dec", f"{plan_id}/{place}")
            call, finding = review_entry(
                decision_id, author, day, ticker, intent, at, data=data, models=self._models, now=self._view.now
            )
            calls.append(replace(call, confidence=entry.confidence))
            findings += [replace(finding, index=place)] if finding else []
        proposal = self._proposal(file, author, entries[0], plan_id, tuple(findings))
        if 0 < len(findings) < len(calls):
            proposal = replace(proposal, status=PlanStatus.PARTLY_ACCEPTED)
        intents = tuple(self._in_own_currency(intent, ticker) for _, intent in said)
        return LogPlan(file, replace(proposal, calls=tuple(calls)), ticker, intents)

    def _in_own_currency(self, intent: Intent, ticker: str) -> Intent:
        data = self._view.data
        if not (intent.amount and intent.currency and ticker in data.instruments):
            return intent
        own = data.market_of(ticker).currency
        return replace(intent, amount=converted(intent.amount, intent.currency, own, self._options.rates), currency=own)

    def _proposal(
        self, file: SourceFile, author: Author, entry: LogEntry, plan_id: str, findings: tuple[Finding, ...]
    ) -> Proposal:
        return Proposal(
            review_id=make_id("rev", " ".join([plan_id, *(finding.code for finding in findings)])),
            plan_id=plan_id,
            source=", ".join(filter(None, (file.name, entry.where))),
            raw_sha256=self._digests[file],
            filed_at=self._view.now,
            backdated=True,
            date=entry.day,
            author=author,
            status=PlanStatus.REFUSED if findings else PlanStatus.ACCEPTED,
            findings=findings,
            book=BookKind.PAPER,
            source_versions=self._view.data.versions,
            imported=True,
        )
