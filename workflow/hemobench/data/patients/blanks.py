"""Rows whose id is blank."""

from collections.abc import Iterable

import pandas as pd

from hemobench.data.table import Table


def has_no_id(table: Table, patient: str) -> pd.Series:
    return table.spread(patient, table[patient].unknown)


def fill_blank_ids(
    table: Table, patient: str | None, meaning: str | None, others: Iterable[str]
) -> Table:
    """Where a blank id means the patient above, repeat it and whatever else was typed just once."""
    if patient is None or meaning != "above" or patient not in table.cells:
        return table
    blank = has_no_id(table, patient)
    for name in (name for name in (patient, *others) if name in table.cells):
        table = table.filled_down(name, blank & table.spread(name, table[name].unknown))
    return table
