"""From one test's results in the window to a cell for each patient."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hemobench.config.dictionary import Column
from hemobench.config.writing import as_yaml
from hemobench.data.cells import as_typed, unit_key
from hemobench.data.guessing.lines import completed
from hemobench.data.guessing.roles import has_endless_texts
from hemobench.data.reading import read_column
from hemobench.data.table import Cells, Table
from hemobench.data.unit_factors import factor_between
from hemobench.errors import InputError
from hemobench.wording import counted


@dataclass(frozen=True)
class Results:
    """One test's, in order of time."""

    name: str
    table: Table
    """It has them in the column of that name."""
    stay: np.ndarray
    units: Cells | None = None

    @property
    def stays_tested(self) -> int:
        cells = self.table[self.name]
        return np.unique(self.stay[~cells.unknown[cells.codes]]).size


@dataclass(frozen=True)
class Taken:
    cells: pd.Series
    """By stay, for those that have a result."""
    used: int
    line: Column | None = None
    note: str | None = None
    fault: str | None = None


def take(results: Results, how: str, line: Column, decimal: str | None) -> Taken:
    """A result that can't be read gives way to one that can. A category has no least or mean."""
    table, name = results.table, results.name
    cells = pd.Series(table[name].distinct[table[name].codes], results.stay, object)
    first = cells[~cells.index.duplicated()]
    if not line.is_complete and (table[name].kind == "date" or has_endless_texts(table[name])):
        return Taken(first, len(first))
    line, note = completed(table, name, line), None
    try:
        read = read_column(table, name, line, decimal)
        values = read.values.set_axis(cells.index)
        if results.units and line.type == "number":
            needs_one = (read.values.notna() & ~read.stated_unit).to_numpy()
            line = line.changed(unit=line.unit or _commonest(results.units, needs_one))
            factors = np.where(needs_one, _factors(results, results.units, needs_one, line), 1)
            values = (values * factors).round(12)
            limits, changed = table[name].limit[table[name].codes], factors != 1
            cells = cells.copy()
            cells[changed] = list(map(_as_cell, values[changed], limits[changed], strict=True))
            if count := int(changed.sum()):
                note = (
                    f"'{name}': {counted(count, 'result', 'is', 'are')} converted to {line.unit}."
                )
    except InputError as error:
        return Taken(first, len(first), line, fault=str(error))
    readable = values.notna().to_numpy()
    chosen = _chosen(cells[readable], values[readable], how)
    unread = first[~first.index.isin(chosen.index)]
    is_mean = how == "mean" and line.type == "number"
    used = int(readable.sum()) if is_mean else len(chosen)
    return Taken(pd.concat([chosen, unread]), used + len(unread), line, note)


def _as_cell(value: float, limit: str) -> float | str:
    """With no decimal mark, which could differ from the file's."""
    return f"{limit}{round(value * 1e12)}e-12" if limit else value


def _chosen(cells: pd.Series, values: pd.Series, how: str) -> pd.Series:
    is_number = not isinstance(values.dtype, pd.CategoricalDtype)
    if is_number and how == "mean":
        # Equal cells stand for themselves, so that <5 stays a limit.
        means, by_stay = values.groupby(level=0).mean().round(12), cells.groupby(level=0)
        return by_stay.first().where(by_stay.nunique() == 1, means)
    if is_number and how in ("min", "max"):
        sign = 1 if how == "min" else -1
        cells = cells.iloc[np.argsort(values.to_numpy() * sign, kind="stable")]
    return cells[~cells.index.duplicated("last" if how == "last" else "first")]


def _commonest(units: Cells, rows: np.ndarray) -> str | None:
    counts = np.bincount(units.codes[rows], minlength=len(units.distinct)) * ~units.gap
    return as_typed(units.distinct[counts.argmax()]) if counts.any() else None


def _factors(results: Results, units: Cells, rows: np.ndarray, line: Column) -> np.ndarray:
    """For each result. One with no unit is in the usual one, unless the test has two."""
    given = {unit_key(unit): factor for unit, factor in line.convert.items()}
    factors = np.ones(len(units.distinct))
    for code in sorted(np.unique(units.codes[rows]), key=lambda code: units.gap[code]):
        unit = "" if units.gap[code] else as_typed(units.distinct[code])
        exact = factor_between(unit, line.unit or "") if unit else (factors == 1).all()
        if not (factor := given.get(unit_key(unit), exact)):
            at = results.table.lines.iloc[(rows & (units.codes == code)).argmax()]
            raise _two_units(results, line, unit, at)
        factors[code] = factor
    return factors[units.codes]


def _two_units(results: Results, line: Column, unit: str, at: int) -> InputError:
    keys = {"type": "number", "unit": line.unit, "convert": line.convert | {unit: "FACTOR"}}
    return InputError(
        f"The test '{results.name}' is in '{line.unit}', but line {at} of '{results.table.name}' "
        f"has it in {repr(unit) if unit else 'no unit'}. Put it all in one unit. In a study's "
        "config, give it the role ignore, or convert it by this line under 'columns':\n  "
        f"{as_yaml(results.name)}: {as_yaml(keys)}"
    )
