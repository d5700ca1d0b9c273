"""What one cell says: a gap, a number, a label or a date."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, time, timedelta
from math import isfinite, nan

from hemobench.config.base import tidy
from hemobench.data.words import FLAGS, PLAIN_UNITS, RESULTS, SHORTER_TIMES, YEARS

TITRE = "titre"
BELOW = ("<", "<=", "≤")
"""The signs of a result that lies under a limit."""
GAPS = {"", "na", "n/a", "n.a", "nan", "null", "<na>", "?", ".", "-", "--", "–", "—", "/"}
GAPS |= {"missing", "inf", "-inf", "\\n"}
_SYNONYMS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {ord("−"): ord("-")}
"""Full-width letters and digits, and the minus sign, as their plain forms."""
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")
_UNDERSCORE = re.compile(r"(?<=[^\W\d])_(?=[^\W\d])")
_FORMULA_ERROR = re.compile(r"#[a-z/0]+[!?]?")
_WHOLE = re.compile(r"(-?\d+)[.,]0+")

_MARKS = "*!#†↑↓⇑⇓⬆⬇▲▼△▽"
_NUMBER = re.compile(
    rf"(?P<flag>[{_MARKS}]+ ?|\(?[hl]\)? )?(?P<limit>[<>]=?|[≤≥])? ?(?:(?P<titre>1 ?[:/] ?)|"
    r"(?P<sign>[-+]?))(?P<digits>[.,]?\d(?:[\d.,'’]| (?=\d{3}))*)(?P<power>e[-+]?\d+)?(?P<rest>.*)"
)
_AFTER_A_RESULT = re.compile(r"(?P<result>\D+?) ?\((?P<number>[^()]+)\)")
_GRADE = re.compile(r"[1-4] ?\+")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_TRAILING_MARKS = re.compile(rf"[{_MARKS}+-]+(?= |$)")
_MARKS_OR_RANGE = re.compile(rf"[{_MARKS}+-]+|(?:[\d.,]+[-–~]|[<>≤≥]=?)[\d.,]+")
_PER_VOLUME = re.compile(r"(?:[x×*]? ?10[\^*e]?\d+|[^\W\d]*)(?:/[\d.]*[^\W\d]+[23]?)+")
_WITH_POINT = re.compile(r"\d*\.?\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+(?:\.\d*)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_DATE = re.compile(
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|\d\d?:\d\d"
    r"|\d\d?\.?[- ]?[^\W\d]{3,9}\.?[- ]?(?:\d\d){1,2}|[^\W\d]{3,9}\.? \d\d?,? \d{4})(?:[ t:].*)?"
)


def as_typed(cell: object) -> str:
    """A header or an id as its owner wrote it. A workbook hands whole numbers over as floats."""
    return f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else tidy(cell)


def _folded(cell: object) -> str:
    if isinstance(cell, str) and cell.isascii():  # Most cells, and a column of ids has a million.
        return " ".join(cell.lower().split())
    return tidy(cell).translate(_NARROW).casefold()


def label(cell: object) -> str:
    """A cell as text, with case and spacing evened out.

    >>> [label(cell) for cell in (" POSITIVE ", 1.0, "1.0", True)]
    ['positive', '1', '1', 'true']
    """
    text = _FULL_STOP.sub("", _folded(cell))
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def word(text: str) -> str:
    """A label as the lists in ``words`` have it: not_done is 'not done'."""
    return _UNDERSCORE.sub(" ", text) if "_" in text else text


def meaning(cell: object) -> str:
    """A label under which yes, true and 1 are the same, and so are no, false and 0."""
    text = label(cell)
    return _SYNONYMS.get(text, text)


def is_gap(text: str) -> bool:
    return text in GAPS or bool(_FORMULA_ERROR.fullmatch(text))


def is_date(cell: object) -> bool:
    return isinstance(cell, date | time | timedelta) or bool(_DATE.fullmatch(label(cell)))


def unit_key(unit: str) -> str:
    """A unit in one spelling.

    >>> unit_key("x10⁹/L") == unit_key("10^9/l"), unit_key("µmol/L")
    (True, 'umol/l')
    """
    plain = unicodedata.normalize("NFKC", unit).casefold().replace("μ", "u")
    plain = re.sub(r"^[x×*]? ?10[\^*e]?", "10", plain).replace(" ", "").rstrip(".")
    return "years" if plain in YEARS else plain


def is_unit(text: str) -> bool:
    """Whether some text is a unit of measurement or of time, and not just any word."""
    key = unit_key(text)
    is_word = key in PLAIN_UNITS or key in SHORTER_TIMES or key == "years"
    return is_word or bool(_PER_VOLUME.fullmatch(key))


@dataclass(frozen=True, slots=True)
class Number:
    """A cell's value if the decimal mark is a point, and if it is a comma. NaN means impossible."""

    with_point: float
    with_comma: float
    limit: str = ""
    unit: str = ""
    """The unit or other word that follows the number."""
    flagged: bool = False
    """Whether the laboratory marked it as high, low or abnormal."""


def number(cell: object) -> Number | None:
    """Read a cell as a number, both ways.

    >>> number("1,234")
    Number(with_point=1234.0, with_comma=1.234, limit='', unit='', flagged=False)
    >>> number(" < 0,5 mg/L (L)")
    Number(with_point=nan, with_comma=0.5, limit='<', unit='mg/l', flagged=True)
    >>> number("0-4") is None
    True
    """
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        return Number(cell, cell) if isfinite(cell) else None
    text = _folded(cell).removeprefix("'").removeprefix('="').removesuffix('"')
    if (worded := _AFTER_A_RESULT.fullmatch(text)) and worded["result"] in RESULTS:
        text = f"{worded['number']}*"
    match = _NUMBER.fullmatch(text)
    if not match or _GRADE.fullmatch(text) or not (after := _unit_and_flag(match["rest"])):
        return None
    digits = match["digits"].replace("’", "'")
    point, comma = (
        float((match["sign"] or "") + re.sub(r"[,' ]", "", spelt) + (match["power"] or ""))
        if _WITH_POINT.fullmatch(spelt)
        else nan
        for spelt in (digits, digits.translate(_SWAP_MARKS))
    )
    if not (isfinite(point) or isfinite(comma)):
        return None
    unit, flagged = TITRE if match["titre"] else after[0], after[1] or bool(match["flag"])
    return Number(point, comma, match["limit"] or "", unit, flagged)


def _unit_and_flag(rest: str) -> tuple[str, bool] | None:
    """What follows a number's digits. None if the cell is no number, as 0-4 and 3b7 are not."""
    if not rest:
        return "", False
    bracketed = [text.replace(" ", "") for text in _BRACKETS.findall(rest)]
    unmarked, marks = _TRAILING_MARKS.subn("", _BRACKETS.sub(" ", rest).strip())
    pieces = re.sub(r"^[x×*] ", "x", unmarked.strip()).split()
    units = [piece for piece in pieces if piece not in FLAGS]
    units += [text for text in bracketed if not _is_flag(text)]
    flagged = bool(marks) or len(units) < len(pieces + bracketed)
    if len(units) > 1 or not all(is_unit(unit) or unit.rstrip(".").isalpha() for unit in units):
        return None
    return "".join(units), flagged


def _is_flag(bracketed: str) -> bool:
    return bracketed in FLAGS or bool(_MARKS_OR_RANGE.fullmatch(bracketed))
