"""Bootstrap decision records: which of several methods is better, and whether the scores can tell."""
