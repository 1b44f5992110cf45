"""The files of a clawock 0.4 workspace."""
