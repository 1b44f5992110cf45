"""Times `grade` in a new process on a synthetic year of TradingAgents logs.

python -m clawock_tests.benchmarks.grade_speed
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PRICES = Path(__file__).parents[2] / "docs" / "sample" / "prices" / "SYNCH.csv"
TICKERS = ("AAA", "BBB", "CCC", "DDD", "EEE")
RATINGS = ("Buy", "Overweight", "Hold", "Underweight", "Sell")
REPORT = "A synthetic report, as long as those of a real run. " * 1500


def write_inputs(root):
    draw, bars = random.Random(0), PRICES.read_text()
    (root / "prices").mkdir()
    for ticker in TICKERS:
        (root / "prices" / f"{ticker}.csv").write_text(bars)
        folder = root / "logs" / ticker / "TradingAgentsStrategy_logs"
        folder.mkdir(parents=True)
        for day in (line[:10] for line in bars.splitlines()[1:]):
            state = {"company_of_interest": ticker, "trade_date": day, "market_report": REPORT}
            state["final_trade_decision"] = f"**Rating**: {draw.choice(RATINGS)}\n\n{REPORT[:3000]}"
            (folder / f"full_states_log_{day}.json").write_text(json.dumps(state, indent=4))
    os.sync()


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for run in range(3):
            command = [sys.executable, "-m", "clawock_assets", "grade", "logs", "--bars", "prices", "--json"]
            start, before = time.perf_counter(), sum(os.times()[2:4])
            done = subprocess.run([*command, "--keep", f"kept{run}"], cwd=folder, capture_output=True, check=True)
            took, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
            print(f"{json.loads(done.stdout)['calls']['filed']} entries: {took:.1f} s, {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
