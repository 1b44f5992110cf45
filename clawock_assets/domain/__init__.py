"""Pure functions and immutable records. Nothing here reads a file or the clock."""
