"""Times the factors asset's rows on a synthetic market: python -m clawock_tests.benchmarks.factor_range"""

import resource

import numpy as np

from clawock_assets.domain.facts.factor_table import factor_table
from clawock_tests.benchmarks.timing import announced
from clawock_tests.domain.facts.invented import close_of, day, facts, market, report, rows_after, sessions, walk

TICKERS, SESSIONS, EVENTS_EACH = 500, 2500, 40


def main():
    random = np.random.default_rng(0)
    sectors = {f"T{n:03}": f"Sector {n % 11}" for n in range(TICKERS)}
    reports = [
        report("Results", close_of(int(n)), "earnings", ticker=ticker, eps_actual=random.normal(), eps_estimate=0)
        for ticker in sectors
        for n in random.integers(SESSIONS, size=EVENTS_EACH)
    ]
    data = market({ticker: walk(random, SESSIONS) for ticker in sectors}, sectors=sectors, reports=reports)
    announced("Every row", lambda: factor_table(facts(data), "US", sessions(SESSIONS)))
    announced("One day's rows", lambda: rows_after(facts(data), SESSIONS - 1))
    announced("The same, registered a year before", lambda: rows_after(facts(data, day(SESSIONS - 252)), SESSIONS - 1))
    announced("The same, registered at the start", lambda: rows_after(facts(data, day(0)), SESSIONS - 1))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    main()
