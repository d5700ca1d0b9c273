"""Units that differ by a power of ten alone, and so convert whatever is measured."""

from hemobench.data.cells import unit_key

_PREFIXES = {
    "k": 3,
    "": 0,
    "d": -1,
    "c": -2,
    "m": -3,
    "u": -6,
    "mc": -6,
    "n": -9,
    "p": -12,
    "f": -15,
}
_BASES = {"g": "g", "mol": "mol", "eq": "eq", "osm": "osm", "l": "l", "u": "u", "iu": "u"}
_AMOUNTS = {
    **{
        prefix + text: (base, power)
        for text, base in _BASES.items()
        for prefix, power in _PREFIXES.items()
    },
    **{f"10{power}": ("count", power) for power in (3, 6, 9, 12)},
    **{"": ("count", 0), "#": ("count", 0), "cells": ("count", 0), "k": ("count", 3)},
    **{"mm3": ("l", -6), "cumm": ("l", -6), "100ml": ("l", -1)},
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), ("s", 0)),
}
"""Each amount's kind, and its power of ten."""


def factor_between(unit: str, usual: str) -> float | None:
    """What a value in one unit is multiplied by to be in another. None if that needs the test.

    >>> factor_between("g/L", "g/dL"), factor_between("K/uL", "x10^9/L")
    (0.1, 1.0)
    >>> factor_between("mg/dL", "mmol/L") is None
    True
    """
    ours, theirs = (unit_key(each).split("/") for each in (unit, usual))
    if len(ours) != len(theirs):
        return None
    power = 0
    for place, parts in enumerate(zip(ours, theirs, strict=True)):
        (kind, size), (usual_kind, usual_size) = (_AMOUNTS.get(part, (part, 0)) for part in parts)
        if kind != usual_kind:
            return None
        power += (size - usual_size) * (-1 if place else 1)
    return float(f"1e{power}")
