"""A workspace written by each format version must open whole in this one."""

import json
import tarfile
from collections import Counter

import pytest

from clawock_assets.store.workspace import FORMAT_VERSION
from clawock_tests.compatibility import scenario
from clawock_tests.compatibility.freeze import HERE
from clawock_tests.harness import Bench, decision


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_opens_whole_verifies_and_takes_new_records(version, tmp_path):
    with tarfile.open(HERE / f"format-{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    lines = (tmp_path / "data" / "journal.jsonl").read_bytes()
    stored = Counter(json.loads(line)["entry"]["kind"] for line in lines.splitlines())
    bench = Bench(tmp_path, scenario.NOW)
    counted = bench.ok("sql", "SELECT kind, COUNT(*) AS entries FROM journal GROUP BY kind")["rows"]
    assert {row["kind"]: row["entries"] for row in counted} == stored

    replies = scenario.read(bench)
    calls = replies["calls"]["calls"]
    # The trim sold at 108 and the next close was 98; the add bought at 99.5 and the hold stood at 100, against 105.
    assert [call["evaluation"]["benefit_t1_pct"] for call in calls[:3]] == [9.2593, 5.5276, 5]
    assert [call["execution"]["status"] for call in calls[:2]] == ["not_followed", "followed"]
    assert (calls[3]["review_status"], replies["status"]["plans"]["failed"]) == ("refused", 1)
    # 40 sold at 108 gain nothing against the last close of 108, and 10 bought at 99.5 gain 85.
    assert replies["shadow"]["books"]["USD"]["metrics"]["gross_benefit"] == 85
    assert replies["tool verify"]["status"] == "ok"
    assert replies["risk list"]["breaches"][0]["acknowledged_at"] == "2026-03-01T12:00:00Z"
    assert replies["tool ledger"]["tickers"]["SPY"]["price"] == 501
    assert len(replies["gate-log"]["refusals"]) == 2

    assert bench.propose("2026-03-11", decision("ACME", "hold"), flags=())["status"] == "accepted"
    assert (tmp_path / "data" / "journal.jsonl").read_bytes().startswith(lines)
    bench.ok("verify")
