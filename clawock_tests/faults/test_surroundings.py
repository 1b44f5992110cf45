"""A workspace that cannot be written, one under another time zone and locale, and oddly named folders."""

import json
import os
import subprocess
import sys

import pytest

from clawock_tests.faults.children import SOAK, Child, without_privileges
from clawock_tests.faults.stories import NOW, STORIES
from clawock_tests.harness import contents_of, copy_of

# Python would otherwise take the C locale for UTF-8.
ASCII_ONLY = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
# Fourteen hours ahead of UTC and eleven behind, spelt so that no database of zones is needed.
ZONES = ["AHEAD-14", "BEHIND+11"] if SOAK else ["AHEAD-14"]
ELSEWHERE = """
import json, sys
from datetime import datetime
from clawock_assets.cli.main import run
print([run(command, lambda: datetime.fromisoformat(sys.argv[1])) for command in json.loads(sys.argv[2])])
"""


def as_given(word):
    """As a process that knows only ASCII gets an argument from its shell."""
    return os.fsencode(str(word)).decode("ascii", "surrogateescape")


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere file names are UTF-8 in any locale")
@pytest.mark.parametrize("zone", ZONES)
def test_another_time_zone_and_locale_give_the_same_records(start, story_of, desk, tmp_path, zone):
    stories = [story_of(name) for name in STORIES if SOAK or name != "run"]
    home = copy_of(start, tmp_path / "home")
    home.ok("import", "bars", home.bar_file("CCC", "2026-06-01", [5]).rename(tmp_path / "中文.csv"), "--ticker", "CCC")
    away = [copy_of(start, tmp_path / f"far away {number}") for number in range(len(stories))]
    commands = [("-w", bench.root, *story.command) for bench, story in zip(away, stories, strict=True)]
    commands += [("-w", home.root, "verify", "--json"), ("-w", home.root, "calls", "--json")]
    commands += [("-w", desk.root, "status")]
    ran = subprocess.run(
        [sys.executable, "-c", ELSEWHERE, NOW, json.dumps([list(map(as_given, one)) for one in commands])],
        env=os.environ | ASCII_ONLY | {"TZ": zone},
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.stdout.endswith(f"{[0] * (len(commands) - 1) + [2]}\n"), ran.stderr
    assert "Set PYTHONUTF8=1" in ran.stderr  # For the desk with a Chinese name, whose tables Delta would not find.
    assert home.cli("calls", "--json").out in ran.stdout
    for bench, story in zip(away, stories, strict=True):
        story.check_recovery(bench)


@pytest.mark.skipif(sys.platform != "linux" and os.geteuid() == 0, reason="Root can write anywhere")
def test_a_read_only_workspace_answers_as_before_and_refuses_each_write(start, desk, tmp_path):
    receipt = desk.tool("compute", expression='last(close("AAA"))').json["receipt_id"]
    writes = [command_for(start) for command_for, _ in STORIES.values()]
    writes += [("tool", "compute", "--arg", 'expression=sma(close("AAA"), 2)'), ("compact",), ("report",)]
    reads = [("status",), ("calls",), ("shadow",), ("evaluate-methods",), ("verify",), ("trace", receipt)]
    reads += [("review", *writes[1][1:]), ("sql", "SELECT sum(close) FROM bars")]
    reads += [("tool", "verify", "--arg", f"receipt_id={receipt}"), ("tool", "observations", "--arg", "ticker=AAA")]
    answers, before = [desk.cli(*command) for command in reads], contents_of(desk.root)
    paths = [desk.root, *desk.root.rglob("*")]
    try:
        for path in paths:
            path.chmod(0o555)
        results = Child(desk, [*reads, *writes], without_privileges).finish()
    finally:
        for path in paths:
            path.chmod(0o755)
    assert [(ran.code, ran.out) for ran in results[: len(reads)]] == [(0, ran.out) for ran in answers]
    refusals = [(ran.code, "data cannot be written: Permission denied" in ran.err) for ran in results[len(reads) :]]
    assert refusals == [(2, True)] * len(writes)
    assert contents_of(desk.root) == before


@pytest.mark.parametrize("name", ["desk [old]", "my%20desk", "which?", "a|b"])
def test_a_folder_that_delta_or_dagster_would_misread_is_refused(bench, tmp_path, name):
    ran = bench.cli("init", tmp_path / name)
    assert (ran.code, "Rename that folder" in ran.err, (tmp_path / name).exists()) == (2, True, False)
    bench.root = bench.root.rename(tmp_path / name)
    assert "Rename that folder" in bench.cli("status").err
