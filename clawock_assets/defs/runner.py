"""Runs the daily job in this process, recorded in the instance that `clawock up` shows."""

import os

import dagster as dg

from clawock_assets.defs import jobs
from clawock_assets.defs.build import build_definitions
from clawock_assets.defs.dead_runs import CLI_TAGS, cli_lock, fail_dead_runs
from clawock_assets.defs.partitions import range_tags
from clawock_assets.domain.core.errors import RefusalError
from clawock_assets.services.desk import Desk
from clawock_assets.services.graph.instance import QUICK_BOOKKEEPING, prepare_home
from clawock_assets.services.graph.pending import Pending, RunReport


def run_sessions(desk: Desk, pending: Pending) -> RunReport:
    first, last = pending.sessions[0], pending.sessions[-1]
    home = prepare_home(desk)
    os.environ.update(QUICK_BOOKKEEPING)
    job = build_definitions(desk, first).resolve_job_def(jobs.daily.name)
    with dg.DagsterInstance.from_config(str(home)) as instance:
        fail_dead_runs(desk, instance)
        with cli_lock(desk):
            result = job.execute_in_process(
                instance=instance,
                tags=range_tags(first, last) | CLI_TAGS,
                run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                raise_on_error=False,
            )
    if not result.success:
        errors = [(event.step_key, event.step_failure_data.error) for event in result.get_step_failure_events()]
        causes = "; ".join(f"{step}: {(error.cause or error).message.strip()}" for step, error in errors if error)
        raise RefusalError(f"Run {result.run_id} failed. {causes} Its log is in `clawock up`.")
    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    notes = tuple(f"{c.check_name}: {c.metadata['found'].value}. {c.metadata['what_to_do'].value}" for c in failed)
    ok = not pending.warnings and all(check.severity is dg.AssetCheckSeverity.WARN for check in failed)
    return RunReport(result.run_id, first, last, len(pending.sessions), (*pending.warnings, *notes), ok)
