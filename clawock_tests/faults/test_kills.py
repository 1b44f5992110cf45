"""kill -9 at seeded random writes. CLAWOCK_SOAK makes it 200 kills."""

import signal
from dataclasses import replace

import pytest

from clawock_tests.faults.children import SOAK, Kill, under
from clawock_tests.harness import copy_of

FEW = {"import": 2, "propose": 2, "run": 1, "sweep": 1}
MANY = {"import": 70, "propose": 50, "run": 30, "sweep": 50}
KILLS = MANY if SOAK else FEW


@pytest.mark.parametrize(("name", "seed"), [(name, seed) for name, kills in KILLS.items() for seed in range(kills)])
def test_a_killed_command_is_finished_by_running_it_again(story_of, desk, tmp_path, name, seed):
    story = story_of(name)
    kill = Kill.drawn(f"{name} {seed}", story.writes)
    ran = under(kill, desk, *story.command)
    if ran.code == 0:  # It finished within the delay.
        desk = copy_of(story.start, tmp_path / "again")
        ran = under(replace(kill, delay=0), desk, *story.command)
    assert ran.code == -signal.SIGKILL, ran.err
    story.check_recovery(desk)
