"""The rows of one sheet or file as they stand, and the limits on their size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from hemobench.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_BYTES = 1_000_000, 2_000, 1_000_000_000
MAX_RESULTS = 10_000_000
"""The rows of an export that is to be reshaped."""
HEADER_WITHIN = 50
ROWS_AT_ONCE = 250
"""So few lists are gone before the garbage collector looks at them."""
FORMATS = "hemobench reads CSV, TSV, Excel, SPSS, Stata and SAS files"

Row = list[Any]


class Block(NamedTuple):
    """Some rows as arrays, which take a third of the memory that lists do."""

    lines: np.ndarray
    widths: np.ndarray
    cells: np.ndarray
    """Blanks make each row as wide as the widest."""

    @classmethod
    def of(cls, lines: list[int], rows: list[Row]) -> Self:
        widths = np.fromiter(map(len, rows), np.int16, len(rows))
        cells = np.full((len(rows), widths.max()), "", object)
        is_there = np.arange(widths.max()) < widths[:, None]
        cells[is_there] = np.fromiter(chain.from_iterable(rows), object, widths.sum())
        return cls(np.array(lines, np.int32), widths, cells)

    def rows(self) -> Iterator[tuple[int, Row]]:
        for line, width, cells in zip(*self, strict=True):
            yield int(line), cells[:width].tolist()


@dataclass
class Sheet:
    blocks: list[Block]
    """The rows that are not empty, with their lines in the file."""
    name: str = ""
    notes: list[str] = field(default_factory=list)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column, what the file itself says that each code means."""
    missing_codes: dict[str, list[str]] = field(default_factory=dict)
    """By column, the codes that the file itself declares as missing."""

    def top(self, count: int) -> dict[int, Row]:
        """The first rows, by their lines."""
        return dict(islice(chain.from_iterable(block.rows() for block in self.blocks), count))


def is_blank(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip()


def filled_rows(numbered: Iterable[tuple[int, Row]], path: Path, most_rows: int) -> list[Block]:
    """Drop the empty rows, and stop as soon as the rest pass a limit."""
    blocks, count = [], 0
    filled = (pair for pair in numbered if not _is_empty(pair[1]))
    while block := list(islice(filled, ROWS_AT_ONCE)):
        lines, rows = zip(*block, strict=True)
        within_limit(max(map(len, rows)), MAX_COLUMNS, "columns", path)
        if (count := count + len(rows)) > most_rows + HEADER_WITHIN:
            raise too_many_rows(path, most_rows)
        blocks.append(Block.of(list(lines), list(rows)))
    return blocks


def _is_empty(row: Row) -> bool:
    return row.count("") == len(row) or (is_blank(row[0]) and all(map(is_blank, row)))


def too_many_rows(path: Path, most_rows: int) -> InputError:
    more = f", or {MAX_RESULTS:,} for an export that is reshaped" * (most_rows < MAX_RESULTS)
    return InputError(f"'{path.name}' has too many rows. The limit is {most_rows:,}{more}.")


def within_limit(count: int, limit: int, what: str, path: Path) -> None:
    if count > limit:
        raise InputError(f"'{path.name}' has {count:,} {what}. The limit is {limit:,}.")


def unknown_format(path: Path, what: str) -> InputError:
    return InputError(f"'{path.name}' is {what}. {FORMATS}: save it as one of those.")
