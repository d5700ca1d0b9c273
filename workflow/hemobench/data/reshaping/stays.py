"""Who gets a row: each patient or, where a patient has several index times, each stay."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hemobench.data.cells import meaning
from hemobench.data.dates import Moments
from hemobench.data.death_columns import is_event_free
from hemobench.data.patients.survey import BLANK, id_keys
from hemobench.data.reshaping.clock import read_clock
from hemobench.data.table import Cells, Table
from hemobench.errors import InputError


@dataclass(frozen=True)
class Source:
    """A table, with each row's patient. Patients have the same numbers in every source."""

    table: Table
    patients: np.ndarray
    index: Moments | None = None

    @property
    def keys(self) -> pd.DataFrame:
        index = self.index.seconds if self.index else np.nan
        return pd.DataFrame({"patient": self.patients, "index": index})


def sources_of(tables: list[Table], patient: str, index: str | None) -> list[Source]:
    ids = pd.concat([pd.Series(table[patient].distinct, dtype=object) for table in tables])
    keys, sources = id_keys(Cells(ids)).astype(np.int32), []
    for table in tables:
        own, keys = np.split(keys, [len(table[patient].distinct)])
        has_index = index is not None and index in table.cells
        times = read_clock(table, [str(index)]) if has_index else None
        sources.append(Source(table, own[table[patient].codes], times))
    return sources


class Stays:
    """They are numbered from 0, in the order of the export."""

    def __init__(self, sources: list[Source]) -> None:
        found = pd.concat(source.keys.drop_duplicates() for source in sources).drop_duplicates()
        found = found[found["patient"] != BLANK]
        has_index = found.groupby("patient")["index"].transform("count") > 0
        self.keys = found[found["index"].notna() | ~has_index].reset_index(drop=True)

    def __len__(self) -> int:
        return len(self.keys)

    def pairs(self, source: Source, by_index: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Rows, and their stays. A row with no index time goes with each of its patient's stays."""
        rows = pd.DataFrame({"patient": source.patients}).reset_index(names="row")
        pairs = rows.merge(self.keys["patient"].reset_index().rename(columns={"index": "stay"}))
        row, stay = pairs["row"].to_numpy(), pairs["stay"].to_numpy()
        if not (by_index and source.index):
            return row, stay
        theirs, ours = source.index.seconds[row], self.keys["index"].to_numpy()[stay]
        belongs = np.isnan(theirs) | (theirs == ours)
        return row[belongs], stay[belongs]

    def one_value_each(
        self, source: Source, names: list[str], event_columns: Collection[str] = ()
    ) -> dict[str, np.ndarray]:
        """Return each stay's cell in some columns, in which its rows must agree.

        In event_columns, a row that records an event overrides the rows that record none.
        """
        table, columns = source.table, {}
        row, stay = self.pairs(source) if names else ((), ())
        for name in names:
            cells = table[name]
            found = pd.DataFrame({"stay": stay, "code": cells.codes[row]}, row).drop_duplicates()
            found = found[cells.filled[found["code"]]]
            if name in event_columns:
                is_event = ~np.array([is_event_free(text) for text in cells.labels], bool)
                has_event = pd.Series(is_event[found["code"]], found.index)
                found = found[has_event | ~found["stay"].isin(found["stay"][has_event])]
            if found["stay"].duplicated().any():
                meanings = np.array([meaning(cell) for cell in cells.distinct], object)
                found = found.assign(meaning=meanings[found["code"]])
                found = found.drop_duplicates(["stay", "meaning"])
            if (again := found["stay"].duplicated()).any():
                disputed = found["stay"][again].iloc[0]
                raise _disagreement(table, name, found.index[found["stay"] == disputed])
            columns[name] = np.full(len(self), "", object)
            columns[name][found["stay"]] = cells.distinct[found["code"]]
        return columns

    def first_cells(self, sources: list[Source], name: str) -> tuple[np.ndarray, np.ndarray]:
        """For each stay, a cell of its patient's first row, and that row's line."""
        firsts = []
        for source in sources:
            patients, rows = np.unique(source.patients, return_index=True)
            table = source.table
            columns = {"cell": table.cells[name].to_numpy()[rows], "line": table.lines.iloc[rows]}
            firsts.append(pd.DataFrame(columns).set_axis(patients))
        first = pd.concat(firsts)
        first = first[~first.index.duplicated()].loc[self.keys["patient"]]
        return first["cell"].to_numpy(object), first["line"].to_numpy()


def _disagreement(table: Table, name: str, rows: pd.Index) -> InputError:
    first, second = table.lines.iloc[rows[:2]]
    return InputError(
        f"Lines {first} and {second} of '{table.name}' are one patient's, but differ in '{name}'. "
        "Correct one. If they are two stays, name the column of each stay's start: give --index, "
        "or 'index' under 'cohort'."
    )
