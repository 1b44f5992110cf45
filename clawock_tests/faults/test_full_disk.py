"""A disk that fills in the middle of a command, as far as that command's process can tell."""

import random

import pytest

from clawock_tests.faults.children import SOAK, FullDisk, under

FEW = {"import": 2, "propose": 1}
MANY = {"import": 20, "propose": 10, "run": 10, "sweep": 10}
TRIES = MANY if SOAK else FEW


@pytest.mark.parametrize(("name", "seed"), [(name, seed) for name, tries in TRIES.items() for seed in range(tries)])
def test_a_full_disk_is_named_and_the_command_succeeds_once_there_is_room(story_of, desk, name, seed):
    story, rolls = story_of(name), random.Random(f"{name} {seed}")
    full = FullDisk(write=rolls.randint(1, story.writes * 3 // 4), room=rolls.choice([0, 100]))
    ran = under(full, desk, *story.command)
    assert ran.code in (1, 2), ran.err
    assert "space" in ran.json["error"]
    story.check_recovery(desk)


def test_a_journal_line_that_only_half_fits_is_taken_back(story_of, desk):
    story, journal = story_of("propose"), desk.root / "data" / "journal.jsonl"
    before = journal.read_bytes()
    ran = under(FullDisk(room=len(before) + 50), desk, *story.command)
    assert (ran.code, "Free some space" in ran.json["error"]) == (2, True)
    assert journal.read_bytes() == before
    story.check_recovery(desk)


def test_no_room_for_dagsters_own_database_is_named(desk):
    ran = under(FullDisk(room=4096), desk, "run")
    assert ran.code == 1, ran.err
    assert "Dagster's storage" in ran.err and "space" in ran.err
