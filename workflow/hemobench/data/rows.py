"""Each row's patient, site and subgroups. These label results, and no model sees them."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.data.cells import as_typed
from hemobench.data.cohort import Cohort
from hemobench.data.counting import as_categories
from hemobench.data.dictionary import Dictionary
from hemobench.data.guessing.lines import how_to_read
from hemobench.data.guessing.roles import MAX_CATEGORIES
from hemobench.data.patients.blanks import fill_blank_ids
from hemobench.data.table import Table
from hemobench.errors import InputError

MOST_UNCUT = 5
"""A column with more numbers than this is cut into bands."""
SUBGROUP = "subgroup: "


def origins_of(tables: list[Table], cohort: Cohort, config: CohortConfig) -> pd.DataFrame:
    """Each row's patient, site and line. Without an id column, the patient is the row's group."""
    rows, dictionary = pd.DataFrame({"patient": cohort.groups + 1}), cohort.dictionary
    if patient := dictionary.patient:
        for table in tables:
            table.require([patient])
        filling = (patient, dictionary.blank_ids, dictionary.fill_down)
        tables = [fill_blank_ids(table, *filling) for table in tables]
        rows["patient"] = pd.concat(_as_typed(table, patient) for table in tables)
    rows["site"] = np.where(cohort.external, "external", "development")
    if config.external and config.external.values:
        rows["site"] = tables[0].labels(str(config.external.column))
    rows["line"] = pd.concat(table.lines for table in tables)
    return rows


def with_subgroups(
    origins: pd.DataFrame,
    read_source: Callable[[], Table],
    cohort: Cohort,
    subgroups: dict[str, list[float] | None],
) -> pd.DataFrame:
    """The source is read again only for a column that is no feature."""
    X, source = cohort.X[cohort.in_main_file], cache(read_source)
    labels = {
        SUBGROUP + name: subgroups_of(source, X, cohort.groups, cohort.dictionary, name, cuts)
        for name, cuts in subgroups.items()
    }
    rows = origins.drop(columns="line").assign(**labels, line=origins["line"])
    return rows.reset_index()


def _as_typed(table: Table, name: str) -> pd.Series:
    return table.spread(name, np.array([as_typed(cell) for cell in table[name].distinct], object))


def subgroups_of(
    source: Callable[[], Table],
    X: pd.DataFrame,
    groups: pd.Series,
    dictionary: Dictionary,
    name: str,
    cuts: list[float] | None,
) -> pd.Series:
    """The subgroup of each row of ``X``, by a feature or by any other column of the table."""
    if name in X:
        values = X[name]
    else:
        table = source()
        values = _other_column(table.only(table.rows.isin(X.index)), dictionary, name)
    if isinstance(values.dtype, pd.CategoricalDtype):
        if values.nunique() > MAX_CATEGORIES or cuts:
            reason = "holds no numbers to cut" if cuts else "has too many different values"
            raise InputError(f"'{name}' can't give subgroups: it {reason}.")
    elif cuts or values.nunique() > MOST_UNCUT:
        # The median is rounded, since it may be one patient's value.
        return _bands(values, sorted(set(cuts or [float(f"{values.median():.2g}")])))
    return as_categories(values, groups)


def _other_column(table: Table, dictionary: Dictionary, name: str) -> pd.Series:
    dictionary = dictionary.model_copy(deep=True)
    if name not in dictionary.columns or not dictionary.columns[name].is_complete:
        dictionary.columns[name] = how_to_read(table, name)
    dictionary.features = [name]
    return dictionary.read(table, training=True).X[name]


def rows_file(rows: pd.DataFrame) -> pd.DataFrame:
    """A subgroup's column takes its plain name, unless one of the fixed columns has that."""
    plain = {name: name.removeprefix(SUBGROUP) for name in rows}
    return rows.rename(columns={old: new for old, new in plain.items() if new not in rows})


def _bands(values: pd.Series, cuts: list[float]) -> pd.Series:
    names = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
    names = [f"under {cuts[0]:g}", *names, f"{cuts[-1]:g} or more"]
    return pd.cut(values, [-np.inf, *cuts, np.inf], right=False, labels=names)
