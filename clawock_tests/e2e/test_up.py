"""A real `clawock up`, on the real clock and a free loopback port."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
import pytest
from playwright.sync_api import expect, sync_playwright

from clawock_tests.faults.writers import Writers
from clawock_tests.harness import Bench, decision

PATIENCE_SECONDS = 180
MARKUP = "<b>b</b>**s**[l](x)"


@dataclass
class Up:
    bench: Bench
    process: subprocess.Popen
    url: str
    sessions: list


def eventually(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.5)
    return found


@contextlib.contextmanager
def running_up(root):
    bench = Bench(root, datetime.now(UTC).isoformat())
    bench.configure("desk.toml", "[inbox]\nunfinished_seconds = 3600")
    recent = bench.sessions("AAA", bench.now.date() - timedelta(days=40), 40)
    sessions = [day for day in recent if day < bench.now.date()]
    bench.bars("AAA", sessions[0], [100] * len(sessions))
    bench.portfolio(sessions[0], "AAA,100,90,", "CASH:USD,100000,,")
    news = [{"ticker": "AAA", "published": f"{sessions[-3]}T12:00Z", "title": f"H{MARKUP}"}]
    bench.ok("import", "events", bench.file("news.json", news))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Started as a script's `&` starts it, with SIGINT ignored.
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", sys.executable, "-m", "clawock_assets"]
    arguments = ["-w", root, "up", "--port", str(port)]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            assert f"http://127.0.0.1:{port}" in process.stdout.readline()
            yield Up(bench, process, f"http://127.0.0.1:{port}", sessions)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_day_with_the_ui_and_daemon_running(tmp_path):
    """One story, so that Dagster starts once however the tests are shared out."""
    with running_up(tmp_path / "desk") as up:
        assert addresses_listening_on(int(up.url.rpartition(":")[2])) == {"0100007F"} or sys.platform != "linux"
        the_sensor_reviews_what_is_finished(up)
        # This table appears in the middle of the backfill.
        writers = Writers(up.bench, up.sessions, signal=up.bench.root / "data" / "tables" / "factors")
        with browser() as page:
            a_backfill_from_the_ui_succeeds(up, page)
            writers.check_that_nothing_was_lost()
            a_review_and_a_headline_can_be_read_and_markup_stays_text(up, page)

        again = up.bench.cli("up")
        assert (again.code, "already running" in again.err) == (1, True)
        up.process.terminate()
        assert up.process.wait(PATIENCE_SECONDS) == 0


def addresses_listening_on(port):
    """As Linux lists them, where 127.0.0.1 is 0100007F."""
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")}


def the_sensor_reviews_what_is_finished(up):
    inbox, day = up.bench.root / "data" / "inbox", up.bench.ok("status")["next_plan_date"]

    def plan(method):
        call = decision("AAA", "trim", 5, hypothesis=f"Y{MARKUP}")
        return json.dumps({"date": day, "method": f"{method}{MARKUP}", "decisions": [call]})

    def review_of(name):
        [answer] = eventually(lambda: list((inbox / "done").glob(f"*-{name}.review.json")))
        return json.loads(answer.read_text())

    (inbox / "plans" / "half.json").write_text(plan("Slow")[:50])
    (inbox / "plans" / "malformed.json").write_text('{"date": tomorrow}')
    (inbox / "plans" / "good.json").write_text(plan("Quick"))

    assert review_of("good.json")["status"] == "accepted"
    assert review_of("malformed.json")["failed"]
    assert [path.name for path in (inbox / "plans").iterdir()] == ["half.json"]
    assert up.bench.ok("status")["plans"] == {"accepted": 1, "failed": 1}

    (inbox / "plans" / "half.json").write_text(plan("Slow"))
    assert review_of("half.json")["status"] == "accepted"


@contextlib.contextmanager
def browser():
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[only_loopback]).new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield page


def a_review_and_a_headline_can_be_read_and_markup_stays_text(up, page):
    """Rendered, the markup would lose its tags, stars and brackets."""
    pages = {
        "proposal_reviews?view=events": [f"Slow{MARKUP}", f"Y{MARKUP}", "The policy sells only"],
        f"events?view=partitions&partition={up.sessions[-3]}": [f"H{MARKUP}"],
    }
    for address, texts in pages.items():
        page.goto(f"{up.url}/assets/{address}")
        for text in texts:
            page.get_by_role("cell", name=text).last.wait_for()


def a_backfill_from_the_ui_succeeds(up, page):
    first, last = up.sessions[-6], up.sessions[-2]
    page.goto(f"{up.url}/locations/clawock/jobs/daily")
    page.get_by_role("button", name="Materialize all").click()
    partitions = page.get_by_role("dialog").get_by_role("textbox").first
    partitions.fill(f"[{first}...{last}]")
    partitions.press("Enter")
    page.get_by_role("button", name="Launch backfill").click()
    expect(page.get_by_role("button", name="Launch backfill")).to_be_hidden(timeout=PATIENCE_SECONDS * 1000)

    with dg.DagsterInstance.from_config(str(up.bench.root / "data" / "dagster")) as instance:
        [backfill] = eventually(instance.get_backfills)
        its_runs = dg.RunsFilter.for_backfill(backfill.backfill_id)
        [run] = eventually(lambda: [run for run in instance.get_runs(its_runs) if run.is_finished])
        assert run.is_success
        settled = instance.get_materialized_partitions(dg.AssetKey("shadow_book"))
    assert {str(day) for day in up.sessions[-6:-1]} <= settled


@pytest.fixture
def no_listening(monkeypatch):
    def refuse(*_, **__):
        raise OSError(98, "Address already in use")

    monkeypatch.setattr(socket, "create_server", refuse)
    monkeypatch.setattr(subprocess, "Popen", None)


@pytest.mark.parametrize(
    ("host", "warns"), [("0.0.0.0", True), ("::", True), ("127.0.0.1", False), ("::1", False), ("localhost", False)]
)
def test_up_warns_when_asked_to_listen_beyond_loopback(bench, no_listening, host, warns):
    ran = bench.cli("up", "--host", host)
    assert ("has no login" in ran.err) is warns
    assert (ran.code, "Choose another --port" in ran.err) == (2, True)
