"""Finding each test's results, whether an export has a row for each result or for each draw."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from hemobench.data.cells import as_typed, label
from hemobench.data.decimals import marks_among
from hemobench.data.formats.sheet import MAX_COLUMNS
from hemobench.data.reshaping.account import OF_A_RESULT
from hemobench.data.reshaping.request import Request
from hemobench.data.reshaping.taking import Results
from hemobench.data.table import Table
from hemobench.errors import InputError

REDCAP = "redcap_"


class Parts(NamedTuple):
    """An export's columns, other than those that say whose a row is, when, and how it ended."""

    facts: list[str]
    others: list[str]
    """With a row for each draw, these are the tests."""
    set_aside: dict[str, str]


def parts_of(export: Table, request: Request) -> Parts:
    rest = request.other_columns(export.columns)
    aside = {name: "is REDCap's own" for name in rest if _is_redcaps_own(export, name)}
    facts = [name for name in rest if name in (request.how.facts or ()) and name not in aside]
    others = [name for name in rest if name not in (*facts, *aside)]
    if request.how.test:
        aside |= dict.fromkeys(others, OF_A_RESULT)
    return Parts(facts, others, aside)


def _is_redcaps_own(export: Table, name: str) -> bool:
    is_redcap = any(each.startswith(REDCAP) for each in export.columns)
    return is_redcap and (name.startswith(REDCAP) or name.endswith("_complete"))


def filled(export: Table, name: str) -> np.ndarray:
    cells = export[name]
    return cells.filled[cells.codes]


def results_in_each_row(export: Table, request: Request, others: list[str]) -> np.ndarray:
    """How many it has. ``others`` are the columns that are neither keys nor facts."""
    if (how := request.how).test:
        return filled(export, str(how.value)).astype(np.int8)
    return sum((filled(export, name) for name in others), np.zeros(len(export.rows), np.int16))


def do_not_count(export: Table, request: Request) -> dict[str, np.ndarray]:
    """For each reason, in words for the flow, the rows that it applies to."""
    how, reasons = request.how, {}
    if how.test:  # Na is sodium.
        reasons["with no test's name"] = (export[how.test].labels == "")[export[how.test].codes]
    for name, texts in how.void.items():
        is_void = np.isin(export[name].labels, list(map(label, texts)))
        reasons[f"that are void by '{name}'"] = is_void[export[name].codes]
    return reasons


def marks_within(export: Table, names: list[str], pairs: pd.DataFrame) -> set[str]:
    """The decimal marks that the results in the window leave in no doubt."""
    return marks_among(export[name].of_rows(pairs["row"].to_numpy()) for name in names)


def of_column(export: Table, name: str, pairs: pd.DataFrame) -> Results:
    pairs = pairs[filled(export, name)[pairs["row"]]]
    rows = pairs["row"].to_numpy()
    return Results(name, export.part_of_column(name, rows, name), pairs["stay"].to_numpy())


def of_each_test(export: Table, request: Request, pairs: pd.DataFrame) -> Iterator[Results]:
    """Names that differ only in case, spacing, width or a full stop are one test's."""
    how, tests = request.how, export[str(request.how.test)]
    if len(labels := pd.unique(tests.labels)) > 10 * MAX_COLUMNS:
        raise InputError(
            f"'{how.test}' has {len(labels):,} different values, so it can't name the tests."
        )
    pairs = pairs[filled(export, str(how.value))[pairs["row"]]]
    spellings = [as_typed(cell) for cell in tests.distinct]
    kinds = export[how.specimen] if how.specimen else None
    size = len(kinds.distinct) if kinds else 1
    both = tests.codes[pairs["row"]] * size + (kinds.codes[pairs["row"]] if kinds else 0)
    spelt = {label(name): name for name in (*request.needed, *request.lines)}
    spelt |= {label(old): new for old, new in request.rename.items()}
    names = {}
    for code in pd.Series(both).value_counts().index:  # The commonest spelling comes first.
        kind = kinds.labels[code % size] if kinds else ""
        name = spellings[code // size] + f" in {kind}" * bool(kind)
        names[code] = spelt.setdefault(label(name), name)
    for name, its in pairs.groupby(pd.Series(both).map(names).to_numpy(), sort=False):
        rows = its["row"].to_numpy()
        units = export[how.unit].of_rows(rows) if how.unit else None
        table = export.part_of_column(str(how.value), rows, name)
        yield Results(name, table, its["stay"].to_numpy(), units)
