"""The clawock command."""
