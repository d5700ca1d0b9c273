"""Which of a sheet's first rows are its header, and what they call each column."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from hemobench.data.cells import as_typed, is_gap, is_unit, label, number
from hemobench.data.formats.sheet import HEADER_WITHIN, Row, Sheet, is_blank
from hemobench.data.words import UNKNOWN


@dataclass(frozen=True)
class Header:
    names: list[str]
    last_line: int
    has_second_row: bool = False
    units: Sequence[str] = ()
    """From a row of units under the names."""


def texts_of(row: Collection[object]) -> set[str]:
    return {as_typed(cell).casefold() for cell in row} - {""}


def has_numbers(row: Row) -> bool:
    return any(map(number, row))


def find_header(sheet: Sheet, expected: set[str]) -> Header:
    lines, top = zip(*sheet.top(HEADER_WITHIN).items(), strict=True)
    at = _row_of_names(top, expected)
    names = [as_typed(cell) for cell in top[at]]
    if at and _holes(names, top[at + 1 :]) and _width(top[at - 1]) > 1:
        names = _joined([as_typed(cell) for cell in top[at - 1]], names)
    if at + 2 < len(top):
        second = [as_typed(cell) for cell in top[at + 1]]
        if header := _with_second_row(names, second, top[at + 2 :], lines[at + 1]):
            return header
    return Header(names, lines[at])


def _width(row: Row) -> int:
    return sum(not is_blank(cell) for cell in row)


def _row_of_names(top: Sequence[Row], expected: set[str]) -> int:
    """The row with the most expected names, or else the widest above the first numbers."""
    widths = [_width(row) for row in top]
    wide = [index for index, width in enumerate(widths) if width > max(widths) / 2]
    first_data = next((index for index in wide if has_numbers(top[index])), 0)
    named = [row for row in range(first_data) if widths[row] > 1 and expected & texts_of(top[row])]
    return max(
        sorted({*wide, *named}),
        key=lambda row: (len(expected & texts_of(top[row])), widths[row] * (row < first_data)),
    )


def _with_second_row(
    names: list[str], second: list[str], below: Sequence[Row], line: int
) -> Header | None:
    """The header, if the row under the names has units, the rest of the names, or descriptions.

    A first patient with a comment in place of a result has none of those.
    """
    columns = list(zip_longest(*below, fillvalue=""))
    filled = [
        (text, column)
        for text, column in zip(second, columns, strict=False)
        if not is_gap(label(text)) and label(text) not in UNKNOWN
    ]
    if any(_is_a_value(text, column) for text, column in filled):
        return None
    if not (over_numbers := sum(_holds_numbers(column) for _, column in filled)):
        return None
    units = [text.strip("()[]") if is_unit(text.strip("()[]")) else "" for text in second]
    if 2 * sum(map(bool, units)) > len(filled):
        return Header(names, line, True, units)
    joined = _joined(names, second)
    if _holes(joined, below) < _holes(names, below):
        return Header(joined, line, True)
    covers_the_numbers = 2 <= over_numbers == sum(map(_holds_numbers, columns))
    if covers_the_numbers and len(texts_of(second)) == len(names):
        return Header(names, line, True)
    return None


def _is_a_value(text: str, column: Sequence[object]) -> bool:
    return bool(number(text) and not is_unit(text)) or label(text) in map(label, column)


def _holds_numbers(column: Sequence[object]) -> bool:
    return 2 * sum(bool(number(cell)) for cell in column) > len(column)


def _holes(names: list[str], below: Sequence[Row]) -> int:
    """How many columns with values have no name of their own, as under a merged heading."""
    used = {place for row in below for place, cell in enumerate(row) if not is_blank(cell)}
    return len(used) - len({names[place] for place in used if place < len(names)} - {""})


def _joined(groups: list[str], names: list[str]) -> list[str]:
    """One name from two rows: the lower, with the group above it where it would repeat."""
    counts, group, joined = Counter(names), "", []
    for above, name in zip_longest(groups, names, fillvalue=""):
        group = above or group
        joined.append(f"{group} {name}".strip() if name and counts[name] > 1 else name or above)
    return joined
