"""A whole line of the dictionary for one column."""

import pandas as pd

from hemobench.config.dictionary import Column
from hemobench.data.guessing.categories import category_line
from hemobench.data.guessing.numbers import number_line
from hemobench.data.guessing.roles import (
    has_endless_texts,
    is_laboratory_result,
    unfit_by_its_cells,
    unfit_by_its_values,
)
from hemobench.data.patients.shapes import Shape
from hemobench.data.reading import read_column
from hemobench.data.table import Table
from hemobench.errors import InputError

CODES = ([0, 1], [1, 2], [-1, 1])
"""A column with just one of these pairs of values is a category."""


def how_to_read(table: Table, name: str, as_type: str | None = None) -> Column:
    """The type, unit, spellings and codes of a column, whatever it is for."""
    cells, earlier = table[name], table.reshaped.lines.get(name) if table.reshaped else None
    if earlier and as_type in (None, earlier.type):
        return earlier
    if cells.kind not in ("number", "empty") and as_type != "number":
        return category_line(table, name, table.missing_codes.get(name, []))
    line = number_line(table, name)
    if as_type == "category" or (not as_type and _holds_codes(table, name, line)):
        category = category_line(table, name, line.missing)
        return category.changed(doubt=category.doubt or line.doubt)
    return line


def _holds_codes(table: Table, name: str, line: Column) -> bool:
    cells = table[name]
    if len(cells.distinct) > 1000 or line.numbers or line.unit:
        return False
    results = cells.numeric & ~pd.Index(cells.labels).isin(line.missing)
    values = sorted(set(cells.values[results]))
    labelled = set(cells.labels[results]) <= table.value_labels.get(name, {}).keys()
    ticked = values == [1] and "" in cells.labels
    return values in CODES or ticked or (labelled and len(values) > 1)


def guess_line(
    table: Table, name: str, shape: Shape, y: pd.Series, patients: pd.Series, is_category: bool
) -> Column:
    """``y`` and ``patients`` give each row's outcome and patient."""
    if is_category:
        return Column(type="category")
    if line := unfit_by_its_cells(table, name, shape):
        return line
    line = completed(table, name, Column())
    return unfit_by_its_values(name, _near_enough(table, name, line), y, patients) or line


def completed(table: Table, name: str, line: Column) -> Column:
    """Fill in a line that has no type, or no categories, and keep whatever it does say."""
    if line.is_complete:
        return line
    if table[name].kind == "date" or has_endless_texts(table[name]):
        raise InputError(f"'{name}' can't be a feature: it holds dates or free text.")
    guessed = how_to_read(table, name, line.implied_type)
    values = _near_enough(table, name, guessed)
    guessed = guessed.changed(laboratory=is_laboratory_result(name, guessed, values))
    said = line.model_fields_set - {"type", "doubt"} - (set() if line.values else {"values"})
    return guessed.changed(**{key: getattr(line, key) for key in said})


def _near_enough(table: Table, name: str, line: Column) -> pd.Series:
    """A column's values, to judge it by. Units and decimal marks are settled when it is read."""
    if line.type == "category":
        return read_column(table, name, line).values
    values = table.spread(name, table[name].values)
    return values.mask(values.isin(pd.to_numeric(pd.Series(line.missing), errors="coerce")))
