"""SQL over the tables and the journal."""
