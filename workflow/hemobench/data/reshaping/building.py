"""Building the table of patients from an export, and from a second table of their outcomes."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from hemobench.config.dictionary import Column
from hemobench.data.formats.sheet import MAX_COLUMNS, MAX_ROWS
from hemobench.data.notes import EXCLUSION
from hemobench.data.privacy import FEWEST_PATIENTS
from hemobench.data.reshaping import results
from hemobench.data.reshaping.account import Reshaped
from hemobench.data.reshaping.guessing import completed, patient_column
from hemobench.data.reshaping.request import Request
from hemobench.data.reshaping.stays import Source, Stays, sources_of
from hemobench.data.reshaping.taking import Results, take
from hemobench.data.reshaping.window import WHY, Window, notes_on_clocks, window_of
from hemobench.data.table import Table
from hemobench.errors import InputError, listed
from hemobench.wording import counted


def with_outcomes(table: Table, second: Table, patient: str | None) -> Table:
    """For a table that needs no reshaping: each row gets its patient's cells from the second."""
    patient = patient_column(table, second, patient)
    sources = sources_of([table, second], patient, None)
    stays = Stays(sources)
    row, stay = stays.pairs(sources[0])
    joined = table.with_columns({})
    for name, cells in stays.one_value_each(sources[1], _new_columns(table, second)).items():
        column = np.full(len(table.rows), "", object)
        column[row] = cells[stay]
        joined = joined.with_columns({name: column})
    joined.adopt(second)
    joined.notes += _in_both(table, second, [patient])
    if count := len(stays) - np.unique(stay).size:
        joined.notes.append(f"'{table.name}' lacks {counted(count, 'patient')} of '{second.name}'.")
    return joined


def _new_columns(table: Table, second: Table) -> list[str]:
    return [name for name in second.columns if name not in table.cells]


def reshape(
    export: Table, second: Table | None, request: Request, decimal: str | None = None
) -> Table:
    """``decimal`` is the training table's decimal mark, when this is another table."""
    export, request = completed(export, second, request)
    how, patient = request.how, str(request.patient)
    sources = sources_of(list(filter(None, [export, second])), patient, request.index)
    stays, parts = Stays(sources), results.parts_of(export, request)
    if not 0 < len(stays) <= MAX_ROWS:
        raise InputError(
            f"'{export.name}' has {len(stays):,} patients. It may have 1 to {MAX_ROWS:,}."
        )
    window, flow = _counted_window(sources[0], stays, request, parts.others)
    whose = list(filter(None, [patient, request.index]))
    rows_are = "patients" if stays.keys["patient"].is_unique else "stays"
    account = Reshaped(window.by_stay, window.has_dates, request.settled, whose, rows_are, flow)
    account.set_aside = parts.set_aside

    ids, lines = stays.first_cells(sources, patient)
    columns = _Columns(len(stays), request, account, decimal, {patient: ids})
    columns.notes += notes_on_clocks(sources, window, request)
    columns.cells |= _of_each_stay(sources, stays, request)
    of_results = [how.value] if how.value else parts.others
    export.marks_elsewhere = results.marks_within(export, of_results, window.within)
    for name in parts.facts:
        columns.add(results.of_column(export, name, window.known), "first")
    if how.test:
        columns.add_tests(results.of_each_test(export, request, window.within))
    else:
        columns.add_tests(results.of_column(export, name, window.within) for name in parts.others)

    table = Table(pd.DataFrame(columns.cells, lines, copy=False), export.name, export.decimal)
    table.sheet, table.day_first, table.reshaped = export.sheet, export.day_first, account
    account.by_row.index, table.marks_elsewhere = table.rows, export.marks_elsewhere
    for source in sources:
        table.adopt(source.table)
    table.notes += columns.notes + (_in_both(export, second, whose) if second else [])
    return table


def _counted_window(
    export: Source, stays: Stays, request: Request, tests: list[str]
) -> tuple[Window, list[tuple[str, int]]]:
    counts = results.results_in_each_row(export.table, request, tests)
    flow, counting = [("Results in the export", int(counts.sum()))], np.ones(len(counts), bool)
    for why, rows in results.do_not_count(export.table, request).items():
        _count(flow, f"results {why}", int(counts[counting & rows].sum()))
        counting &= ~rows
    window = window_of(export, stays, counting, counts > 0, request)
    for fate, why in WHY.items():
        _count(flow, f"results {why}", int(counts[counting & (window.fates == fate)].sum()))
    return window, flow


def _in_both(table: Table, second: Table, keys: list[str]) -> list[str]:
    shared = [name for name in second.columns if name in table.cells and name not in keys]
    if not shared:
        return []
    return [f"Both tables have {listed(shared)}, which is taken from '{table.name}'."]


def _of_each_stay(sources: list[Source], stays: Stays, request: Request) -> dict[str, np.ndarray]:
    """The outcome, its time and the index time, and all that only the second table has."""
    export, *others = sources
    cells: dict[str, np.ndarray] = {}
    for source in sources:
        names = [name for name in (request.index, *request.endings) if name in source.table.cells]
        names += _new_columns(export.table, source.table) if source in others else []
        has_outcome = request.outcome is not None and request.outcome in names
        if has_outcome and not source.index and stays.keys["patient"].duplicated().any():
            raise InputError(
                f"Some patients have several stays, and '{source.table.name}' doesn't say which "
                f"one its '{request.outcome}' is of. Give it the column '{request.index}' too."
            )
        event_columns = set(request.competing or ()) - {request.outcome, request.time}
        cells |= stays.one_value_each(
            source, [str(name) for name in dict.fromkeys(names)], event_columns
        )
    return cells


def _count(flow: list[tuple[str, int]], what: str, count: int) -> None:
    if count:
        flow.append((EXCLUSION + what, count))


class _Columns:
    """The new table's cells, as they are gathered."""

    def __init__(
        self, stays: int, request: Request, account: Reshaped, decimal: str | None, cells: dict
    ) -> None:
        self.stays, self.request, self.account, self.decimal = stays, request, account, decimal
        self.cells = cells
        self.notes: list[str] = []

    def add(self, found: Results, how: str) -> int:
        """Return how many of the results are used."""
        name, table = found.name, found.table.name
        if name in self.cells:
            raise InputError(f"'{name}' is both a test and a column in '{table}'. Rename one.")
        if len(self.cells) >= MAX_COLUMNS:
            raise InputError(f"'{table}' has too many tests. The limit is {MAX_COLUMNS:,}.")
        taken = take(found, how, self.request.lines.get(name, Column()), self.decimal)
        self.cells[name] = np.full(self.stays, "", object)
        self.cells[name][taken.cells.index] = taken.cells.to_numpy()
        if taken.line:
            self.account.lines[name] = taken.line
        if taken.fault:
            self.account.faults[name] = taken.fault
        self.notes += [taken.note] if taken.note else []
        return taken.used

    def add_tests(self, tests: Iterable[Results]) -> None:
        stays_tested = (self.account.by_row["refusal"] == "").sum()
        request, counts = self.request, Counter[str]()
        is_long, share = bool(request.how.test), request.how.rare_below
        for found in tests:
            name, size = found.name, len(found.stay)
            self.account.names_of_tests.append(name)
            is_rare = found.stays_tested < max(share * stays_tested, FEWEST_PATIENTS)
            if name in request.needed or not (is_rare or request.only_needed):
                used = self.add(found, request.how.take)
                self.account.tests += [name] * is_long
                counts.update({"": used, "other results of a test in the window": size - used})
                continue
            unused = "results of other tests" if request.only_needed else "results of rare tests"
            counts[unused] += size
            # A name that so few patients share could point to them.
            if found.stays_tested >= FEWEST_PATIENTS or not is_long:
                self.account.set_aside[name] = f"was measured in under {share:.0%} of the patients"
        used = counts.pop("", 0)
        for what, count in sorted(counts.items(), reverse=True):
            _count(self.account.flow, what, count)
        self.account.flow.append(("Results taken", used))
