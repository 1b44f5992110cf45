import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from clawock_assets.decide import CallableBackend, Claim, InputError, Ladder, Ledger, Question, RefusalError


def claimed(probability, name="callable"):
    return Ladder([CallableBackend(lambda *_: Claim("yes", probability), name)]).decide_one("", Question.bool())


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "decisions.sqlite") as opened:
        yield opened


def test_the_worked_example_and_a_row_for_each_backend(ledger):
    for probability, outcome, name in [(0.9, 1, "a"), (0.8, 1, "a"), (0.6, 0, "b"), (0.7, 1, "b")]:
        ledger.resolve(ledger.record("k", "s", claimed(probability, name)), outcome)
    ledger.record("k", "s", claimed(0.1, "b"))
    ledger.teach("k", "s", "yes")
    table = ledger.reliability()
    assert (table.n, table.pending, table.brier, table.climatology) == (4, 1, 0.125, 0.1875)
    assert [bucket.n for bucket in table.buckets] == [0, 0, 0, 2, 2]
    assert {name: row.brier for name, row in table.backends.items()} == {"a": 0.025, "b": 0.225}


def test_an_outcome_is_written_once(ledger):
    made = ledger.record("k", "s", claimed(0.9))
    assert [ledger.resolve(made, "false"), ledger.resolve(made, False)] == [True, False]
    with pytest.raises(RefusalError, match="written once"):
        ledger.resolve(made, True)
    with pytest.raises(InputError, match="neither true nor false"):
        ledger.resolve(made, None)
    assert ledger.entry(made).correct is False


def test_what_was_not_decided_or_recorded_is_refused(ledger):
    with pytest.raises(RefusalError, match="undecided"):
        ledger.record("k", "s", Ladder().decide_one("s", Question.bool()))
    with pytest.raises(RefusalError, match="No decision"):
        ledger.resolve("' OR 1=1 --", True)


def test_a_state_is_kept_only_as_its_hash(ledger):
    ledger.record("public key", "private state", claimed(0.9))
    assert b"public key" in ledger.path.read_bytes() and b"private" not in ledger.path.read_bytes()


@pytest.mark.parametrize(
    ("change", "message"), [("PRAGMA user_version = 2", "newer release"), ("PRAGMA application_id = 0", "another")]
)
def test_a_newer_or_foreign_database_is_refused_untouched(ledger, change, message):
    with closing(sqlite3.connect(ledger.path)) as raw:
        raw.execute(change)
    before = ledger.path.read_bytes()
    with pytest.raises(InputError, match=message):
        Ledger(ledger.path)
    assert ledger.path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    for path in (tmp_path / "notes.txt", tmp_path):
        with pytest.raises(InputError, match="cannot be used as a ledger"):
            Ledger(path)


WRITER = """
import sys
from clawock_assets.store.decision_ledger import Ledger
print(flush=True)
sys.stdin.read()
with Ledger(sys.argv[1]) as ledger:
    for _ in range(25):
        ledger.teach("k", "s", "a")
"""


def test_processes_that_start_a_ledger_together_lose_nothing(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "new.sqlite"]
    writers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for writer in writers:
        with writer.stdout:
            writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    with Ledger(tmp_path / "new.sqlite") as ledger:
        assert len(ledger.outcomes("k", "s")) == 75


def test_of_rivals_that_resolve_one_decision_exactly_one_writes(ledger):
    made = [ledger.record("k", "s", claimed(0.9)) for _ in range(10)]

    def resolve_all(outcome):
        written = []
        with Ledger(ledger.path) as own:
            for one in made:
                with suppress(RefusalError):
                    written += [(one, outcome)] * own.resolve(one, outcome)
        return written

    with ThreadPoolExecutor(4) as pool:
        written = [pair for pairs in pool.map(resolve_all, [True, False] * 2) for pair in pairs]
    assert sorted(written) == sorted((one, ledger.entry(one).correct) for one in made)
