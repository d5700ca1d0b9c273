"""Reading a column by its line of the dictionary. What a cell means depends on no other row."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from hemobench.config.dictionary import Column
from hemobench.config.writing import as_yaml
from hemobench.data.cells import TITRE, is_unit, label, meaning, number, unit_key, word
from hemobench.data.decimals import exact_values
from hemobench.data.table import Table
from hemobench.data.words import OPPOSITES
from hemobench.errors import InputError


class Status(IntEnum):
    """How a cell was read."""

    PLAIN = 0
    LIMIT = 1
    FLAGGED = 2
    CODED_MISSING = 3
    UNREADABLE = 4
    UNLISTED = 5
    """Assigned to the category that the line names under ``unlisted``."""


@dataclass(frozen=True)
class ReadColumn:
    values: pd.Series
    status: pd.Series
    stated_unit: pd.Series
    """Whether each cell has a unit after its number."""
    new_unit: str = ""
    """The unit that those cells state, if the dictionary gives the column none."""


def read_column(table: Table, name: str, line: Column, decimal: str | None = None) -> ReadColumn:
    """``decimal`` is the training table's decimal mark, when this is another table."""
    if line.type == "category":
        return _read_categories(table, name, line)
    return _read_numbers(table, name, line, decimal)


def _read_categories(table: Table, name: str, line: Column) -> ReadColumn:
    cells, levels = table[name], line.levels or []
    spelt = {
        label(spelling): place
        for place, level in enumerate(levels)
        for spelling in (level, *line.values[level])
    }
    synonyms = _synonyms(spelt)
    places = [spelt.get(text, synonyms.get(word(meaning(text)), -1)) for text in cells.labels]
    coded = pd.Index(cells.labels).isin(map(label, _missing(table, name, line)))
    codes = np.where(coded, -1, places)
    status = np.select(
        [coded, (codes < 0) & ~cells.gap], [Status.CODED_MISSING, Status.UNREADABLE], Status.PLAIN
    )
    if line.unlisted:
        is_unlisted = (status == Status.UNREADABLE) & ~cells.unknown
        codes[is_unlisted], status[is_unlisted] = levels.index(line.unlisted), Status.UNLISTED
    values = pd.Series(pd.Categorical.from_codes(codes[cells.codes], levels), table.rows, name=name)
    return ReadColumn(
        values, table.spread(name, status.astype(np.int8)), pd.Series(False, table.rows)
    )


def _synonyms(spelt: dict[str, int]) -> dict[str, int]:
    """Other words for the dictionary's categories: TRUE for yes, and Male for M beside F."""
    synonyms = {word(meaning(text)): place for text, place in spelt.items()}
    for scale in OPPOSITES:
        places = [{synonyms[text] for text in side & synonyms.keys()} for side in scale]
        if all(len(side) == 1 for side in places) and places[0] != places[1]:
            for side, (place,) in zip(scale, places, strict=True):
                synonyms |= dict.fromkeys(side - {"-"}, place)
            break
    return synonyms


def _missing(table: Table, name: str, line: Column) -> list[str]:
    return [*line.missing, *table.missing_codes.get(name, ())]


def _read_numbers(table: Table, name: str, line: Column, decimal: str | None) -> ReadColumn:
    cells = table[name]
    worded = np.isin(cells.unit, [label(flag) for flag in line.flags])
    units = np.where(worded, "", cells.unit)
    factors, new_unit = _factors(table, name, line, units)
    written = exact_values(table, name, decimal)
    values = written * factors
    status = np.select(
        [np.isnan(values) & ~cells.gap, cells.limit != "", cells.flagged | worded],
        [Status.UNREADABLE, Status.LIMIT, Status.FLAGGED],
        Status.PLAIN,
    )

    def saying(text: str) -> np.ndarray:
        """The cells that hold a word, or a number however it is written."""
        if read := number(text):
            value = np.fmin(read.with_point, read.with_comma)
            return (written == value) & (cells.limit == read.limit)
        return cells.text == label(text)

    for text, value in line.numbers.items():
        found = saying(text)
        values[found], status[found] = value, Status.PLAIN
    for text in _missing(table, name, line):
        found = saying(text)
        values[found], status[found] = np.nan, Status.CODED_MISSING
    parts = (values, status.astype(np.int8), (units != "") & ~np.isnan(written * factors))
    read, statuses, stated = (table.spread(name, part) for part in parts)
    return ReadColumn(read, statuses, stated, new_unit)


def _factors(table: Table, name: str, line: Column, in_cells: np.ndarray) -> tuple[np.ndarray, str]:
    """What converts each distinct cell to the dictionary's unit, and any unit that is new to it.

    A number with some other word after it, which is no unit, can't be read.
    """
    cells, heading = table[name], table.units.get(name, "")
    known = {"": 1.0, unit_key(line.unit or ""): 1.0}
    known |= {unit_key(unit): factor for unit, factor in line.convert.items()}
    stated = np.where(in_cells == "", heading, in_cells)
    codes, units = pd.factorize(np.where(cells.numeric, stated, ""))
    new = {unit_key(unit): unit for unit in units if is_unit(unit) and unit_key(unit) not in known}
    if len(new) > (0 if line.unit and line.unit != TITRE else 1):
        *others, unit = new.values()
        where = table.first_with(name, stated == unit)
        raise mixed_units(table, name, line.unit or others[0], unit, where)
    known |= dict.fromkeys(new, 1.0)
    factors = np.array([known.get(unit_key(unit), np.nan) for unit in units])
    return factors[codes], "".join(new.values())


def mixed_units(table: Table, name: str, usual: str | None, other: str, where: str) -> InputError:
    """``usual`` is None if the column's other cells state no unit."""
    if not is_unit(other):
        return InputError(
            f"The column '{name}' of '{table.name}' has '{other}' after a number in {where}. "
            f"If that is a remark, add 'flags: {as_yaml([other])}' to its line under 'columns'. If "
            f"it is another unit, add 'convert: {as_yaml({other: 'FACTOR'})}'."
        )
    line = as_yaml({"type": "number", "unit": usual or "UNIT", "convert": {other: "FACTOR"}})
    beside = f"'{usual}'" if usual else "bare numbers that seem to be in another"
    return InputError(
        f"The column '{name}' mixes the units: '{table.name}' has '{other}' in {where}, "
        f"beside {beside}. Put it all in one unit. In a study's config, "
        f"this line under 'columns' converts it:\n  {as_yaml(name)}: {line}"
    )
