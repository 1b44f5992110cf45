"""Mends what a crash or damage has left. It deletes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from clawock_assets.domain.core.errors import DamageError
from clawock_assets.services.desk import Desk
from clawock_assets.services.verify import Problem, object_problems
from clawock_assets.store.derived import PARTITIONS
from clawock_assets.store.object_damage import survey_objects
from clawock_assets.store.table_damage import last_entry_sealed, table_damage
from clawock_assets.store.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Repaired:
    repairs: list[str]
    unmended: list[Problem]


def repair(desk: Desk) -> Repaired:
    workspace = desk.workspace
    with workspace.held_still():
        done = [*_mend_journal(workspace), *_mend_objects(workspace), *_finish_writes(workspace)]
        done += _mend_tables(workspace)
        left = survey_objects(workspace.objects, workspace.journal.read())
    return Repaired(done, list(object_problems(workspace, left)))


def _mend_journal(workspace: Workspace) -> Iterator[str]:
    journal = workspace.journal
    if journal.has_spoilt_ending():
        journal.mend_ending()
        yield "Put back the line ending of the journal's last entry."
    length = len(journal.read().lines)  # Any other damage to the journal is named now.
    if (needed := last_entry_sealed(workspace.tables)) > length:
        raise DamageError(
            f"{journal.path} has {length} whole lines, and once had {needed}: its end was cut or altered. "
            "Restore it from a backup. Nothing was changed."
        )
    if aside := journal.set_aside_torn_line():
        yield f"Moved the journal's unfinished last line to {aside}."


def _mend_objects(workspace: Workspace) -> Iterator[str]:
    objects, pages = workspace.objects, workspace.journal.read()
    survey = survey_objects(objects, pages)
    if survey.list_altered:
        aside = workspace.tables.set_aside("objects", [objects.inventory.chain.path])
        survey = survey_objects(objects, pages)
        yield f"Moved the damaged list of objects to {aside}."
    if aside := workspace.tables.set_aside("objects", survey.strays):
        yield f"Moved {len(survey.strays):,} file(s) that match no hash to {aside}."
    if survey.unlisted:
        objects.inventory.add(survey.unlisted, new=False)
        yield f"Listed {len(survey.unlisted):,} whole object(s) that were not on the list."


def _finish_writes(workspace: Workspace) -> Iterator[str]:
    for name in workspace.tables.interrupted():
        try:
            workspace.tables.recover(name)
        except DamageError:
            continue  # It is damaged as well, and is made again next.
        yield f"Cleared up an interrupted write to {name}."


def _mend_tables(workspace: Workspace) -> Iterator[str]:
    tables = workspace.tables
    writes = tables.kept.writes()
    names = sorted({*tables.names(), *writes})
    damaged = [name for name in names if table_damage(tables, name, writes.get(name, []))]
    if PARTITIONS in damaged:  # Nothing says any longer what the derived tables were made from.
        damaged = [name for name in names if name in damaged or name not in writes]
    for name in damaged:
        aside = tables.start_again(name)
        where = f" Its old files are in {aside}." if aside else ""
        if name in writes:
            yield f"Rebuilt {name}, {sum(write.body.rows for write in writes[name]):,} rows, from objects.{where}"
        else:
            yield f"Dropped {name}, which `clawock run` derives again.{where}"
