"""A report as sections of paragraphs, tables and figures. The page and the manuscript show it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from hemobench.reporting.caption import Caption
from hemobench.reporting.display import ReportTable

NOT_A_DEVICE = "This is for research. It is not a medical device, and must not guide patient care."
SUMMARY, METHODS, RESULTS, APPENDIX = "summary", "methods", "results", "appendix"
LIMITATIONS, REFERENCES = "limitations", "references"
_CITATION = re.compile("\ue000([^\ue001]*)\ue001")

Item = ReportTable | Caption


@dataclass(frozen=True)
class Bullets:
    lines: list[str]
    heading: str = ""
    """With one, they are set off as a warning."""


@dataclass(frozen=True)
class Facts:
    """Some lines under each of a few short headings."""

    lines: dict[str, list[str]]


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: list[str | Bullets | Facts | Item | Section] = field(default_factory=list)

    def walk(self) -> Iterator[str | Bullets | Facts | Item | Section]:
        yield self
        for block in self.blocks:
            yield from block.walk() if isinstance(block, Section) else [block]


def cite(*anchors: str) -> str:
    """It becomes ' (Table 1, Figure 2)', with those that the document has, or else nothing."""
    return f"\ue000{' '.join(anchors)}\ue001"


def uncited(text: str) -> str:
    return _CITATION.sub("", text)


def _is_meant(anchor: str, by: str) -> bool:
    """One name stands for the versions of an item for each question and for external patients."""
    return bool(re.fullmatch(re.escape(by) + r"(_external)?(_\d+)?", anchor))


class Shelf:
    """The tables and figures that have no place in the document yet."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = list(items)

    def take(self, *anchors: str) -> list[Item]:
        taken = [item for by in anchors for item in self.items if _is_meant(item.anchor, by)]
        self.items = [item for item in self.items if not any(item is each for each in taken)]
        return taken

    def rest_of(self, *sections: str) -> list[Item]:
        return [item for item in self.items if item.section in sections]


@dataclass(frozen=True)
class Document:
    title: str
    banners: list[str]
    sections: list[Section]

    @cached_property
    def labels(self) -> dict[str, str]:
        """What each table, figure and section is called, by its anchor."""
        labels, counts = {}, Counter[str]()
        for section in self.sections:
            for block in section.walk():
                if isinstance(block, Section):
                    labels[block.anchor] = block.title
                elif isinstance(block, Item) and block.caption:
                    series = f"{block.kind.title()} {'A' * (section.anchor == APPENDIX)}"
                    counts[series] += 1
                    labels[block.anchor] = f"{series}{counts[series]}"
        return labels

    def pieces(self, text: str) -> Iterator[tuple[str, str | None]]:
        """Each run of some text, with the anchor that it links to."""
        for place, part in enumerate(_CITATION.split(text)):
            if place % 2 == 0:
                yield part, None
                continue
            cited = [
                anchor for by in part.split() for anchor in self.labels if _is_meant(anchor, by)
            ]
            for order, anchor in enumerate(cited):
                yield ", " if order else " (", None
                yield self.labels[anchor], anchor
            yield ")" * bool(cited), None


def sections_with_content(*sections: Section) -> list[Section]:
    return [section for section in sections if any(section.blocks)]
