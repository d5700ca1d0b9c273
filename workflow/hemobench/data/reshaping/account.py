"""What a reshaped table remembers of the export that it came from."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hemobench.config.dictionary import Column

OF_A_RESULT = "differs from result to result"


@dataclass
class Reshaped:
    by_row: pd.DataFrame
    """'refusal' is why a row has no results. 'end' is its window's end, and 'elapsed' the seconds
    of a follow-up time that have gone by then."""
    has_dates: bool
    settled: dict[str, Any]
    """The keys of the config as they were used, guesses among them."""
    keys: list[str]
    """The columns that say whose a row is."""
    rows_are: str
    """'patients', or 'stays' if a patient has several."""
    flow: list[tuple[str, int]] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    """The columns that were made from rows for each result."""
    names_of_tests: list[str] = field(default_factory=list)
    """Of those too that are not in the table."""
    lines: dict[str, Column] = field(default_factory=dict)
    """How each column's results were read, judging by all those in the window."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """Why each other test or column is not in the table."""
    faults: dict[str, str] = field(default_factory=dict)
    """Why a column can't be read. That matters only if it is used."""
