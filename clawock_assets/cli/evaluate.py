"""evaluate-methods."""

import typer

from clawock_assets.cli.context import AsOf, Json, Workspace, example, open_desk
from clawock_assets.cli.output import label_data, print_json, say
from clawock_assets.cli.result_tables import print_scorecard
from clawock_assets.cli.results import NOTHING_YET
from clawock_assets.services import results
from clawock_assets.services.view import DeskView

app = typer.Typer()


@app.command("evaluate-methods", epilog=example("clawock evaluate-methods"))
def evaluate_methods(
    context: typer.Context, as_of: AsOf = None, workspace: Workspace = None, as_json: Json = False
) -> None:
    """Score each method: what became of its calls, and what they paid after costs."""
    view = DeskView(open_desk(context, workspace), as_of)
    if as_json:
        print_json(results.score(view), synthetic=view.desk.synthetic, note=results.COST_NOTE)
    elif view.log.proposals:
        label_data(view.desk)
        print_scorecard(results.score(view))
    else:
        say(NOTHING_YET)
