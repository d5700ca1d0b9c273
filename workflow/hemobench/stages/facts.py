"""A count or an event in one fit. The table 'fitting' gives an account of them all."""

from collections.abc import Mapping
from typing import NamedTuple


class Fact(NamedTuple):
    fact: str
    value: float


class Chosen(NamedTuple):
    """One choice that was made in one fit. The table 'choices' counts them."""

    choice: str
    value: str


def facts_of(values: Mapping[str, float]) -> list[NamedTuple]:
    return [Fact(name, float(value)) for name, value in values.items()]


class ExcludedRows(NamedTuple):
    """The held-out rows of one split that a method could not score."""

    row_count: int
