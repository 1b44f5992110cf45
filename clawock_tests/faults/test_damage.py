"""Tables that were damaged on disk. services/test_verify.py has edits, and store/test_journal.py a torn line."""

import shutil

import pytest

from clawock_tests.faults.children import SOAK


def halve(pattern):
    def damage(folder):
        path = max(folder.glob(pattern))
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    return damage


DAMAGES = {
    "half a data file": halve("*.parquet"),
    "half a log file": halve("_delta_log/*.json"),
    "no folder": shutil.rmtree,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_table_stops_reads_until_repair_rebuilds_it_from_objects(desk, damage):
    desk.bars("AAA", "2026-06-04", [99], "--revise")
    reads = [("sql", "SELECT * FROM bars ORDER BY session"), ("calls",)]
    before = [desk.ok(*command) for command in reads]
    DAMAGES[damage](desk.root / "data" / "tables" / "bars")
    for ran in (desk.cli(*command) for command in reads):
        assert (ran.code, "clawock repair" in ran.err) == (1, True)
    desk.ok("repair")
    assert [desk.ok(*command) for command in reads] == before
    desk.ok("verify")


@pytest.mark.skipif(not SOAK, reason="It takes two more runs of Dagster")
def test_a_damaged_history_of_runs_can_be_deleted(story_of, desk):
    desk.ok("run", "--from", "2026-06-01", "--to", "2026-06-02")
    (desk.root / "data" / "dagster" / "history" / "runs.db").write_bytes(b"damaged" * 1000)
    assert "delete that folder" in desk.cli("run").err
    shutil.rmtree(desk.root / "data" / "dagster")
    story_of("run").check_recovery(desk)
