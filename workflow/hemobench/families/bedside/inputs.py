"""The final model's inputs, as a reader meets them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hemobench.families.bedside.settings import Category, Intercept, Term
from hemobench.models.additive import Scale
from hemobench.reporting.study import FinishedStudy, where


@dataclass(frozen=True)
class Input:
    name: str
    unit: str
    terms: list[Term]
    """One for a number, and one for each value of a category, or for the second of two."""
    levels: list[str] | None
    taken_as_missing: list[str]
    """The cohort's other categories, which too few of the training patients had."""

    @property
    def usual(self) -> float | str:
        """What a gap takes."""
        if self.levels is None:
            return self.terms[0].usual
        others = [
            level for level in self.levels if level not in [term.level for term in self.terms]
        ]
        return next(
            (str(term.level) for term in self.terms if term.usual), (others or self.levels)[0]
        )

    def adds(self, value: float | str) -> float:
        """To the log odds."""
        if self.levels is not None:
            return sum(_adds(term, float(term.level == value)) for term in self.terms)
        return _adds(self.terms[0], float(value))


def _adds(term: Term, value: float) -> float:
    z = Scale(*(getattr(term, field) for field in Scale._fields)).z(np.array(value))
    return float(term.line * z + term.curve * z**2)


def intercept_of(study: FinishedStudy) -> float:
    return float(study.final(Intercept)["value"].iloc[0])


def inputs_of(study: FinishedStudy) -> Iterator[Input]:
    """In the order chosen."""
    for name, rows in study.final(Term).groupby("name", sort=False):
        line = study.cohort.dictionary.columns[name]
        terms = [
            Term(*row)._replace(level=None if pd.isna(row[1]) else row[1])
            for row in rows[list(Term._fields)].itertuples(index=False)
        ]
        known = list(where(study.final(Category), name=name).get("level", ()))
        others = [level for level in line.levels or () if level not in known]
        yield Input(name, line.unit or "", terms, known or line.levels, others)


def plain(value: float | str) -> str:
    """
    >>> plain(265000.0), plain(0.00004), plain("male")
    ('265000', '0.00004', 'male')
    """
    return value if isinstance(value, str) else np.format_float_positional(value, trim="-")
