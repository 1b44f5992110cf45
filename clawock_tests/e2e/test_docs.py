"""Runs the examples in the README and in every page of docs/.

Each page gets a folder of its own, and its fenced blocks are taken in order:

- A `sh` block runs, a line at a time. Every line must exit with 0, unless it ends in `# exit N`.
  `clawock` lines run in this process and may end in `> FILE`; others go to the shell, here-documents too.
  `make` lines and `clawock up` and `fetch` are skipped, though `make demo` leaves a short demo in demo/.
- A block with a title, such as ```csv title="portfolio.csv", is written to that file.
- A `python` block runs in this process, and sees the names that the page's earlier ones made.
- Any other block, such as `text`, does not run. Use one for output, and for commands with placeholders.

The folder starts as a workspace, at NOW. It has invented bars for PRICES from 2023-01-03 to 2024-06-28,
imported as raw from prices/TICKER.csv, and BOOK as of 2024-06-03. `given_files` adds the user's own exports.
"""

import contextlib
import math
import re
import shlex
import shutil
import subprocess
from datetime import date, datetime
from pathlib import Path

import pytest

from clawock_assets.cli.main import run
from clawock_assets.services.demo.desk import build_demo
from clawock_tests.harness import Bench
from clawock_tests.sources.sample_files import workbook

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOW = "2024-06-29T12:00Z"
PRICES = {"NVDA": 1200, "AAPL": 190, "QQQ": 450, "TQQQ": 60, "SPY": 530, "00700": 370, "HSI": 18000}
BOOK = ("NVDA,100,450,", "00700,200,280,100", "CASH:USD,20000,,", "CASH:HKD,90000,,")

_BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^[^\n]*<<-?\s*'?(\w+)'?[^\n]*\n.*?^\1$|^[^\n]+$", re.MULTILINE | re.DOTALL)


def clock():
    return datetime.fromisoformat(NOW)


@pytest.fixture(scope="module")
def starting_point(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("docs") / "desk", NOW)
    (bench.root / "prices").mkdir()
    for ticker, price in PRICES.items():
        count = sum(day <= date(2024, 6, 28) for day in bench.sessions(ticker, "2023-01-03", 400))
        closes = [round(price * (1 + 0.04 * math.sin(step / 5 + price)), 2) for step in range(count)]
        bench.bar_file(ticker, "2023-01-03", closes).rename(bench.root / "prices" / f"{ticker}.csv")
    bench.ok("import", "bars", bench.root / "prices", "--adjustment", "raw")
    bench.portfolio("2024-06-03", *BOOK)
    given_files(bench.root)
    return bench.root


def given_files(folder):
    shutil.copytree(ROOT / "docs" / "sample", folder / "docs" / "sample")
    shutil.copytree(folder / "prices", folder / "exports")
    (folder / "prices.csv").write_text("date,open,high,low,close\n30/12/2022,370,372,368,371\n")
    fills = [["date", "ticker", "action", "shares", "price"], ["2024-06-05", "NVDA", "sell", 10, 1200]]
    (folder / "statement.xlsx").write_bytes(workbook({"Notes": [["none"]], "Fills": fills}))


def execute(command, monkeypatch):
    """The command's exit code, or None if it is skipped."""
    words = shlex.split(command.partition("\n")[0], comments=True)
    if words == ["make", "demo"]:
        build_demo(Path("demo"), clock, sessions=10)
    match words:
        case [] | ["make" | "source", *_]:
            return None
        case ["cd", folder]:
            monkeypatch.chdir(folder)
        case ["export", setting]:
            monkeypatch.setenv(*setting.split("=", 1))
        case ["clawock", *arguments] if {"up", "fetch"} & set(arguments[:3]):
            return None
        case ["clawock", *arguments, ">", target]:
            with Path(target).open("w", encoding="utf-8") as file, contextlib.redirect_stdout(file):
                return run(arguments, clock)
        case ["clawock", *arguments]:
            return run(arguments, clock)
        case _:
            return subprocess.run(["bash", "-c", command], check=False).returncode
    return 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, starting_point, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(starting_point, tmp_path / "desk"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    names = {}
    for language, title, body in _BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(body, names)
        elif language == "sh":
            for command in (found[0] for found in _COMMAND.finditer(body.replace("\\\n", " "))):
                stated = re.search(r"# exit (\d)", command)
                assert execute(command, monkeypatch) in (None, int(stated[1]) if stated else 0), command
