"""What a column's own values say of whether it could be an id."""

from enum import Enum, auto

import numpy as np
import pandas as pd

from hemobench.data.dates import are_dates
from hemobench.data.table import FEW_VALUES, Cells

ABOVE_ANY_AGE = 130
CALENDAR_YEARS = (1890, 2100)
FLAT = 0.35
"""The middle half of evenly spread values spans half their range, and of a test's far less."""


class Shape(Enum):
    CODE = auto()
    """Numbers or text such as no test gives."""
    LABEL = auto()
    """Many different names, dates or phrases."""
    WHOLE = auto()
    """Whole numbers, which could be an id or a measurement."""
    MEASUREMENT = auto()
    FEW = auto()
    """Too few different values to tell patients apart."""


def shape_of(cells: Cells) -> Shape:
    known = ~cells.unknown
    if cells.kind == "empty" or known.sum() < FEW_VALUES:
        return Shape.FEW
    if cells.kind == "number":
        values = cells.values[cells.codes]
        return _shape_of_numbers(values[~np.isnan(values)])
    if cells.kind == "date":
        return Shape.LABEL
    texts = pd.Series(cells.labels[known][:1000])
    counts = cells.counts[known]
    pressures = texts.str.fullmatch(r"(?:[12]\d|[6-9])\d ?/ ?(?:1[0-4]|[3-9])\d").mean() > 0.9
    coded = texts.str.fullmatch(r"(?:\w+ )?\S*\d\S*").mean() > 0.9 and not pressures
    many = counts.size > min(3 * FEW_VALUES, counts.sum() / 5)
    return Shape.CODE if coded and many else Shape.LABEL


def _shape_of_numbers(numbers: np.ndarray) -> Shape:
    distinct = np.unique(numbers)
    if distinct.size < FEW_VALUES:
        return Shape.FEW
    if are_dates(pd.Series(distinct)) and not (
        is_dense(distinct) and distinct.size == numbers.size
    ):
        return Shape.LABEL
    if distinct[0] < 0 or (distinct % 1).any():
        return Shape.MEASUREMENT
    is_code = _is_serial(numbers, distinct) or _is_long(distinct) or _never_meet(numbers, distinct)
    return Shape.CODE if is_code else Shape.WHOLE


def is_dense(distinct: np.ndarray) -> bool:
    return bool(np.ptp(distinct) < 1.2 * distinct.size)


def _is_flat(distinct: np.ndarray) -> bool:
    low, high = np.quantile(distinct, [0.25, 0.75])
    return bool(high - low >= FLAT * np.ptp(distinct))


def come_in_runs(values: np.ndarray, distinct: int) -> bool:
    """Whether the rows of each of so many different values stand together."""
    return bool(np.count_nonzero(np.diff(values)) + 1 == distinct)


def _are_years(distinct: np.ndarray) -> bool:
    return bool(CALENDAR_YEARS[0] <= distinct[0] and distinct[-1] <= CALENDAR_YEARS[1])


def _starts_as_no_age_does(distinct: np.ndarray) -> bool:
    return bool(distinct[0] <= 1 or (distinct[0] > 100 and not _are_years(distinct)))


def _is_serial(numbers: np.ndarray, distinct: np.ndarray) -> bool:
    """Whether whole numbers count the rows, or count patients who have a few rows each."""
    if not is_dense(distinct):
        return False
    if distinct.size > 0.8 * numbers.size:
        return True
    in_runs = come_in_runs(numbers, distinct.size)
    few_each = distinct.size >= 2 * FEW_VALUES and numbers.size <= 3 * distinct.size
    return bool(in_runs and few_each and _starts_as_no_age_does(distinct))


def _is_long(distinct: np.ndarray) -> bool:
    """Codes of five digits or more are of one length, unrounded, and have no typical value."""
    one_length = distinct[0] >= 1e4 and distinct[-1] < 10 * distinct[0]
    unrounded = (distinct % 10 > 0).mean() > 0.5
    return bool(one_length and unrounded and (distinct[0] >= 1e6 or _is_flat(distinct)))


def _never_meet(numbers: np.ndarray, distinct: np.ndarray) -> bool:
    """So many measurements in so narrow a range would often be equal by chance."""
    low, high = np.quantile(distinct, [0.25, 0.75])
    by_chance = distinct.size**2 / (4 * (high - low))
    return bool(by_chance >= 8 and numbers.size - distinct.size <= by_chance / 10)


def could_number_patients(numbers: np.ndarray) -> bool:
    """Whether whole numbers whose rows are alike are an id, and not an age or a height."""
    distinct = np.unique(numbers)
    in_runs, is_sorted = come_in_runs(numbers, distinct.size), bool((np.diff(numbers) >= 0).all())
    if in_runs and not is_sorted and distinct.size >= 3 * FEW_VALUES:
        return True  # Among so many patients, two would share an age.
    if distinct[-1] > 2 * ABOVE_ANY_AGE and not _are_years(distinct):
        return True
    if is_dense(distinct) and (in_runs or distinct.size >= 2 * FEW_VALUES):
        return _starts_as_no_age_does(distinct) or (in_runs and distinct[0] > 100)
    return bool(in_runs and is_sorted and distinct[-1] > ABOVE_ANY_AGE and _is_flat(distinct))
