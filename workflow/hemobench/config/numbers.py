"""Parsing the numbers that a user types in an option or a config.

A point is a decimal point. A comma may be a decimal comma, a thousands separator or a list
separator, so a text with more than one plausible reading raises ValueError.
"""

import operator
import re
import unicodedata
from decimal import Decimal
from math import isfinite
from typing import Any, NamedTuple

from hemobench.wording import joined

_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+),\d+", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,' ])\d{3}(?:\1\d{3})*(?:\.\d+)?", re.ASCII)
_GROUPED_BY_POINTS = re.compile(r"[-+]?[1-9]\d{0,2}(?:\.000|(?:\.\d{3}){2,})", re.ASCII)
_LEADING_ZERO = re.compile(r"0\d")
_SIGNED = re.compile(r"(?P<sign>[<>]=?)? ?(?P<number>.*)")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_PHRASES = {">=": "{} or more", ">": "over {}", "<=": "{} or less", "<": "under {}"}
_COMPLEMENTS = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
_REPLACEMENTS = str.maketrans({"−": "-", "–": "-", "’": "'", "≥": ">=", "≤": "<="})


class Limit(NamedTuple):
    """A comparison with a number, such as a cut-off or a bound under 'keep'."""

    sign: str
    value: float

    def contains(self, values: Any) -> Any:
        """Return whether each of values satisfies the comparison."""
        return _OPERATORS[self.sign](values, self.value)

    @property
    def complement(self) -> Limit:
        return Limit(_COMPLEMENTS[self.sign], self.value)

    def format_phrase(self) -> str:
        """Return the comparison in words.

        >>> Limit(">=", 1e6).format_phrase(), Limit("<", 12).format_phrase()
        ('1000000 or more', 'under 12')
        """
        return _PHRASES[self.sign].format(format_number(self.value))

    def __str__(self) -> str:
        return f"{self.sign} {format_number(self.value)}"


def format_number(value: float) -> str:
    """Return value with no exponent and no thousands separator."""
    return format(Decimal(repr(float(value) + 0.0)).normalize(), "f")


def parse_number(text: str, *, may_be_list: bool = False) -> float:
    """Return the one finite number that text can mean.

    With may_be_list, a text that also reads as a rising list, as 10,12 does, is ambiguous.

    >>> [parse_number(text) for text in ("-2.5", "0,5", "10,12", "1,000.5", "1 000")]
    [-2.5, 0.5, 10.12, 1000.5, 1000.0]
    """
    text = _normalize(text)
    readings = [[value] for value in _get_readings(text)]
    items = _split_list(text) if may_be_list and "." not in text else []
    if readings and items and items[0] and _is_rising(items):
        readings.append(items)
    return _select_only_reading(text, readings)[0]


def parse_positive_numbers(text: str) -> list[float]:
    """Return the numbers in a comma-separated list, or the one number that text is.

    >>> [parse_positive_numbers(text) for text in ("30,365", "1,5", "365,30,7", "0,5")]
    [[30.0, 365.0], [1.0, 5.0], [365.0, 30.0, 7.0], [0.5]]
    """
    text = _normalize(text)
    items, readings = _split_list(text), [[value] for value in _get_readings(text)]
    if items and min(items) > 0:
        is_usual_list = _is_rising(items) and not re.fullmatch(r"\d,\d{3}", text)
        readings = [items] if is_usual_list else [*readings, items]
    elif items and not readings:
        readings = [items]
    numbers = _select_only_reading(text, readings)
    if min(numbers) <= 0:
        raise ValueError(f"'{text}' must be greater than 0.")
    return numbers


def parse_limit(text: str, *, may_be_list: bool = False) -> Limit:
    """Return the comparison in a text such as '<12'. A bare number means '>='."""
    sign, number = _SIGNED.findall(_normalize(text))[0]
    return Limit(sign or ">=", parse_number(number, may_be_list=may_be_list))


def parse_count(text: str) -> int:
    """Return a whole number of 1 or more."""
    count = parse_number(text)
    if count < 1 or not count.is_integer():
        raise ValueError(f"'{text}' is not a whole number of 1 or more.")
    return int(count)


def parse_risk(text: str) -> float:
    """Return a probability strictly between 0 and 1, from a fraction or a percentage."""
    number, percent_sign, rest = _normalize(text).partition("%")
    risk = parse_number(number + rest) / (100 if percent_sign else 1)
    if rest or not 0 < risk < 1:
        raise ValueError(f"'{text}' is not a risk such as 0.1 or 10%.")
    return risk


def _normalize(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_REPLACEMENTS).split())


def _get_readings(text: str) -> list[float]:
    """Return each finite number that text is under some convention for its separators."""
    spellings = []
    if _PLAIN.fullmatch(text):
        spellings.append(text)
    if _GROUPED.fullmatch(text):
        spellings.append(re.sub(r"[,' ]", "", text))
    if _DECIMAL_COMMA.fullmatch(text) or _GROUPED_BY_POINTS.fullmatch(text):
        spellings.append(re.sub(r"[.' ]", "", text).replace(",", "."))
    return list(filter(isfinite, map(float, spellings)))


def _split_list(text: str) -> list[float]:
    """Return the items of a list of two or more plain numbers, or [] if text is not one."""
    items = [item.strip() for item in text.split(",")]
    is_list = all(_PLAIN.fullmatch(item) and not _LEADING_ZERO.match(item) for item in items)
    numbers = list(map(float, items)) if is_list and len(items) > 1 else []
    return numbers if all(map(isfinite, numbers)) else []


def _is_rising(numbers: list[float]) -> bool:
    return numbers == sorted(set(numbers))


def _select_only_reading(text: str, readings: list[list[float]]) -> list[float]:
    if not readings:
        raise ValueError(f"'{text}' is not one finite number, such as 12 or 0.5, with no unit.")
    if len(readings) == 1:
        return readings[0]
    phrases = [
        ("the list " if len(numbers) > 1 else "") + joined(map(format_number, numbers))
        for numbers in readings
    ]
    raise ValueError(
        f"'{text}' is ambiguous: it could be {joined(phrases, 'or')}. Write a number with a "
        "decimal point and no thousands separator."
    )
