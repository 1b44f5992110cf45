"""One partition for each session of any market."""

from datetime import UTC, date, datetime, time

import dagster as dg

from clawock_assets.services.graph.sessions import GraphSessions


def session_partitions(sessions: GraphSessions) -> dg.TimeWindowPartitionsDefinition:
    def midnight(day: date) -> datetime:
        return datetime.combine(day, time(), UTC)

    return dg.TimeWindowPartitionsDefinition(
        cron_schedule="0 0 * * 1-5",
        start=midnight(sessions.first),
        fmt="%Y-%m-%d",
        timezone="UTC",
        # Today's partition exists from its start, since its ledger is cut before any market opens.
        end_offset=1,
        exclusions=[midnight(day) for day in sessions.closures()],
    )


def range_tags(first: date, last: date) -> dict[str, str]:
    return {
        "dagster/asset_partition_range_start": first.isoformat(),
        "dagster/asset_partition_range_end": last.isoformat(),
    }
