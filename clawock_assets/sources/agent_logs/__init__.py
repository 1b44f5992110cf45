"""Other agents' logs, read into one form of entry."""

from clawock_assets.sources.agent_logs.reader import LOG_SUFFIXES, AgentLog, NotALogError, read_log

__all__ = ["LOG_SUFFIXES", "AgentLog", "NotALogError", "read_log"]
