"""A table as numbers that can be compared, with no use of its headers or of the config."""

from functools import cached_property

import numpy as np
import pandas as pd

from hemobench.data.patients.shapes import Shape, shape_of
from hemobench.data.table import Cells, Table

PROFILE_COLUMNS = 40
BLANK = -1


def id_keys(cells: Cells) -> np.ndarray:
    """For each row, a number that equal ids share, or ``BLANK``.

    A spreadsheet drops leading zeros, so they don't tell patients apart.
    """
    texts = [
        text.lstrip("0") if text and text.isdecimal() else text
        for text in cells.labels_without(cells.unknown)
    ]
    return pd.factorize(np.array(texts, object))[0][cells.codes]


def _value_keys(cells: Cells) -> np.ndarray:
    """For each row, its value's place among the column's values in order, or ``BLANK``."""
    values = cells.values if cells.kind == "number" else cells.labels_without(cells.unknown)
    return pd.factorize(values, sort=True)[0].astype(np.int32)[cells.codes]


class Survey:
    def __init__(self, table: Table, outcome: str) -> None:
        self.table, self.size = table, len(table.rows)
        names = [name for name in table.columns if name != outcome]
        self.shapes = {name: shape_of(table[name]) for name in names}
        for name in table.reshaped.tests if table.reshaped else ():  # A test is no id.
            if self.shapes.get(name) == Shape.CODE:
                self.shapes[name] = Shape.WHOLE if table[name].kind == "number" else Shape.LABEL
        self.keys = {name: _value_keys(table[name]) for name in names}
        self.outcome_name, self.outcome = outcome, _value_keys(table[outcome])

    def shaped(self, *shapes: Shape) -> list[str]:
        return [name for name, shape in self.shapes.items() if shape in shapes]

    @cached_property
    def measured(self) -> list[str]:
        """The columns of numbers with many values."""
        return self.shaped(Shape.MEASUREMENT, Shape.WHOLE)

    @cached_property
    def described(self) -> list[str]:
        """Every column that describes a patient and doesn't name one."""
        few = [name for name in self.shaped(Shape.FEW) if self.keys[name].max() > 0]
        return self.measured + few

    @cached_property
    def profile(self) -> pd.DataFrame:
        """The fullest measurements as ranks from 0 to 1, with the categories if those are few."""
        names = self.measured if len(self.measured) >= 4 else self.described
        fullest = sorted(names, key=lambda name: (self.keys[name] == BLANK).sum())
        return pd.DataFrame({name: self.ranks(name) for name in fullest[:PROFILE_COLUMNS]})

    def ranks(self, name: str) -> np.ndarray:
        keys = self.keys[name]
        counts = np.bincount(keys[keys != BLANK])
        middles = (counts.cumsum() - counts / 2) / counts.sum()
        return np.append(middles, np.nan).astype(np.float32)[keys]
