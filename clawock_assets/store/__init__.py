"""The workspace: configuration, tables, the journal and objects."""
