"""Checks, settles and scores the trades that language models propose."""

__version__ = "0.1.0"
