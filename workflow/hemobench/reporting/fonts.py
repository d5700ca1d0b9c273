"""The figures' fonts, in the order in which a character is looked for."""

import logging
from pathlib import Path

from fontTools import subset
from matplotlib import get_cachedir
from matplotlib.font_manager import FontEntry, findfont, fontManager

from hemobench.files import digest, replacing

USUAL = "DejaVu Sans"
LATIN = "DejaVu Sans Latin"
LATIN_CHARACTERS = [*range(0x20, 0x100), *map(ord, "−–’…")]
WIDE = ["Noto Sans CJK SC", "Noto Sans CJK JP", "Arial Unicode MS", "WenQuanYi Zen Hei"]


def font_families() -> list[str]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    installed = {font.name for font in fontManager.ttflist}
    if LATIN not in installed:
        latin = _latin_part(findfont(USUAL))
        fontManager.ttflist.append(FontEntry(fname=latin, name=LATIN, size="scalable"))
    return [LATIN, USUAL, *[name for name in WIDE if name in installed][:1]]


def _latin_part(font_file: str) -> str:
    """Each PDF embeds the letters that it uses, which from the whole font is half its time."""
    path = Path(get_cachedir(), f"hemobench-{digest(Path(font_file), Path(__file__))}.ttf")
    if not path.exists():
        options = subset.Options(layout_features=[], legacy_kern=True, glyph_names=True)
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
        subsetter = subset.Subsetter(options)
        subsetter.populate(unicodes=LATIN_CHARACTERS)
        with subset.load_font(font_file, options) as font, replacing(path) as draft:
            subsetter.subset(font)
            font.save(draft)
    return str(path)
