"""Replays trials in this process, recorded in the instance that `clawock up` shows."""

from collections.abc import Sequence
from datetime import date

import dagster as dg

from clawock_assets.defs.build import build_definitions
from clawock_assets.defs.dead_runs import CLI_TAGS, cli_lock, fail_dead_runs
from clawock_assets.defs.trials import AS_OF_TAG, TRIALS, replay_trial_job
from clawock_assets.domain.core.errors import RefusalError
from clawock_assets.domain.evaluation.trials.records import TrialReplayed
from clawock_assets.services.desk import Desk
from clawock_assets.services.graph.instance import prepare_home
from clawock_assets.services.trials.archive import find_trial


def run_replays(desk: Desk, trial_ids: Sequence[str], as_of: date | None = None) -> list[TrialReplayed]:
    job = build_definitions(desk).resolve_job_def(replay_trial_job.name)
    tags = CLI_TAGS | ({AS_OF_TAG: as_of.isoformat()} if as_of else {})
    replayed = []
    with dg.DagsterInstance.from_config(str(prepare_home(desk))) as instance:
        fail_dead_runs(desk, instance)
        instance.add_dynamic_partitions(str(TRIALS.name), trial_ids)
        for trial_id in trial_ids:
            with cli_lock(desk):
                result = job.execute_in_process(
                    instance=instance,
                    partition_key=trial_id,
                    tags=tags,
                    run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                    raise_on_error=False,
                )
            if not result.success:
                raise RefusalError(f"Run {result.run_id} failed. Its log is in `clawock up`.")
            replayed += [one.body for one in find_trial(desk, trial_id).replays if one.body.run_id == result.run_id]
    return replayed
