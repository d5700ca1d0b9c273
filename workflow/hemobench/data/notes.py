"""What a reader should know of the data. A note never holds a patient's values."""

from dataclasses import dataclass

import pandas as pd

from hemobench.data.reading import Status
from hemobench.data.table import Table
from hemobench.errors import listed
from hemobench.wording import counted

EXCLUSION = "Left out: "
"""Starts each line of a flow that counts an exclusion."""
CELLS_LISTED = 10
MANY_UNREADABLE = 0.1
_HOW_READ = {
    Status.LIMIT: "such as <0.5 or >1000, read as the limit's value",
    Status.FLAGGED: "with a flag, such as H or *, read as the number",
    Status.CODED_MISSING: "with a value that counts as missing",
}


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool = False


def cell_notes(table: Table, statuses: pd.DataFrame) -> list[Note]:
    """Count the cells that needed more than reading, and say where the unreadable ones are."""
    notes = []
    for name, status in statuses.items():
        for kind, how in _HOW_READ.items():
            if count := int((status == kind).sum()):
                notes.append(Note(f"'{name}': {counted(count, 'cell')} {how}."))
        if count := int((status == Status.UNLISTED).sum()):
            text = f"'{name}': {counted(count, 'cell')} of '{table.name}' matched no category"
            is_majority = count > len(status) / 2
            notes.append(Note(f"{text}, so pooled with the rare ones.", warning=is_majority))
        if len(rows := status.index[status == Status.UNREADABLE]):
            places = ", ".join(map(table.where, rows[:CELLS_LISTED]))
            more = f" and {len(rows) - CELLS_LISTED} more" if len(rows) > CELLS_LISTED else ""
            text = f"'{name}': {counted(len(rows), 'cell')} of '{table.name}' could not be read"
            many = len(rows) > max(2, MANY_UNREADABLE * len(status))
            notes.append(Note(f"{text}, so taken as missing: {places}{more}.", warning=many))
    return notes


def left_out_lines(reasons: dict[str, str]) -> list[str]:
    """A line for each column, but one for all that share a reason if they are many."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(name)
    lines = []
    for reason, names in by_reason.items():
        if len(names) > CELLS_LISTED:
            lines.append(f"Each of {listed(names, 5)} {reason}")
        else:
            lines += [f"'{name}' {reason}" for name in names]
    return lines
