"""Lengths of time, as a config gives them."""

import re
from typing import Literal

from hemobench.config.numbers import parse_number

TimeUnit = Literal["seconds", "minutes", "hours", "days", "weeks", "months", "years"]
SECONDS_IN: dict[TimeUnit, int] = {
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "days": 86_400,
    "weeks": 604_800,
    "months": 2_629_800,
    "years": 31_557_600,
}


def seconds_in(text: str) -> float:
    """
    >>> seconds_in("-2 h"), seconds_in("1.5d"), seconds_in("0")
    (-7200.0, 129600.0, 0.0)
    """
    match = re.fullmatch(r"([-+−]?[\d.,]+) ?([a-z]*)", text.casefold())
    if match and not parse_number(match[1]):
        return 0.0
    for unit, seconds in SECONDS_IN.items():
        if match and match[2] not in ("", "m") and unit.startswith(match[2]):
            return parse_number(match[1]) * seconds
    raise ValueError(f"'{text}' is not a length of time with its unit, such as 48h or 7d.")
