"""Finding the table in a file: its sheet, its header, and the rows that stand under that."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hemobench.config.cohort import Reading
from hemobench.data.formats import read_sheets
from hemobench.data.formats.sheet import HEADER_WITHIN, Sheet, is_blank, within_limit
from hemobench.data.header_rows import Header, find_header, has_numbers, texts_of
from hemobench.data.words import DITTO
from hemobench.errors import InputError, listed


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame
    """The cells as they stand, indexed by their line in the file."""
    units: dict[str, str]
    sheet: Sheet
    chosen_sheet: str | None
    """The sheet's name, if there were others."""


def read_grid(path: Path, reading: Reading, expected: Collection[str], most_rows: int) -> Grid:
    """``expected`` names columns that should be there. They pick out the sheet and the header."""
    wanted = texts_of(expected)
    sheets = [sheet for sheet in read_sheets(path, reading, most_rows) if sheet.blocks]
    found = [(sheet, find_header(sheet, wanted)) for sheet in sheets]
    sheet, header = _best_sheet(found, wanted, path)
    if header.has_second_row:
        sheet.notes.append(
            f"Line {header.last_line} of '{path.name}' is read as part of the header."
        )
    body = _body(sheet, header, path)
    if not len(body):
        raise InputError(f"'{path.name}' has no rows under its header.")
    within_limit(len(body), most_rows, "rows", path)
    cells = _under_names(body, header, path)
    units = {name: unit for name, unit in zip(header.names, header.units, strict=False) if unit}
    return Grid(cells, units, sheet, sheet.name if len(found) > 1 else None)


def _best_sheet(
    found: list[tuple[Sheet, Header]], expected: set[str], path: Path
) -> tuple[Sheet, Header]:
    """A legend names the outcome too, and so does an empty form, but neither has its values."""
    if not found:
        raise InputError(f"'{path.name}' is empty.")

    def fit(sheet: Sheet, header: Header) -> tuple[int, bool, bool]:
        places = [place for place, name in enumerate(header.names) if name.casefold() in expected]
        top = sheet.top(2 * HEADER_WITHIN + 1)
        body = [row for line, row in top.items() if line > header.last_line][:HEADER_WITHIN]
        values = [row[place] for row in body for place in places or range(len(row))]
        values = [value for value in values if not is_blank(value)]
        repeat = 0 < len(set(values)) <= max(2, len(values) - 1)
        return len(places), repeat and len(texts_of(header.names)) > 1, any(map(has_numbers, body))

    fits = [fit(*each) for each in found] if len(found) > 1 else [(0, True, True)]
    best = [each for each, score in zip(found, fits, strict=True) if score == max(fits)]
    if len(best) > 1:
        absent = expected and not max(fits)[0]
        problem = f"No sheet has the column {listed(expected)}" if absent else "Several sheets fit"
        names = listed(sheet.name for sheet, _ in best)
        raise InputError(f"{problem} in '{path.name}'. Choose from {names} with 'sheet'.")
    return best[0]


def _body(sheet: Sheet, header: Header, path: Path) -> pd.DataFrame:
    """The rows under the header, in its width. The sheet gives them up, to save memory."""
    width, lines = len(header.names), np.concatenate([block.lines for block in sheet.blocks])
    widths = np.concatenate([block.widths for block in sheet.blocks])
    pieces = []
    while sheet.blocks:
        block = sheet.blocks.pop(0)
        is_wide = block.widths > width
        for line, extra in zip(block.lines[is_wide], block.cells[is_wide, width:], strict=True):
            if line > header.last_line and not all(map(is_blank, extra)):
                raise InputError(
                    f"Line {line} of '{path.name}' has more cells than the header. "
                    "A cell that holds the delimiter needs quotation marks around it."
                )
        piece = np.full((width, len(block.lines)), "", object)
        piece[: block.cells.shape[1]] = block.cells[:, :width].T
        pieces.append(piece[:, block.lines > header.last_line])
    is_below = lines > header.last_line
    _refuse_short_rows(lines[is_below], widths[is_below], width, path)
    return pd.DataFrame(np.hstack(pieces).T, lines[is_below], dtype=object, copy=False)


def _refuse_short_rows(lines: np.ndarray, widths: np.ndarray, width: int, path: Path) -> None:
    """Some programs leave off a row's last cells when they are empty. A row that is short among
    full ones has more likely lost a cell somewhere along it.
    """
    short = np.flatnonzero((max(1, width // 3) < widths) & (widths < width))
    if 0 < short.size < max(3, widths.size / 10):
        raise InputError(
            f"Line {lines[short[0]]} of '{path.name}' has {widths[short[0]]} cells, and the header "
            f"has {width}. Add the missing cell, empty or not, so that no value is in the wrong "
            "column."
        )


def _under_names(body: pd.DataFrame, header: Header, path: Path) -> pd.DataFrame:
    kept = [
        place
        for place, name in enumerate(header.names)
        if name or not all(map(is_blank, body[place].unique()))
    ]
    names = [header.names[place] or f"Unnamed {order}" for order, place in enumerate(kept, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"'{path.name}' has {count} columns called '{name}'. Rename one.")
    body = body[kept].set_axis(names, axis=1)
    # Exports that are joined, or printed by the page, repeat the header.
    last = body[names[-1]]
    suspects = body[last.isin([cell for cell in last.unique() if str(cell).strip() == names[-1]])]
    if repeats := [line for line, row in suspects.iterrows() if texts_of(row) <= texts_of(names)]:
        body = body.drop(repeats)
    for name, cells in body.items():
        if (ditto := cells.isin(DITTO)).any():
            body[name] = cells.mask(ditto).ffill().fillna("")
    return body
