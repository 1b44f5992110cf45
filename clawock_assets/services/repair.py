"""Mends what a crash can leave behind. It deletes nothing."""

from clawock_assets.services.desk import Desk


def repair(desk: Desk) -> list[str]:
    """Returns what was done."""
    aside = desk.workspace.journal.set_aside_torn_line()
    desk.workspace.journal.read()  # Any other damage to the journal is named now.
    return [f"Moved the journal's unfinished last line to {aside}."] if aside else []
