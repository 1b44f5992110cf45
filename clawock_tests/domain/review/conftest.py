import pytest

from clawock_tests.harness import Bench


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """For reviews only, which store nothing. Plans are dated Monday 2026-03-16.

    ACME closes at 100 until then and at 110 on that day. The book holds 100 ACME, 250 of 00700 in lots of 100,
    70 of 00005 whose lot is not known, and 10 each of LATE and GONE; it has 10,000 USD and 100,000 HKD.
    """
    bench = Bench(tmp_path_factory.mktemp("review"))
    bench.bars("ACME", "2026-03-02", [100] * 10 + [110] * 3)
    bench.bars("OTHER", "2026-03-02", [50] * 13)
    bench.bars("DEAR", "2026-03-02", [10_000] * 13)
    bench.bars("00700", "2026-03-02", [400] * 13)
    bench.bars("00005", "2026-03-02", [60] * 13)
    for ticker, sessions in {"LATE": 7, "GONE": 6, "WEEK": 6, "OLD": 5}.items():
        bench.bars(ticker, "2026-03-02", [20] * sessions)
    rows = ["ACME,100,100,", "00700,250,400,100", "00005,70,60,", "LATE,10,20,", "GONE,10,20,"]
    bench.portfolio("2026-03-03", *rows, "CASH:USD,10000,,", "CASH:HKD,100000,,")
    events = ["ticker,published,title", "ACME,2026-03-13 17:00,Early", "ACME,2026-03-16 08:00,Late"]
    bench.ok("import", "events", bench.file("events.csv", "\n".join(events)))
    return bench
