"""Delimited text: CSV, TSV, and the spaces that R writes."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, filterfalse, islice
from pathlib import Path
from sys import intern

import chardet

from hemobench.data.formats.sheet import (
    HEADER_WITHIN,
    Block,
    Row,
    Sheet,
    filled_rows,
    unknown_format,
)
from hemobench.errors import InputError

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "gb18030", "cp932", "cp1251"]
DELIMITERS = "\t;,|"
DOCUMENTS = {
    "JSON": r'\s*(?:\[\s*[\[{]|\{\s*")',
    "a web page (HTML)": r"(?i)\s*<(?:!doctype html|html|table|head|meta)\b",
    "XML": r"\s*<\?xml",
    "an HL7 message": r"MSH\|",
}


def read_text(path: Path, encoding: str | None, most_rows: int) -> Sheet:
    """The file is streamed, so that a large one is never in memory twice."""
    notes: list[str] = []
    if not encoding:
        encoding, is_ascii = _encoding(path)
        note = f"'{path.name}' is read as {encoding}. If its letters look wrong, set 'encoding'."
        notes = [] if is_ascii or encoding.lower().startswith("utf") else [note]
    try:
        top = list(islice(filter(str.strip, _lines(path, encoding)), HEADER_WITHIN))
        for name, start in DOCUMENTS.items():
            if re.match(start, "".join(top)):
                raise unknown_format(path, name)
        delimiter = _delimiter(top)
        blocks = filled_rows(_records(_lines(path, encoding), delimiter, path), path, most_rows)
    except LookupError, UnicodeError:
        raise InputError(f"'{path.name}' is not text in '{encoding}'. Set 'encoding'.") from None
    except csv.Error as error:
        raise InputError(f"'{path.name}' can't be read as a table: {error}") from None
    return Sheet(_with_row_names_named(blocks) if delimiter in " \t" else blocks, notes=notes)


def _encoding(path: Path) -> tuple[str, bool]:
    """Judged by the first line and each cell with other letters, which digits would drown."""
    with path.open("rb") as file:
        first, lines = file.readline().removesuffix(b"\n"), filterfalse(bytes.isascii, file)
        cells = (cell for line in lines for cell in re.split(rb"[,;\t]", line.removesuffix(b"\n")))
        sample = b"\n".join([first, *dict.fromkeys(filterfalse(bytes.isascii, cells))])
    found = chardet.detect(sample, include_encodings=ENCODINGS)
    if not found["encoding"]:
        raise unknown_format(path, f"not text, but {path.suffix} ({found['mime_type']})")
    return found["encoding"], sample.isascii()


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """Without the line that tells a spreadsheet the delimiter, which stays as an empty one."""
    with path.open(encoding=encoding) as file:
        first = file.readline().removeprefix("\ufeff").replace("\0", "")
        yield re.sub(r'\A"?sep=."?(?=\n)', "", first)
        for line in file:
            yield line.replace("\0", "")


def _delimiter(lines: list[str]) -> str:
    """The delimiter that cuts the most lines evenly. Spaces count only if no other does."""
    best = max(DELIMITERS, key=lambda option: _evenness(lines, option))
    return " " if _evenness(lines, best) < _evenness(lines, " ") / 2 else best


def _evenness(lines: list[str], delimiter: str) -> int:
    """How many lines the delimiter cuts into the same number of cells, two or more."""
    widths = Counter(map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    return max((count for width, count in widths.items() if width > 1), default=0)


def _records(lines: Iterator[str], delimiter: str, path: Path) -> Iterator[tuple[int, Row]]:
    """Each record with its first line. Equal cells share one string, which halves the memory."""
    reader, line, widest = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1, 2
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_a_row(cells, delimiter, widest):
                raise csv.Error
            yield line, list(map(intern, cells))
            line, widest = reader.line_num + 1, max(widest, len(cells))
    except csv.Error:
        raise InputError(
            f"Line {line} of '{path.name}' opens a quotation mark that runs on over the rows "
            'below it. If that " is a ditto mark or a typo, replace it with the value meant.'
        ) from None


def _swallows_a_row(cells: Row, delimiter: str, width: int) -> bool:
    """A comment may run over several lines, but does not hold a whole row's delimiters."""
    least = max(width, len(cells)) - 1
    return any("\n" in cell and cell.count(delimiter) >= least for cell in cells)


def _with_row_names_named(blocks: list[Block]) -> list[Block]:
    """R writes a name before each row, and no header above those."""
    rows = chain.from_iterable(block.rows() for block in blocks)
    line, header = next(rows, (0, []))
    is_longer = (len(row) == len(header) + 1 and row[-1] for _, row in rows)
    if sum(len(block.lines) for block in blocks) <= 2 or not all(is_longer):
        return blocks
    below = Block(*(part[1:] for part in blocks[0]))
    return [Block.of([line], [["", *header]]), below, *blocks[1:]]
