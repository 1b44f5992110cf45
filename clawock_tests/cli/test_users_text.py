"""Markup and control characters in what users and models wrote stay text in the terminal."""

import pytest

from clawock_tests.harness import Bench, buy, decision

MARKUP = "[red]x[/red]\x1b[2J"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("text") / "desk")
    bench.bars("ACME", "2026-03-02", [100] * 12)
    bench.portfolio("2026-03-02", "ACME,10,90,", "CASH:USD,100000,,")
    news = [{"ticker": "ACME", "published": "2026-03-03T12:00Z", "title": f"H{MARKUP}"}]
    bench.ok("import", "events", bench.file("news.json", news))
    calls = buy("ACME", 1, stop=90, hypothesis=f"Y{MARKUP}"), decision(MARKUP, "hold"), decision("ACME", MARKUP)
    bench.propose("2026-03-05", calls[0], method=f"M{MARKUP}")
    bench.bad = [bench.file("bad.json", {"date": "2026-03-06", "decisions": [call]}) for call in calls[1:]]
    return bench


@pytest.mark.parametrize(
    ("command", "start"),
    [
        (["evaluate-methods"], "M"),
        (["trace", "pln-"], "M"),
        (["trace", "evt-"], "H"),
        (["sql", "SELECT title FROM events"], "H"),
        (["sql", "SELECT hypothesis FROM calls"], "Y"),
    ],
)
def test_a_method_a_headline_and_a_hypothesis_are_shown_as_written(desk, command, start):
    out = desk.cli(*command).out
    assert f"{start}[red]x[/red]" in out and "\x1b" not in out


def test_no_other_command_passes_a_control_character_on(desk):
    for command in (["calls"], ["shadow"], ["status"], ["oracle"], ["decision-audit"], ["tool", "ledger"]):
        ran = desk.cli(*command)
        assert ran.code == 0 and "\x1b" not in ran.out + ran.err, command


def test_a_finding_that_quotes_the_plan_is_harmless_in_dagsters_log_too(desk):
    """`clawock up` prints the messages as they are."""
    for plan in desk.bad:
        [review] = desk.cli("review", plan, "--backdated", "--json").json["plans"]
        messages = " ".join(finding["message"] for finding in review["findings"])
        assert "[red]x" in messages.lower() and "\x1b" not in messages
