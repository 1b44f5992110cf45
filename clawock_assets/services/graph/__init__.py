"""What the asset graph does, with no Dagster in it."""
