"""Frozen prospective comparisons: three methods, one book, and everything fixed before the first session."""
