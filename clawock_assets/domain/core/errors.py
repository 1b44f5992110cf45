"""Errors that a user can act on. Each message names the cause and the fix."""


class ClawockError(Exception):
    """Shown as its message alone, never as a traceback."""


class InputError(ClawockError):
    """Bad usage, or a file that cannot be read."""


class RefusalError(ClawockError):
    """The request was understood, and cannot be honoured."""


class DamageError(RefusalError):
    """Something stored is no longer what was written."""


def quoted(text: object, limit: int = 60) -> str:
    """Someone else's text, made short and harmless enough to stand in a one-line message."""
    shown = str(text)
    return repr(shown if len(shown) <= limit else shown[:limit] + "...")
