"""Small pieces of English."""

from collections.abc import Iterable


def counted(count: float, noun: str, singular: str = "", plural: str = "") -> str:
    """A number with its noun, and with whichever form of a verb agrees.

    >>> counted(1, "row", "is", "are"), counted(1200, "patient")
    ('1 row is', '1,200 patients')
    """
    words = (noun, singular) if count == 1 else (f"{noun}s", plural)
    return " ".join(filter(None, (f"{count:,.0f}", *words)))


def joined(parts: Iterable[str], last: str = "and") -> str:
    """
    >>> joined("abc")
    'a, b and c'
    """
    *others, final = list(parts) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def named(column: str) -> str:
    """A header with no letter in it is quoted, or a sentence would read it as a quantity.

    >>> named("CRP"), named("12")
    ('CRP', '‘12’')
    """
    return column if any(map(str.isalpha, column)) else f"‘{column}’"


def all_named(columns: Iterable[str]) -> str:
    return joined(map(named, columns))


def capitalised(text: str) -> str:
    """Unlike ``str.capitalize``, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]
