"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hemobench.config.base import tidy
from hemobench.data.formats import sheet as limits
from hemobench.data.formats.sheet import Row, Sheet, filled_rows, unknown_format, within_limit
from hemobench.errors import InputError, nearest
from hemobench.wording import counted

_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*hidden="(?:1|true)"')


def is_workbook(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(path: Path, wanted: str | None, most_rows: int) -> list[Sheet]:
    """The sheet that is asked for, or else every sheet that is not hidden."""
    try:
        _check_archive(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if wanted and wanted not in map(tidy, book.sheet_names):
            hint = nearest(wanted, book.sheet_names)
            raise InputError(f"'{path.name}' has no sheet '{wanted}'. {hint}")
        return [
            _read_sheet(book, about.name, path, most_rows)
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet
            and (
                tidy(about.name) == wanted if wanted else about.visible == SheetVisibleEnum.Visible
            )
        ]
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(f"'{path.name}' can't be opened as a workbook: {error}") from None


def _check_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        unpacked = sum(member.file_size for member in members)
        within_limit(unpacked, limits.MAX_BYTES, "bytes when unpacked", path)
        if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
            raise unknown_format(path, f"not a workbook, but a zipped {path.suffix} file")


def _read_sheet(book: CalamineWorkbook, name: str, path: Path, most_rows: int) -> Sheet:
    cells = book.get_sheet_by_name(name, load_merged_cells=not _is_open_document(path))
    within_limit(cells.width, limits.MAX_COLUMNS, "columns", path)
    rows = cells.to_python(False)
    for first, last in cells.merged_cell_ranges or ():
        _unmerge(rows, first, last)
    notes = []
    if hidden := _hidden_rows(path, name):
        notes.append(f"'{path.name}' has {counted(hidden, 'hidden row')}, read like the rest.")
    return Sheet(filled_rows(enumerate(rows, 1), path, most_rows), name, notes)


def _is_open_document(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "content.xml").exists()


def _unmerge(rows: list[Row], first: tuple[int, int], last: tuple[int, int]) -> None:
    """A merged cell has its value in every row that it spans."""
    (top, column), (bottom, _) = first, last
    for row in rows[top + 1 : bottom + 1]:
        if column < len(row):
            row[column] = rows[top][column]


def _hidden_rows(path: Path, name: str) -> int:
    """calamine doesn't say which rows a filter hides, so they are counted in the sheet's XML."""
    if not (zipfile.is_zipfile(path) and zipfile.Path(path, "xl/workbook.xml").exists()):
        return 0
    with zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        keys = next(sheet.attrib for sheet in sheets if sheet.get("name") == name)
        link = next(value for key, value in keys.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        member = target[1:] if target.startswith("/") else f"xl/{target}"
        return len(_HIDDEN_ROW.findall(archive.read(member)))
