"""Columns that seem to be in two units, or in another unit than in training."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from hemobench.config.writing import as_yaml
from hemobench.data.cells import TITRE, unit_key
from hemobench.data.dictionary import Dictionary, Features
from hemobench.data.notes import Note
from hemobench.data.reading import ReadColumn, Status, mixed_units
from hemobench.data.table import Table
from hemobench.data.words import SHORTER_TIMES
from hemobench.errors import InputError, listed

SHIFT = 4.5
"""A median so many times the training rows' is nearer a tenfold change than none."""
FEWEST_VALUES = 5


class Range(NamedTuple):
    """A number's values in training: the least, the 5th, 50th and 95th percentiles, the most."""

    least: float
    low: float
    middle: float
    high: float
    most: float

    def outside(self, values: pd.Series) -> pd.Series:
        return (values < self.least) | (values > self.most)

    def far_outside(self, values: pd.Series) -> pd.Series:
        slack = (self.most - self.least) / 2
        too_small = (values > 0) & (values < self.least / 3)
        return (values > self.most + slack) | (values < self.least - slack) | too_small


def ranges_of(X: pd.DataFrame, patients: pd.Series) -> dict[str, Range]:
    numbers = X.select_dtypes(float).dropna(axis=1, how="all")
    return {name: range_of(values, patients) for name, values in numbers.items()}


def range_of(values: pd.Series, patients: pd.Series) -> Range:
    """The percentiles get printed, so an often-tested patient counts once in them."""
    once_each = values.dropna()[~patients[values.dropna().index].duplicated()]
    low, middle, high = once_each.quantile([0.05, 0.5, 0.95])
    return Range(values.min(), low, middle, high, values.max())


def check_one_unit(
    table: Table, features: Features, dictionary: Dictionary, confirmed: Collection[str]
) -> list[Note]:
    """Refuse a training column whose cells are in two units. Warn of one that only might be."""
    notes = []
    for name, column in features.columns.items():
        line, cells = dictionary.columns[name], table[name]
        if line.type != "number" or name in confirmed:
            continue
        strange = (cells.unit != "") & (cells.unit != TITRE)
        unread = table.spread(name, strange) & (column.status == Status.UNREADABLE)
        if column.new_unit or unread.sum() > 2 or _bare_numbers_differ(column):
            row = (unread | column.stated_unit).idxmax()
            unit = column.new_unit or table.spread(name, cells.unit)[row]
            raise mixed_units(table, name, None, unit, table.where(row))
        notes += _check_one_scale(table, name, column.values)
    return notes


def _check_one_scale(table: Table, name: str, values: pd.Series) -> list[Note]:
    if (parts := _two_scales(values)) is None:
        return []
    small, large = parts
    a_hundredfold = 50 < large.median() / small.median() < 200
    if a_hundredfold and small.max() <= 1 < large.min() and large.max() <= 100:
        raise InputError(
            f"The column '{name}' of '{table.name}' seems to mix fractions, as in "
            f"{table.where(small.index.min())}, with percentages, as in "
            f"{table.where(large.index.min())}. A spreadsheet stores 63% as 0.63. Put it all on "
            f"one scale or, if it is right, add 'confirm: {as_yaml([name])}' under 'cohort'."
        )
    if min(len(small), len(large)) < 2 * FEWEST_VALUES:
        return []
    text = f"The values of '{name}' fall into two groups that lie far apart."
    return [Note(f"{text} Is it recorded in two units?", warning=True)]


def _bare_numbers_differ(column: ReadColumn) -> bool:
    """Whether the cells that state a unit are on another scale than those that don't."""
    results = column.values[(column.status != Status.LIMIT) & (column.values > 0)]
    stated = column.stated_unit[results.index]
    few, many = sorted((results[stated], results[~stated]), key=len)
    if few.empty:
        return False
    apart = not many.min() <= few.median() <= many.max()
    return apart and not 1 / 2 < few.median() / many.median() < 2 and len(many) >= FEWEST_VALUES


def _two_scales(values: pd.Series) -> tuple[pd.Series, pd.Series] | None:
    """The lower and the upper values, if a wide empty stretch parts two groups of many values."""
    ordered = values[values > 0].sort_values()
    steps = np.diff(np.log(ordered.to_numpy()))[2:-2]
    if not steps.size or steps.max() < np.log(2.5):
        return None
    small, large = ordered.iloc[: steps.argmax() + 3], ordered.iloc[steps.argmax() + 3 :]
    if min(small.nunique(), large.nunique()) < 3 or min(len(small), len(large)) < len(ordered) / 50:
        return None
    far_apart = large.median() > 7 * small.median()
    return (small, large) if far_apart and small.max() < 30 * small.min() else None


def check_same_units(
    table: Table,
    features: Features,
    ranges: dict[str, Range],
    confirmed: Collection[str],
    remedy: str,
) -> None:
    """Refuse another table's columns that seem to be in other units than the training table's."""
    for name, column in features.columns.items():
        if column.new_unit and name not in confirmed:
            stated = (
                column.values[column.stated_unit] if column.stated_unit.any() else column.values
            )
            far = name in ranges and ranges[name].far_outside(stated).any()
            if far or unit_key(column.new_unit) in SHORTER_TIMES:
                raise InputError(
                    f"'{table.name}' gives '{name}' in '{column.new_unit}', which seems not to be "
                    f"its unit in training. Convert it or, if it is right, {remedy}."
                )
    suspects = [
        name
        for name, usual in ranges.items()
        if name not in confirmed and _shifted(features.X[name].dropna(), usual)
    ]
    if suspects:
        raise InputError(
            f"In '{table.name}', the values of {listed(suspects)} lie far outside the training "
            f"range. Are they in other units? If they are right, {remedy}."
        )


def _shifted(values: pd.Series, usual: Range) -> bool:
    if usual.far_outside(values).sum() > max(1, len(values) / 2):
        return True
    # A skewed assay's range is wide enough to hide a tenfold change, but its median isn't.
    if len(values) < FEWEST_VALUES or usual.least < 0 or min(usual.middle, values.median()) <= 0:
        return False
    spread = np.log(usual.high / usual.middle) / 1.645
    by_chance = 3 * 1.25 * spread / np.sqrt(len(values))
    return bool(abs(np.log(values.median() / usual.middle)) > max(np.log(SHIFT), by_chance))
