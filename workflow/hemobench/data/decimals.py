"""Numbers such as 1,234, which are a thousand times larger with one decimal mark than the other.

Whatever other rows a file has, such a cell is either read one way or refused.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from hemobench.config.base import tidy
from hemobench.data.table import Cells, Table
from hemobench.errors import InputError


def marks_among(columns: Iterable[Cells]) -> set[str]:
    """The decimal marks that the columns of numbers leave in no doubt."""
    return {mark for cells in columns if cells.kind == "number" for mark in cells.marks}


def marks_in(table: Table) -> set[str]:
    """The table's own marks, or else those of the rest of its file."""
    return marks_among(table[name] for name in table.columns) or set(table.marks_elsewhere)


def only_mark_in(table: Table) -> Literal[".", ","] | None:
    marks = marks_in(table)
    return "." if marks == {"."} else "," if marks == {","} else None


def exact_values(table: Table, name: str, trained_with: str | None = None) -> np.ndarray:
    """The number in each distinct cell. ``trained_with`` is the training table's decimal mark."""
    cells = table[name]
    values, either = cells.values.copy(), abs(cells.point - cells.comma) > 0
    if not either.any():
        return values
    readings = {".": cells.point, ",": cells.comma}
    if table.decimal:
        return np.where(either, readings[table.decimal], values)

    shown = cells.marks or marks_in(table)
    mark = next(iter(shown)) if len(shown) == 1 else trained_with or "."
    chosen, other = readings[mark], readings["," if mark == "." else "."]
    thousands = either & (abs(chosen) > abs(other))
    doubtful = either if len(shown) > 1 else thousands
    if shown == {trained_with or mark}:
        # Thousands are believed if the column's other values are as large.
        sizes = abs(values[~either & (abs(values) > 0)])
        doubtful = thousands & (
            np.sqrt(abs(chosen)) * np.sqrt(abs(other)) > (np.median(sizes) if sizes.size else 0)
        )
    if doubtful.any():
        index = doubtful.argmax()
        raise InputError(
            f"In '{table.name}', the cell '{tidy(cells.distinct[index])}' in column '{name}', "
            f"{table.first_with(name, doubtful)}, could mean {cells.point[index]:g} or "
            f"{cells.comma[index]:g}. Give '.' for the first or ',' for the second, as "
            "'decimal' in the config or --decimal on the command line."
        )
    return np.where(either, chosen, values)
