"""demo."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from clawock_assets.cli.context import Json, Workspace, example
from clawock_assets.cli.graph import run_graph
from clawock_assets.cli.output import label_data, print_json, progress, say, say_wrapped, warn
from clawock_assets.cli.result_tables import print_books
from clawock_assets.cli.results import named_books, named_verdicts
from clawock_assets.cli.scorecard_tables import print_scorecard
from clawock_assets.cli.verdicts import print_verdicts
from clawock_assets.domain.core.errors import RefusalError
from clawock_assets.services import results
from clawock_assets.services.demo.desk import Demo, build_demo
from clawock_assets.services.view import DeskView

app = typer.Typer()


@app.command(epilog=example("clawock demo", "clawock demo real-demo --bars prices/"))
def demo(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to build it. By default ./demo.")
    ] = None,
    bars: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH...", help="Use these bar files, not a synthetic market."),
    ] = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Build a whole desk to look around in.

    Coded methods file plans on a synthetic market, or on your bar files, and the graph scores them.
    It is safe to run twice.
    """
    root = folder or context.obj.root(workspace) or Path("demo")
    print(f"Building the demo desk in {root}...", file=sys.stderr)
    built = build_demo(root, context.obj.clock, bars or (), progress("Filing plans"))
    run, view = run_graph(built.desk), DeskView(built.desk)
    for note in built.notes:
        warn(note, "Note")
    if not run.ok:
        raise RefusalError(" ".join(run.warnings))
    if as_json:
        books = {
            currency: {"status": book.status, "metrics": book.metrics} for currency, book in results.books(view).items()
        }
        summary = {
            "workspace": str(built.desk.workspace.root),
            "synthetic": built.desk.synthetic,
            "sessions": len(built.sessions),
        }
        print_json(summary, run=run, scorecard=results.score(view), books=books)
        return
    label_data(built.desk)
    say(f"{len(view.data.instruments)} instruments, {len(built.sessions)} sessions, {len(view.log.proposals)} plans.")
    named = named_books(view)
    print_books(named)
    print_scorecard(results.score(view), brief=True)
    print_verdicts(named_verdicts(view, named))
    if built.desk.synthetic:
        say_wrapped("These synthetic prices are random walks, so any edge that a method shows here is luck.")
    _say_what_next(built, root)


def _say_what_next(built: Demo, root: Path) -> None:
    # `make demo` runs a clawock that is not on the PATH.
    program = "clawock" if shutil.which("clawock") else os.path.relpath(Path(sys.executable).with_name("clawock"))
    plan = shlex.quote(str(root / built.example_plan.relative_to(built.desk.workspace.root)))
    steps = {
        "up": "See the asset graph in the Dagster UI",
        "calls --method Careless": "See what the review refused",
        "evaluate-methods --trials": "List the frozen trials; --trial ID shows one",
        "tool ledger": "Read the facts that a model writes a plan from",
        f"propose {plan}{'' if built.example_is_live else ' --backdated'}": "File a plan of your own",
    }
    say()
    say("Next:")
    for command, purpose in steps.items():
        say(f"  # {purpose}")
        say(f"  {program} -w {shlex.quote(str(root))} {command}")
