"""Rows of means, totals and the like. They are not patients."""

import numpy as np
import pandas as pd

from hemobench.data.table import FEW_VALUES, Cells, Table
from hemobench.data.words import SUMMARIES

LAST_ROWS = 12
FEWEST_MATCHES = 3


def summary_rows(table: Table) -> pd.Series:
    """Mark the rows that are statistics of the others, by a label or by their numbers alone."""
    columns = [table[name] for name in table.columns]
    numbers = [cells.values[cells.codes] for cells in columns if cells.kind == "number"]
    marked = _labelled(columns, numbers)
    marked[_last_block(numbers, marked)] = True
    return pd.Series(marked, table.rows)


def _labelled(columns: list[Cells], numbers: list[np.ndarray]) -> np.ndarray:
    """A word such as 'SD' or 'total' may be a patient's, so the numbers must bear it out."""
    has_word = [
        np.isin([text.rstrip(":") for text in cells.text], [*SUMMARIES])[cells.codes]
        for cells in columns
    ]
    marked = np.any(has_word, axis=0)
    if marked.mean() > 0.5:  # Such a word is a value in this table.
        return np.zeros_like(marked)
    if marked.any():
        others = [_Statistics(column[~marked]) for column in numbers]
        for row in np.flatnonzero(marked):
            odd = [
                each.no_patient_has(column[row])
                for each, column in zip(others, numbers, strict=True)
                if each.tells(column[row])
            ]
            marked[row] = 2 * sum(odd) > len(odd) > 0
    return marked


def _last_block(numbers: list[np.ndarray], known: np.ndarray) -> list[int]:
    """The rows that end the table, if each is a statistic of the rows above them, or is a note."""
    count = known.size
    for start in range(max(count - LAST_ROWS, FEW_VALUES), count):
        above = [_Statistics(column[:start][~known[:start]]) for column in numbers]
        rows = {row: [column[row] for column in numbers] for row in range(start, count)}
        found = [row for row, values in rows.items() if _are_statistics(values, above)]
        if start in found and all(
            row in found or known[row] or np.isnan(rows[row]).all() for row in rows
        ):
            return found
    return []


class _Statistics:
    """What a spreadsheet's user might compute of a column."""

    def __init__(self, values: np.ndarray) -> None:
        known = values[~np.isnan(values)]
        self.some = np.unique(known[: 100 * FEW_VALUES])
        self.least, self.most = known.min(initial=np.inf), known.max(initial=-np.inf)
        self.all = np.full(7, np.nan)
        if known.size > 1:
            centre = (known.mean(), np.median(known), known.std(ddof=1))
            self.all = np.array([*centre, self.least, self.most, known.sum(), known.size])

    def tells(self, value: float) -> bool:
        """In a column of a few codes, any patient has the least, the most or the median."""
        return not np.isnan(value) and (self.some.size > FEW_VALUES or value not in self.some)

    def equal(self, value: float) -> np.ndarray:
        """Which statistics round to a value."""
        return abs(self.all - value) <= _rounding(value)

    def no_patient_has(self, value: float) -> bool:
        """Whether a value is a statistic, is out of range, or has more decimals than any other."""
        finer = _rounding(value) < min(map(_rounding, self.some), default=1)
        return bool(self.equal(value).any() or not self.least <= value <= self.most or finer)


def _are_statistics(values: list[float], columns: list[_Statistics]) -> bool:
    """Whether nearly all of a row's numbers are one statistic of their columns, once rounded."""
    matches = [
        column.equal(value)
        for value, column in zip(values, columns, strict=True)
        if column.tells(value)
    ]
    most = np.sum(matches, axis=0).max(initial=0)
    return bool(most >= max(FEWEST_MATCHES, 0.75 * len(matches)))


def _rounding(value: float) -> float:
    decimals = len(f"{value:.6f}".rstrip("0").partition(".")[2])
    return 0.501 * 10.0**-decimals
