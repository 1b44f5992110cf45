"""Markets, instruments, sessions, bars, corporate actions and events."""
