"""Plans, their decisions, and the log of what was proposed."""
