"""Checks, settles and scores the trades that language models propose."""
