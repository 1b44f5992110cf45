"""grade."""

import shlex
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from clawock_assets.cli.context import Json, day_option, example
from clawock_assets.cli.imports import DateFormat, DecimalMark, Encoding, Sheet
from clawock_assets.cli.log_options import Method, Model, Rates, Replicate, TrainingCutoff, warn_about_entries
from clawock_assets.cli.output import print_json, progress, say, say_wrapped, warn
from clawock_assets.cli.result_tables import print_books
from clawock_assets.cli.verdicts import print_explanation
from clawock_assets.domain.core.errors import InputError
from clawock_assets.domain.core.rates import parse_rate
from clawock_assets.domain.market.bars import Basis
from clawock_assets.services import grade as grading
from clawock_assets.services.grade_report import SYNTHETIC, book_name, counts_line, grade_document, write_report
from clawock_assets.services.import_bars import BarOptions
from clawock_assets.services.intake import ReadOptions
from clawock_assets.services.log_plans import LogOptions

app = typer.Typer()


@app.command(
    epilog=example(
        "clawock grade ~/.tradingagents/logs --bars prices/",
        "clawock grade calls.csv --bars NVDA.csv AAPL.csv --model my-model --training-cutoff 2023-10-31",
    )
)
def grade(
    context: typer.Context,
    logs: Annotated[list[Path] | None, typer.Argument(metavar="LOGS...", help="Log files, or folders of them.")] = None,
    bars: Annotated[
        list[Path] | None, typer.Option(metavar="PATH...", help="Price files or folders, with any table of splits.")
    ] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Try it on the synthetic logs that it comes with.")] = False,
    portfolio: Annotated[Path | None, typer.Option(help="The book at the first entry, not equal sleeves.")] = None,
    method: Method = None,
    model: Model = None,
    training_cutoff: TrainingCutoff = None,
    replicate: Replicate = None,
    rates: Rates = None,
    as_of: Annotated[date | None, day_option("--as-of", "Leave out entries and bars after this day.")] = None,
    keep: Annotated[
        Path | None, typer.Option(help="A new folder for the workspace that it makes. By default a temporary one.")
    ] = None,
    ticker: Annotated[str | None, typer.Option(help="The ticker of a price file that does not say.")] = None,
    market: Annotated[str | None, typer.Option(help="The market of the prices, from config/markets.toml.")] = None,
    adjustment: Annotated[Basis | None, typer.Option(help="What the prices are already adjusted for.")] = None,
    encoding: Encoding = None,
    date_format: DateFormat = None,
    decimal: DecimalMark = None,
    sheet: Sheet = None,
    workspace: Annotated[
        Path | None, typer.Option("--workspace", "-w", help="Use this workspace's settings. It is not changed.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether an agent's logged calls beat holding. It needs no workspace.

    It reads a table of date, ticker and action, and the logs of TradingAgents, ai-hedge-fund and openInvest.
    """
    if sample and not (logs or bars):
        logs, bars = [grading.SAMPLE / "logs"], [grading.SAMPLE / "prices"]
    elif sample or not (logs and bars):
        raise InputError("Name the logs, and their prices with --bars. Or give --sample in place of both.")
    reading = ReadOptions(encoding, date_format, decimal, sheet)
    request = grading.GradeRequest(
        logs=logs,
        bars=bars,
        log_options=LogOptions(method, model, training_cutoff, replicate, tuple(map(parse_rate, rates or ())), reading),
        bar_options=BarOptions(ticker, market, adjustment, reading=reading, through=as_of),
        portfolio=portfolio,
        keep=keep,
        settings=context.obj.root(workspace),
    )
    graded = grading.grade(request, context.obj.clock, progress("Reading logs"))
    report = write_report(graded)
    warn_about_entries(graded.imported)
    if as_json:
        print_json(grade_document(graded, report))
    else:
        _print(graded, report)
    if not graded.methods:
        warn("No entry could be filed, so there is nothing to grade.", "Error")
        raise typer.Exit(1)


def _print(graded: grading.Grade, report: Path) -> None:
    desk = graded.view.desk
    if desk.synthetic:
        say(SYNTHETIC)
    say_wrapped(counts_line(graded.imported.calls))
    print_books({book_name(method): method.books for method in graded.methods})
    for method in graded.methods:
        for verdict in method.verdicts.values():
            print_explanation(book_name(method), verdict)
    say()
    for note in graded.notes:
        say_wrapped(note, "Note: ")
    say()
    say(f"Report:    {report}")
    say(f"Workspace: {desk.workspace.root}")
    say(f"Each call: clawock -w {shlex.quote(str(desk.workspace.root))} calls")
