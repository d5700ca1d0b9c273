"""A table as a pandas frame, for use from Python."""

from pathlib import Path
from typing import Literal

import pandas as pd

from hemobench.config.base import tidy
from hemobench.config.cohort import Reading
from hemobench.data.dictionary import Dictionary
from hemobench.data.guessing.lines import how_to_read
from hemobench.data.summaries import summary_rows
from hemobench.data.table import Table
from hemobench.data.units import check_one_unit


def as_frame(table: Table) -> pd.DataFrame:
    """Every column by a dictionary guessed from the table, with numbers left as numbers."""
    is_number = {name: table[name].kind in ("number", "empty") for name in table.columns}
    lines = {
        name: how_to_read(table, name, "number" if is_number[name] else None)
        for name in table.columns
    }
    dictionary = Dictionary(columns=lines, features=table.columns, laboratory=table.columns)
    features = dictionary.read(table, training=True)
    check_one_unit(table, features, dictionary, confirmed=())
    return features.X


def read_table(
    path: str | Path,
    *,
    outcome: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a text, Excel, SPSS, Stata or SAS file as a hospital exports it.

    Numeric columns become floats, with NaN for a gap, a typo or a code such as 999, and the
    limit's value for a cell such as ``<0.5``. Other columns become categories in lower case. The
    index counts the rows from 1. ``outcome`` names a column by which to find the sheet and header.

    Raises ``ValueError`` with the cause where the file is ambiguous or can't be read.
    """
    reading = Reading(sheet=sheet, decimal=decimal, encoding=encoding)
    table = Table.read(path, reading, [tidy(outcome)] if outcome else [])
    return as_frame(table.only(~summary_rows(table)))
