"""Results, as tables for people."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from clawock_assets.cli.output import number, percent, print_table, say, say_wrapped, shortened
from clawock_assets.domain.book.outcomes import HORIZONS, Status
from clawock_assets.domain.book.shadow import BookStatus, ShadowBook
from clawock_assets.domain.evaluation.results import CallResult
from clawock_assets.domain.evaluation.scorecard import MethodScore, Score, Scorecard
from clawock_assets.domain.proposals.records import DEFAULT_REPLICATE, Author
from clawock_assets.domain.proposals.vocabulary import PLAIN_ACTIONS, Action
from clawock_assets.services.results import COST_NOTE

_NAME_LENGTH = 24
_SHORT_ACTIONS = {action: word for word, action in PLAIN_ACTIONS.items()} | {Action.ADD_ON_BREAKOUT: "breakout"}


def method_name(method: Author | MethodScore) -> str:
    """What stands before a colon is taken as a method's short name."""
    text = " ".join((method.method or "").split())
    return shortened(text.partition(": ")[0], _NAME_LENGTH) or method.method_version


def replicate_name(author: Author) -> str:
    return method_name(author) + f" #{author.replicate}" * (author.replicate != DEFAULT_REPLICATE)


def print_calls(results: Sequence[CallResult]) -> None:
    """One table for each method, review status and evidence grade, which also keeps it within 80 columns."""
    groups: defaultdict[tuple[str, ...], list[CallResult]] = defaultdict(list)
    for result in results:
        author = result.call.author
        key = (author.method_version, replicate_name(author), result.logged.standing, result.call.evidence)
        groups[key].append(result)
    headers = ("Date", "Ticker", "Action", "Result", ">Price", *(f">T+{k} %" for k in HORIZONS))
    for (_, name, standing, evidence), group in groups.items():
        print_table(f"Method {name}: {standing}, {evidence}", headers, map(_call_row, group))


def _call_row(result: CallResult) -> tuple[object, ...]:
    call, outcome = result.call, result.outcome
    fill = None if outcome.would_have_filled else outcome.fill
    marks = [mark.benefit_pct for mark in outcome.marks] if fill else [None] * len(HORIZONS)
    state = outcome.status if outcome.status in (Status.SETTLED, Status.PENDING) else outcome.reason
    return (
        call.plan_date,
        call.ticker,
        _SHORT_ACTIONS.get(call.action, call.action),
        "would_have_filled" if outcome.would_have_filled else state,
        number(fill.price) if fill and fill.reason else None,
        *(number(benefit, signed=True) for benefit in marks),
    )


def print_books(named: Mapping[str, Mapping[str, ShadowBook]]) -> None:
    for currency in sorted({currency for books in named.values() for currency in books}):
        books = {name: of_name[currency] for name, of_name in named.items() if currency in of_name}
        headers = (
            "Book",
            ">Equity",
            ">Holding",
            ">Net benefit",
            ">Costs",
            ">Capture",
            ">Drawdown",
            ">Idle cash",
        )
        curve = max((book.curve for book in books.values()), key=len)
        span = f", {curve[0].session} to {curve[-1].session}" if curve else ""
        print_table(f"Shadow books in {currency}{span}", headers, (_book_row(*item) for item in books.items()))
        for name, book in books.items():
            if book.status is BookStatus.MISSING_MARKS:
                say(
                    f"{name}: withheld. {', '.join(book.unmarked_tickers)} has no mark on {len(book.missing_marks)} "
                    f"session(s), from {book.missing_marks[0]}. See `clawock status`, or end earlier with --as-of."
                )
            elif book.status is BookStatus.NO_SESSIONS:
                say(f"{name}: no session has closed with bars since its first plan.")


def _book_row(name: str, book: ShadowBook) -> tuple[object, ...]:
    last, metrics = book.curve[-1] if book.curve else None, book.metrics
    values = (number(last.equity, 0), number(last.buy_and_hold, 0)) if last else (None, None)
    shares = (metrics.upside_capture, metrics.max_drawdown, metrics.idle_cash)
    return (
        name,
        *values,
        number(metrics.net_benefit, signed=True),
        number(float(book.costs)),
        *map(percent, shares),
    )


def print_scorecard(card: Scorecard) -> None:
    def counts(name: str, score: Score) -> tuple[object, ...]:
        c = score.counts
        return (
            name,
            c.proposed,
            c.failed,
            c.refused,
            c.filed,
            c.settled,
            c.pending,
            c.not_triggered,
            c.not_evaluable,
        )

    headers: tuple[str, ...] = (
        "Method",
        ">Proposed",
        ">Failed",
        ">Refused",
        ">Filed",
        ">Settled",
        ">Pending",
        ">No fill",
        ">No data",
    )
    print_table(
        "What became of each call",
        headers,
        [*(counts(method_name(m), m) for m in card.methods), counts("All", card.overall)],
    )
    for currency in card.by_currency:
        scores = [(method_name(m), m.by_currency[currency]) for m in card.methods if currency in m.by_currency]
        headers = (
            "Method",
            "Evidence",
            ">Episodes",
            ">T+1 mean",
            ">T+5 mean",
            ">T+5 worst",
            ">Stopped",
            ">T+5 with them",
        )
        rows = [_payoff_row(*item) for item in [*scores, ("All", card.by_currency[currency])]]
        print_table(f"Scorecard in {currency}: net payoff of buys and sells, in percent", headers, rows)
    say()
    say_wrapped(
        "Episodes are those with a T+5 mark. Stopped calls were cancelled by their stop, but must have filled first."
    )
    if len(card.overall.evidence) > 1:
        say("A row with more than one evidence grade pools them; --json gives each grade apart.")
    if withheld := card.overall.counts.withheld_for_suspected_split:
        say(f"{withheld} call(s) have figures withheld across a suspected split; see `clawock status`.")
    say(COST_NOTE)


def _payoff_row(name: str, score: Score) -> tuple[object, ...]:
    t1, t5, stopped = (
        score.net_payoff["t1"],
        score.net_payoff["t5"],
        score.net_payoff_with_would_have_filled["t5"],
    )
    figures = (number(value, signed=True) for value in (t1.mean, t5.mean, t5.worst))
    grades = " + ".join(score.evidence) or None
    return (
        name,
        grades,
        t5.n_episodes,
        *figures,
        score.counts.would_have_filled,
        number(stopped.mean, signed=True),
    )
