"""The Dagster instance that a workspace's commands share."""

import os
import sys
from pathlib import Path

from clawock_assets.services.desk import WORKSPACE_VARIABLE, Desk
from clawock_assets.store.files import write_durably

# Nearly halves Dagster's cost for each partition. A failed run then leaves its partitions unmarked in the UI.
QUICK_BOOKKEEPING = {"DAGSTER_EMIT_PARTITION_SUBSET_IN_PLANNED_EVENTS": "1"}


def prepare_home(desk: Desk) -> Path:
    """Dagster forgets everything without a DAGSTER_HOME, and with one reads only the dagster.yaml inside it."""
    home, settings = desk.workspace.data / "dagster", desk.workspace.dagster_file("dagster.yaml").read_bytes()
    target = home / "dagster.yaml"
    if not target.exists() or target.read_bytes() != settings:
        write_durably(target, settings)
    return home


def server_command(desk: Desk, host: str, port: int) -> tuple[list[str], dict[str, str]]:
    """The arguments and environment that start the UI and the daemon."""
    desk.workspace.make_inboxes()
    locations = desk.workspace.dagster_file("workspace.yaml")
    arguments = [sys.executable, "-m", "dagster", "dev", "-w", str(locations), "-h", host, "-p", str(port)]
    ours = {"DAGSTER_HOME": str(prepare_home(desk)), WORKSPACE_VARIABLE: str(desk.workspace.root)}
    return [*arguments, "--log-level", "warning"], {**os.environ, **QUICK_BOOKKEEPING, **ours}
