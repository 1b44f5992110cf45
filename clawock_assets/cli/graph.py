"""run and up: the commands that start Dagster."""

import os
import socket
import sys
from datetime import date
from typing import Annotated

import typer

from clawock_assets.cli.context import Json, Workspace, day_option, example, open_desk
from clawock_assets.cli.output import print_json, say, warn
from clawock_assets.domain.core.errors import InputError
from clawock_assets.services.desk import Desk
from clawock_assets.services.graph.instance import server_command
from clawock_assets.services.graph.pending import RunReport, pending_run

app = typer.Typer()
_LOOPBACK = "127.0.0.1"


def run_graph(desk: Desk, first: date | None = None, last: date | None = None) -> RunReport:
    pending = pending_run(desk, first, last)
    if not pending.sessions:
        return RunReport(warnings=pending.warnings, ok=not pending.warnings)
    first, last = pending.sessions[0], pending.sessions[-1]
    print(f"Running {len(pending.sessions)} session(s) through Dagster, {first} to {last}...", file=sys.stderr)
    from clawock_assets.defs.runner import run_sessions  # Dagster takes seconds to import.

    return run_sessions(desk, pending)


@app.command(epilog=example("clawock run", "clawock run --from 2024-06-03 --to 2024-06-28"))
def run(
    context: typer.Context,
    first: Annotated[date | None, day_option("--from", "The first session to run.")] = None,
    last: Annotated[date | None, day_option("--to", "The last session to run.")] = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Run the asset graph through Dagster. By default, for all that is out of date."""
    result = run_graph(open_desk(context, workspace), first, last)
    for warning in result.warnings:
        warn(warning)
    if as_json:
        print_json(result)
    else:
        say(f"Run {result.run_id} is done." if result.run_id else "Nothing is out of date.")
    raise typer.Exit(0 if result.ok else 1)


@app.command(epilog=example("clawock up --port 3100"))
def up(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The UI's port.")] = 3000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = _LOOPBACK,
    workspace: Workspace = None,
) -> None:
    """Start the Dagster UI and daemon, with the schedules and the inbox sensor on."""
    desk = open_desk(context, workspace)
    if host not in (_LOOPBACK, "localhost", "::1"):
        warn(f"Dagster's UI has no login. Anyone who can reach {host} can read this desk and start runs.")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port.") from None
    _ = desk.calendars  # A mistake in the configuration is named here, and not deep in Dagster's log.
    arguments, environment = server_command(desk, host, port)
    say(f"The Dagster UI will be at http://{host}:{port} in a few seconds. Ctrl-C stops it.")
    say(f"Plans dropped in {desk.workspace.inbox('plans')} are reviewed as they arrive.")
    sys.stdout.flush()
    os.chdir(desk.workspace.root)
    os.execve(arguments[0], arguments, environment)
