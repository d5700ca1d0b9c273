"""Errors that the user can mend. They are shown as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something is wrong with a file, a setting or a command, and the message says what."""


def nearest(name: object, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name most like ``name``, or else lists some."""
    folded = {option.casefold(): option for option in valid}
    close = get_close_matches(str(name).casefold(), folded, n=1, cutoff=0.5)
    if close:
        return f"Did you mean '{folded[close[0]]}'?"
    return f"Choose from {listed(folded.values())}." if folded else ""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote some names for a message."""
    quoted = [f"'{name}'" for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more
