"""A table's cells under their header. Nothing here decides what a column means."""

import re
from collections.abc import Collection
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd

from hemobench.config.cohort import Reading
from hemobench.data.cells import TITRE, as_typed, is_date, is_gap, label, number, unit_key, word
from hemobench.data.formats.sheet import MAX_ROWS
from hemobench.data.headers import split_unit
from hemobench.data.layout import read_grid
from hemobench.data.reshaping.account import Reshaped
from hemobench.data.words import NONE_FOUND, UNKNOWN
from hemobench.errors import InputError, listed, nearest

_PLAIN = re.compile(r"-?\d{1,30}(?:\.\d+)?", re.ASCII)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}", re.ASCII)
FEW_VALUES = 10

Kind = Literal["empty", "number", "date", "text"]


class Cells:
    """One column. Each distinct cell is parsed once, and the arrays have a place for each."""

    def __init__(self, cells: pd.Series) -> None:
        self.codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self.distinct = np.asarray(distinct, object)
        self.point, self.comma = np.full((2, len(distinct)), np.nan)
        self.limit, self.unit, self.text = np.full((3, len(distinct)), "", object)
        self.flagged, self.gap = np.zeros((2, len(distinct)), bool)
        for index, cell in enumerate(self.distinct):
            if isinstance(cell, str) and _PLAIN.fullmatch(cell) and not _GROUPED.fullmatch(cell):
                self.point[index] = value = float(cell)
                self.comma[index] = np.nan if "." in cell else value
            elif read := number(cell):
                self.point[index], self.comma[index] = read.with_point, read.with_comma
                self.limit[index], self.unit[index] = read.limit, read.unit
                self.flagged[index] = read.flagged
            else:
                self.text[index] = label(cell)
                self.gap[index] = is_gap(self.text[index])

    def of_rows(self, rows: np.ndarray) -> Cells:
        """The same for some of the rows, without parsing again."""
        some = object.__new__(Cells)
        some.codes, kept = pd.factorize(self.codes[rows])
        for name in ("distinct", "point", "comma", "limit", "unit", "text", "flagged", "gap"):
            setattr(some, name, getattr(self, name)[kept])
        return some

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def labels(self) -> np.ndarray:
        pairs = zip(self.text, self.distinct, strict=True)
        return np.array([text or label(cell) for text, cell in pairs], object)

    def as_spelt(self, text: str) -> str:
        """A label, with the capitals that the column gives it most often."""
        places = np.flatnonzero(self.labels == text)
        typed = ((self.counts[at], as_typed(self.distinct[at])) for at in places)
        return max((each for each in typed if each[1].casefold() == text), default=(0, text))[1]

    def labels_without(self, left_out: np.ndarray) -> np.ndarray:
        """The labels, with None in place of some."""
        labels = self.labels.copy()
        labels[left_out] = None
        return labels

    @cached_property
    def values(self) -> np.ndarray:
        """The numbers, near enough to compare: 1,234 is read as the column's others suggest."""
        smaller, larger = np.fmin(self.point, self.comma), np.fmax(self.point, self.comma)
        certain = abs(smaller[smaller == larger])
        typical = float(np.median(certain)) if certain.size else 0.0
        between = np.sqrt(abs(smaller)) * np.sqrt(abs(larger))
        smaller[between < typical] = larger[between < typical]
        return smaller

    @property
    def numeric(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def filled(self) -> np.ndarray:
        """All but the gaps. A - counts, since it may be a result."""
        return ~self.gap | (self.text == "-")

    @cached_property
    def unknown(self) -> np.ndarray:
        """Gaps, and words that say that the value is not known."""
        return self.gap | self.says(UNKNOWN)

    def says(self, words: Collection[str]) -> np.ndarray:
        found = np.zeros(len(self.distinct), bool)
        for index in np.flatnonzero(~self.numeric):
            found[index] = word(self.text[index]) in words
        return found

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell leaves in no doubt."""
        readings = {".": self.comma, ",": self.point}
        return {mark for mark, other in readings.items() if np.isnan(other[self.numeric]).any()}

    @cached_property
    def kind(self) -> Kind:
        """What most of the cells are. A few typos don't turn numbers into text."""
        numeric, other = self.numeric, ~self.numeric & ~self.unknown
        if not (numeric | other).any():
            return "empty"
        titres = self.counts[self.unit == TITRE].sum()
        if 2 * titres > self.counts[numeric | (other & ~self.says(NONE_FOUND))].sum():
            return "number"
        numbers, others = self.counts[numeric].sum(), self.counts[other].sum()
        if np.unique(self.values[numeric][: 100 * FEW_VALUES]).size > FEW_VALUES:
            # Many distinct measurements are an assay, however often a word stands among them.
            if numbers > others or numeric.sum() > 5 * other.sum():
                return "number"
        elif numbers > others and others <= max(2, numbers / 20) and not self._are_bands():
            return "number"
        sample = self.distinct[other][:200]
        return "date" if 2 * sum(map(is_date, sample)) > len(sample) else "text"

    def _are_bands(self) -> bool:
        """Whether a few numbers are names, as <60 and >60 are, or the stages 3a and 3b."""
        whole = self.numeric & (self.values % 1 == 0)
        return bool((self.limit[self.numeric] != "").all() or self.flagged[whole].any())


class Table:
    """Cells under a header. Rows are numbered from 1, and ``lines`` leads back to the file."""

    def __init__(self, grid: pd.DataFrame, name: str, decimal: str | None = None) -> None:
        rows = pd.RangeIndex(1, len(grid) + 1, name="row")
        self.name, self.decimal = name, decimal
        self.lines = pd.Series(grid.index, rows)
        self.cells = grid.set_axis(rows)
        self.sheet: str | None = None
        self.day_first: bool | None = None
        self.marks_elsewhere: set[str] = set()
        """The decimal marks that the rest of its file shows, where this is a part of one."""
        self.reshaped: Reshaped | None = None
        self.notes: list[str] = []
        self.files: dict[str, str] = {}
        """The file that a column came from, where several were joined."""
        # What the file itself declares, by column.
        self.units: dict[str, str] = {}
        self.value_labels: dict[str, dict[str, str]] = {}
        self.missing_codes: dict[str, list[str]] = {}
        self._parsed: dict[str, Cells] = {}

    @classmethod
    def read(
        cls,
        path: str | Path,
        reading: Reading | None = None,
        expected: Collection[str] = (),
        most_rows: int = MAX_ROWS,
    ) -> Self:
        reading = reading or Reading()
        grid = read_grid(Path(path), reading, expected, most_rows)
        table = cls(grid.cells, Path(path).name, reading.decimal)
        table.sheet, table.notes, table.units = grid.chosen_sheet, grid.sheet.notes, grid.units
        table.value_labels, table.missing_codes = grid.sheet.value_labels, grid.sheet.missing_codes
        table.day_first = reading.day_first
        return table

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def rows(self) -> pd.Index:
        return self.cells.index

    def __getitem__(self, name: str) -> Cells:
        if name not in self._parsed:
            self.require([name])
            self._parsed[name] = Cells(self.cells[name])
        return self._parsed[name]

    def spread(self, name: str, per_distinct: np.ndarray) -> pd.Series:
        """From a value for each distinct cell of a column to one for each row."""
        return pd.Series(per_distinct[self[name].codes], self.rows, name=name)

    def labels(self, name: str) -> pd.Series:
        """The column as evened-out text, with its gaps."""
        return self.spread(name, self[name].labels_without(self[name].gap)).astype("str")

    def where(self, row: int) -> str:
        if self.reshaped:
            return f"the patient who starts on line {self.lines[row]}"
        return f"row {row} (line {self.lines[[row]].iloc[0]})"

    def first_with(self, name: str, distinct: np.ndarray) -> str:
        """Where the first of some distinct cells stands."""
        return self.where(self.spread(name, distinct).idxmax())

    def only(self, rows: pd.Series | np.ndarray) -> Table:
        """A table of some rows, which keep their numbers."""
        mask, some = np.asarray(rows), copy(self)
        if mask.all():
            return self
        some.cells, some.lines = self.cells[mask], self.lines[mask]
        some._parsed = {name: cells.of_rows(mask) for name, cells in self._parsed.items()}
        return some

    def part_of_column(self, name: str, places: np.ndarray, new_name: str) -> Table:
        """Some of one column's cells, by their positions, as a table under another header."""
        cells = self[name].of_rows(places)
        column = pd.Series(cells.distinct[cells.codes], self.lines.iloc[places], object)
        part = Table(column.to_frame(new_name), self.name, self.decimal)
        part.cells.index = part.lines.index = self.rows[places]
        part.marks_elsewhere, part._parsed = self.marks_elsewhere, {new_name: cells}
        if new_name == name:
            part.adopt(self)
        return part

    def with_columns(self, columns: dict[str, np.ndarray | str]) -> Table:
        more = copy(self)
        more.cells = self.cells.join(pd.DataFrame(columns, self.rows, dtype=object))
        more._parsed = dict(self._parsed)
        return more

    def adopt(self, source: Table) -> None:
        """Take over what the file that some columns came from says of them."""
        self.notes = [*self.notes, *source.notes]
        self.files = dict.fromkeys(source.columns, source.name) | self.files
        for by_column in ("units", "value_labels", "missing_codes"):
            setattr(self, by_column, getattr(source, by_column) | getattr(self, by_column))

    def number_rows_after(self, last: int) -> None:
        self.cells.index = self.lines.index = self.rows + last
        if self.reshaped:
            self.reshaped.by_row.index = self.rows

    def filled_down(self, name: str, rows: pd.Series) -> Table:
        """A table in which these rows have, in one column, the cell above them."""
        filled = copy(self)
        filled.cells = self.cells.copy(deep=False)
        filled.cells[name] = self.cells[name].astype(object).mask(rows).ffill().fillna("")
        filled._parsed = {other: cells for other, cells in self._parsed.items() if other != name}
        return filled

    def respell(self, names: Collection[str]) -> None:
        """Give each header that is one of these names in another case that name's spelling."""
        spelt = {name.casefold(): name for name in names if name not in self.cells}
        others = [column for column in self.columns if column not in names]
        if renamed := {old: spelt[old.casefold()] for old in others if old.casefold() in spelt}:
            self._rename(renamed)

    def require(self, names: Collection[str]) -> None:
        """Refuse unless these columns are there, in any case."""
        self.respell(names)
        if absent := [name for name in names if name not in self.cells]:
            others_left = [column for column in self.columns if column not in names]
            hint = _in_another_unit(absent[0], others_left) or nearest(absent[0], others_left)
            notes = " ".join(self.notes)  # They say if the encoding was a guess.
            raise InputError(
                f"'{self.name}' has no column {listed(absent)}. {hint} {notes}".strip()
            )

    def rename(self, names: dict[str, str]) -> None:
        """Rename columns. One that has its new name already is left as it is."""
        self.require([old for old, new in names.items() if new not in self.cells])
        self._rename(names)

    def _rename(self, names: dict[str, str]) -> None:
        self.cells = self.cells.rename(columns=names)
        if self.cells.columns.has_duplicates:
            twice = self.cells.columns[self.cells.columns.duplicated()]
            raise InputError(f"Two columns of '{self.name}' would be called {listed(twice)}.")
        for by_column in ("units", "value_labels", "missing_codes", "files", "_parsed"):
            items = getattr(self, by_column).items()
            setattr(self, by_column, {names.get(name, name): value for name, value in items})


def _in_another_unit(name: str, others: list[str]) -> str | None:
    test, unit = split_unit(name)
    for other in others:
        other_test, other_unit = split_unit(other)
        if label(test) == label(other_test) and unit_key(unit) != unit_key(other_unit):
            return f"It has '{other}'. Once that is in the same unit, give it the header '{name}'."
    return None
