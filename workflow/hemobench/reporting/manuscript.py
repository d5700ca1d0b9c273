"""A report as a Word file, in a journal's order. The same results give the same bytes."""

import io
import re
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor

from hemobench.files import UNEDITED, replacing
from hemobench.reporting.caption import Caption
from hemobench.reporting.display import ReportTable, parts_of
from hemobench.reporting.document import (
    LIMITATIONS,
    METHODS,
    NOT_A_DEVICE,
    REFERENCES,
    RESULTS,
    SUMMARY,
    Bullets,
    Document,
    Facts,
    Section,
)

INTRODUCTION = Section("introduction", "Introduction", ["[The background, and your objectives.]"])
DISCUSSION = Section("discussion", "Discussion", ["[What the results mean, beside earlier work.]"])
ORDER = (SUMMARY, INTRODUCTION.anchor, METHODS, RESULTS, DISCUSSION.anchor, LIMITATIONS, REFERENCES)
FONT = "Times New Roman"
PAGE, MARGIN, TALLEST = (Mm(210), Mm(297)), Mm(20), Mm(200)
WIDTH = PAGE[0] - 2 * MARGIN
TWIP = Pt(0.05)
SIZES = {"Normal": 11, "Title": 18, "Heading 1": 14, "Heading 2": 12, "Caption": 10}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_HYPHEN_AS_MINUS = re.compile(r"(?<=[ (])-(?=\d+\.\d)")
"""Word would break a line after it."""
_RULE = '<w:{0} w:val="single" w:sz="6" w:color="000000"/>'


def write_manuscript(document: Document, pictures: Path, path: Path) -> None:
    writer = _Writer(document, pictures)
    writer.word.add_heading(writer.plain(document.title), 0)
    for notice in (*document.banners, NOT_A_DEVICE):
        writer.word.add_paragraph().add_run(notice).italic = True
    places = {anchor: place for place, anchor in enumerate(ORDER)}
    sections = [*document.sections, INTRODUCTION, DISCUSSION]
    for section in sorted(sections, key=lambda each: places.get(each.anchor, len(ORDER))):
        writer.section(section, 1)
    writer.word.save(packed := io.BytesIO())
    with (
        zipfile.ZipFile(packed) as dated,
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w") as archive,
    ):
        archive.comment = UNEDITED
        for name in dated.namelist():
            packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), dated.read(name), packing)


class _Writer:
    def __init__(self, document: Document, pictures: Path) -> None:
        self.document, self.pictures, self.word = document, pictures, _blank()
        self.word.core_properties.title = self.plain(document.title)[:255]

    def plain(self, text: str) -> str:
        text = _NOT_XML.sub("", "".join(words for words, _ in self.document.pieces(text)))
        return _HYPHEN_AS_MINUS.sub("−", text)

    def section(self, section: Section, level: int) -> None:
        self.word.add_heading(section.title, level)
        for block in filter(None, section.blocks):
            match block:
                case str():
                    self.word.add_paragraph(self.plain(block))
                case Section():
                    self.section(block, level + 1)
                case Facts():
                    for heading in filter(block.lines.get, block.lines):
                        self._led(f"{heading}.", " ".join(block.lines[heading]))
                case Bullets(lines, heading) if lines:
                    if heading:
                        self._led(heading, "")
                    for line in lines:
                        self.word.add_paragraph(self.plain(line), "List Bullet")
                case ReportTable():
                    self._table(block)
                case Caption():
                    self._figure(block)

    def _led(self, lead: str, text: str, style: str | None = None) -> Any:
        paragraph = self.word.add_paragraph(style=style)
        paragraph.add_run(lead).bold = True
        paragraph.add_run(f" {self.plain(text)}")
        return paragraph

    def _caption(self, item: ReportTable | Caption) -> Any:
        return self._led(f"{self.document.labels[item.anchor]}.", item.caption, "Caption")

    def _figure(self, figure: Caption) -> None:
        paragraph = self.word.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        picture = paragraph.add_run().add_picture(str(self.pictures / f"{figure.name}.png"), WIDTH)
        if picture.height > TALLEST:
            picture.width, picture.height = WIDTH * TALLEST // picture.height, TALLEST
        self._caption(figure)

    def _cell(self, text: str) -> str:
        unbroken = (part.replace(" ", "\xa0").replace("-", "−") for part in parts_of(text))
        return " ".join(unbroken) or self.plain(text)

    def _table(self, table: ReportTable) -> None:
        """As XML in one piece, since python-docx takes a millisecond for each cell."""
        if table.caption:
            self._caption(table).paragraph_format.keep_with_next = True
        header, groups = layout = table.layout
        style, is_short = (
            "SmallTableText" if layout.is_wide else "TableText",
            len(layout.rows) <= 25,
        )
        lines = [_row([self.plain(name) for name in header], style, is_header=True)]
        for heading, rows in groups:
            if heading:
                lines.append(_row([self.plain(heading)], style, span=len(header)))
            lines += [_row(list(map(self._cell, row)), style, is_short) for row in rows]
        widths = (round(share * WIDTH / TWIP) for share in layout.shares_of_width())
        grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        borders = _RULE.format("top") + _RULE.format("bottom")
        margins = "".join(f'<w:{side} w:w="50" w:type="dxa"/>' for side in ("left", "right"))
        settings = (
            f'<w:tblW w:w="5000" w:type="pct"/><w:tblBorders>{borders}</w:tblBorders>'
            f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar>'
        )
        xml = f"<w:tblPr>{settings}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(lines)}"
        self.word.add_paragraph()._p.addprevious(parse_xml(f"<w:tbl {nsdecls('w')}>{xml}</w:tbl>"))


def _row(
    cells: list[str], style: str, keep: bool = True, is_header: bool = False, span: int = 0
) -> str:
    """``keep`` holds it on a page with the next."""
    of_row = "<w:cantSplit/>" + "<w:tblHeader/>" * is_header
    of_cell = f'<w:gridSpan w:val="{span}"/>' * bool(span)
    of_cell += f"<w:tcBorders>{_RULE.format('bottom')}</w:tcBorders>" * is_header
    of_paragraph = f'<w:pStyle w:val="{style}"/>' + "<w:keepNext/>" * keep
    bold = "<w:rPr><w:b/></w:rPr>" * bool(is_header or span)
    made = "".join(
        f"<w:tc><w:tcPr>{of_cell}</w:tcPr><w:p><w:pPr>{of_paragraph}</w:pPr><w:r>{bold}"
        f"<w:t>{escape(text)}</w:t></w:r></w:p></w:tc>"
        for text in cells
    )
    return f"<w:tr><w:trPr>{of_row}</w:trPr>{made}</w:tr>"


def _blank() -> Any:
    word: Any = docx.Document()
    (page,), about = word.sections, word.core_properties
    page.page_width, page.page_height = PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
    (footer,) = page.footer.paragraphs
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r/></w:fldSimple>'))
    about.author = about.comments = about.last_modified_by = ""
    about.created = about.modified = datetime(1980, 1, 1)
    for name, size in (("Table Text", 9), ("Small Table Text", 7)):
        style = word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.font.name, style.font.size = FONT, Pt(size)
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1.5)
        style.paragraph_format.line_spacing = 1
    for name, size in SIZES.items():
        font = word.styles[name].font
        for theme in font.element.xpath("w:rPr/w:rFonts"):  # A theme's font would overrule ours.
            theme.getparent().remove(theme)
        font.name, font.size, font.color.rgb = FONT, Pt(size), RGBColor(0, 0, 0)
    word.styles["Caption"].font.bold = False
    return word
