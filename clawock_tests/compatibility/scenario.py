"""One small, synthetic desk that has used every kind of record, and the commands that read it."""

import json

from clawock_tests.domain.small_market import EXAMPLE
from clawock_tests.harness import Bench, buy, decision

NOW = "2026-03-11T12:00Z"
_ARMS = ("old_policy", "observations_only", "policy_reference")
_SCORES = "arm,seed,panel,unit,item,value\n" + "".join(
    f"old,0,accuracy,{unit},1,{unit % 3}\nnew,0,accuracy,{unit},1,{2 + unit % 4}\n" for unit in range(12)
)


class Recorder:
    """Runs commands, and keeps each one's JSON under a name."""

    def __init__(self, bench: Bench):
        self.bench, self.replies = bench, {}

    def __call__(self, name, *arguments, code=0):
        ran = self.bench.cli(*name.partition(":")[0].split(), *arguments, "--json")
        assert ran.code == code, f"{name}: {ran.err}{ran.out}"
        self.replies[name] = ran.json
        return ran.json


def fill(bench):
    """The book has 100 ACME and 2,000 USD, and 100 of 00700 that has passed its stop."""
    run, file = Recorder(bench), bench.file
    bench.at("2026-03-01T12:00Z")
    prices = {"ACME": 100, "SPY": 500, "00700": 400}
    history = [bench.bar_file(ticker, "2026-02-24", [price] * 4) for ticker, price in prices.items()]
    run("import bars", *history, "--adjustment", "raw")
    run("instrument set", "ACME", "--sector", "Tools", "--name", "Acme (synthetic)")
    run("import actions", file("actions.csv", "ticker,ex_date,kind,value\n00700,2026-02-25,dividend,1"))
    run(
        "import events", file("events.csv", "ticker,published,title,source\nACME,2026-02-26 17:00,Wins a contract,wire")
    )
    accounts = "ticker,period_end,filed,revenue\nACME,2025-12-31,2026-02-20,1000"
    run("import fundamentals", file("accounts.csv", accounts))
    book = "ticker,shares,cost_basis,lot_size\nACME,100,100,\n00700,100,500,100\nCASH:USD,2000,,\nCASH:HKD,0,,"
    run("import portfolio", file("portfolio.csv", book), "--as-of", "2026-03-02")
    run("risk ack", "hard_stop:00700")
    run("risk override", "hard_stop:00700", "--reason", "A synthetic reason", "--ttl-hours", 1)
    run("thesis set", "ACME", "intact")
    run("entry-gate assess", file("screen.json", run("entry-gate template", "ACME")))
    receipt = run("tool compute", "--arg", 'expression=ret(close("ACME"), 2)')["receipt_id"]

    forecast = {"metric": "close_above", "level": 101, "probability": 0.7, "horizon_sessions": 2}
    decisions = [
        decision("ACME", "trim", 40, above=107, valid=3),
        buy("ACME", 10, below=99.5, tool_receipts=[receipt]),
        decision("ACME", "hold", forecast=forecast),
        decision("SPY", "cut", 1),
    ]
    plan = file("plan.json", {"date": "2026-03-02", "method": "Worked example", "decisions": decisions})
    run("review", plan, code=1)
    filed = run("propose", plan, code=1)["plans"][0]["decisions"]
    arms = {arm: {"method": arm, "model": "coded-rule", "prompt": "Decide."} for arm in _ARMS}
    trial = {"start_date": "2026-03-02", "end_date": "2026-03-10", "arms": arms}
    run("evaluate-methods:register", "--register", file("trial.json", trial))
    response = {"status": "ok", "raw_response": "Trim.", "plan": {"date": "2026-03-02", "decisions": decisions[:1]}}
    run("evaluate-methods:submit", "--trial", "trial", "--arm", _ARMS[0], "--submission", file("arm.json", response))
    bench.at("2026-03-02T15:00Z")
    run("gate", plan, "--quote", "ACME=99.5", code=1)
    run("tool context", "--arg", "quotes=ACME=106")

    bench.at(NOW)
    for ticker, bars in {"ACME": EXAMPLE, "SPY": [500] * 7, "00700": [400] * 7}.items():
        bench.bars(ticker, "2026-03-02", bars)
    run("import bars:revise", bench.bar_file("SPY", "2026-03-10", [501]), "--revise")
    run("import trades", file("trades.csv", "date,ticker,action,shares,price\n2026-03-02,ACME,buy,10,99.5"))
    run("mark-followed", filed[0]["decision_id"], "--no")
    run("compare margins", "--study", "march", "--from", "2026-03-02", "--to", "2026-03-03", "--tickers", "ACME")
    run("compare sweep", "dart", "--study", "march", "--runner", "dart", "--seeds", 1)
    run("compare scores", file("scores.csv", _SCORES), "--margin", "accuracy=0.1")
    run("decide ask", "--state", "refund", "queue:choice=billing,sales", "--rule", "refund=billing", "--record")
    run("decide teach", "queue", "billing", "--state", "refund")
    (bench.root / "data" / "inbox" / "plans" / "prose.json").write_text(json.dumps("Not a plan."))
    run("run")
    return run.replies


def read(bench):
    run = Recorder(bench)
    for name in (
        *("status", "verify", "calls", "shadow", "evaluate-methods", "decision-audit", "oracle", "gate-log"),
        *("risk list", "instrument list", "discover", "decide reliability", "compare log", "codes", "tool ledger"),
    ):
        run(name)
    for kind in ("bars", "factors", "events"):
        run(f"tool observations:{kind}", "--arg", "ticker=ACME", "--arg", f"kind={kind}")
    run("evaluate-methods:trial", "--trial", "trial")
    nodes = run("trace", run.replies["calls"]["calls"][1]["decision_id"])["nodes"]
    receipt = next(node["id"] for node in nodes if node["kind"] == "receipt")
    run("tool verify", "--arg", f"receipt_id={receipt}")
    run("sql", "SELECT COUNT(*) AS bars FROM bars")
    return run.replies
