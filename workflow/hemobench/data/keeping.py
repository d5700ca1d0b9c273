"""Restricting a table's rows by the cohort's ``keep``, as to adults or to one site."""

from collections.abc import Iterable

import pandas as pd

from hemobench.config.cohort import CohortConfig, limit_in
from hemobench.config.dictionary import Column
from hemobench.data.cells import label
from hemobench.data.guessing.lines import how_to_read
from hemobench.data.reading import ReadColumn, read_column
from hemobench.data.reshaping.account import OF_A_RESULT
from hemobench.data.table import Table
from hemobench.errors import InputError, nearest


def require_as_typed(table: Table, names: Iterable[str]) -> None:
    """For names that a user has just typed, where the table is not what needs mending."""
    for name in (name for name in names if name not in table.cells):
        if table.reshaped and table.reshaped.set_aside.get(name) == OF_A_RESULT:
            raise InputError(
                f"'{name}' {OF_A_RESULT}, so it can't choose patients. To leave some results out, "
                "list its values under 'void', in the config's 'reshape'."
            )
        starts = [each for each in table.columns if each.casefold().startswith(name.casefold())]
        hint = f"Did you mean '{starts[0]}'?" if starts else nearest(name, table.columns)
        raise InputError(f"'{table.name}' has no column '{name}'. {hint}")


def not_kept(table: Table, config: CohortConfig) -> dict[str, pd.Series]:
    """For each condition, in words for the flow, the rows that fail it. A gap fails."""
    require_as_typed(table, config.keep)
    reasons = {}
    for name, texts in config.keep.items():
        if limits := [limit for text in texts if (limit := limit_in(text))]:
            values = _numbers(table, name, config)
            meets = pd.concat([limit.contains(values) for limit in limits], axis=1)
            reasons[f"'{name}' is not {' and '.join(texts)}"] = ~meets.all(axis=1)
        else:
            reasons[f"'{name}' has another value"] = ~_has_any(table, name, texts, config)
    return reasons


def column_of(table: Table, name: str, config: CohortConfig, kind: str) -> ReadColumn:
    """By the column's own line, if it has one of that kind, which knows its codes and spellings."""
    line = config.lines.get(name, Column())
    if kind == "number" and table[name].kind != "number":
        raise InputError(f"The column '{name}' of '{table.name}' holds no numbers.")
    if table.reshaped and name in table.reshaped.faults:
        raise InputError(table.reshaped.faults[name])
    is_usable = line.is_complete and line.type == kind
    return read_column(table, name, line if is_usable else how_to_read(table, name, kind))


def _numbers(table: Table, name: str, config: CohortConfig) -> pd.Series:
    if table[name].kind != "number":
        raise InputError(f"'keep' sets a limit on '{name}', which holds no numbers.")
    return column_of(table, name, config, "number").values


def _has_any(table: Table, name: str, texts: list[str], config: CohortConfig) -> pd.Series:
    """A value brings its other spellings with it."""
    labels = table.labels(name)
    for text in (text for text in texts if not (labels == label(text)).any()):
        hint = nearest(text, labels.dropna().unique())
        raise InputError(
            f"'keep' lists '{text}', but no row of '{table.name}' has that '{name}'. {hint}"
        )
    is_listed = labels.isin(map(label, texts))
    categories = column_of(table, name, config, "category").values
    return is_listed | categories.isin(categories[is_listed].dropna())
