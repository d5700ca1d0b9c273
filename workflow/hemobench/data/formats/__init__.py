"""From a file to rows of cells. Nothing here knows what a header or a column means."""

from pathlib import Path

from hemobench.config.cohort import Reading
from hemobench.data.formats.sheet import MAX_BYTES, Sheet, within_limit
from hemobench.data.formats.statistical import is_statistical, read_statistical
from hemobench.data.formats.text import read_text
from hemobench.data.formats.workbook import is_workbook, read_workbook
from hemobench.errors import InputError


def read_sheets(path: Path, reading: Reading, most_rows: int) -> list[Sheet]:
    """The sheets that could hold the table. The first bytes tell the format, not the name."""
    if not path.is_file():
        raise InputError(f"There is no file '{path}'.")
    within_limit(path.stat().st_size, MAX_BYTES, "bytes", path)
    with path.open("rb") as file:
        start = file.read(64)
    if is_workbook(start):
        return read_workbook(path, reading.sheet, most_rows)
    if is_statistical(start, path):
        return [read_statistical(path, start, reading.encoding, most_rows)]
    return [read_text(path, reading.encoding, most_rows)]
