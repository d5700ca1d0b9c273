"""A table, and how it is shown to people. Its CSV keeps plain numbers and code names."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from hemobench.evaluation.metrics import METRICS
from hemobench.evaluation.performance import Estimate
from hemobench.wording import capitalised

HEADERS = {
    "p_corrected": "corrected p",
    "p_holm": "Holm's p",
    "leak added": "leak let in",
    "source": "protocol",
    "scheme": "tested by",
    "feature": "predictor",
    "fact": "what happened",
    "holds training rows": "is patient data",
} | {key: metric.name for key, metric in METRICS.items()}
NAMED_COLUMNS = {"method", "against", "protocol", "source"}
"""Their cells are names of methods and protocols. Other text is the user's, and stays as it is."""
PREDICTOR_COLUMNS = {"feature", "term", "value"}
BOLD_WIDTH = 1.25
"""Of a header's letters, against a cell's digits and spaces."""
_ESTIMATE = re.compile(r"(-?[\d.,]+%?) (\(-?[\d.,]+%?(?: to -?[\d.,]+%?)?\)|± [\d.]+)")
_IS_P = re.compile(r"p|p_\w+|.* p")


class Layout(NamedTuple):
    """A table's cells as text. Rows that begin alike stand under one heading."""

    header: list[str]
    groups: list[tuple[str, list[list[str]]]]

    @property
    def rows(self) -> list[list[str]]:
        return [row for _, rows in self.groups for row in rows]

    @property
    def is_wide(self) -> bool:
        """Whether it needs smaller type to fit on paper."""
        return len(self.header) > 7

    def shares_of_width(self) -> list[float]:
        """Room for each column's longest word or interval, and more for long cells."""
        needs = []
        for name, *cells in zip(self.header, *self.rows, strict=True):
            in_bold = BOLD_WIDTH * max(map(len, name.split(" ")))
            pieces = (each for text in ("", *cells) for each in parts_of(text) or text.split(" "))
            word = max(in_bold, *map(len, pieces))
            longest = max(map(len, cells), default=0)
            needs.append(max(min(word, 20) + 1.5, min(longest, 45) * 0.6))
        needs[0] += 3  # Letters are wider than digits and spaces.
        return [need / sum(needs) for need in needs]


@dataclass(frozen=True)
class ReportTable:
    """Columns named "x sd", "x low", "x high" and "x p" are shown within the column "x"."""

    kind: ClassVar[str] = "table"

    name: str
    section: str | None
    """Where in the appendix it stands, unless the report's body takes it. None is for a file."""
    caption: str
    frame: pd.DataFrame
    digits: int = 3
    for_programs: pd.DataFrame | None = None
    """What the CSV holds, where programs rely on other columns than a reader needs."""
    names: dict[str, str] = field(default_factory=dict)
    """What a reader sees in place of each method's and protocol's name."""
    predictors: dict[str, str] = field(default_factory=dict)
    """And in place of a predictor's, from :func:`category_names`."""

    @property
    def anchor(self) -> str:
        return f"{self.kind}-{self.name}"

    @property
    def stored(self) -> pd.DataFrame:
        return self.frame if self.for_programs is None else self.for_programs

    def shown(self) -> pd.DataFrame:
        cells = {name: self._texts(name, column.tolist()) for name, column in self.frame.items()}
        for name in self.frame.columns:
            for parts, form in (
                (["sd"], "{} ± {}"),
                (["low", "high"], "{} ({} to {})"),
                (["p"], "{} ({})"),
            ):
                extras = [f"{name} {part}" for part in parts]
                if set(extras) <= set(cells):
                    rows = zip(cells[name], *(cells.pop(extra) for extra in extras), strict=True)
                    cells[name] = [form.format(*row) if all(row) else row[0] for row in rows]
        return pd.DataFrame(cells, dtype=object).rename(columns=self._header)

    def _texts(self, name: str, values: list[Any]) -> list[str]:
        if name in NAMED_COLUMNS:
            return [self.names.get(value) or text(value) for value in values]
        if name in PREDICTOR_COLUMNS:
            return [self.predictors.get(value) or text(value, self.digits) for value in values]
        if _IS_P.fullmatch(name):
            return [p_text(value) for value in values]
        return [text(value, self.digits) for value in values]

    def _header(self, name: str) -> str:
        first, comma, rest = name.partition(", ")
        header = HEADERS.get(name) or self.names.get(first, first) + comma + rest
        return header if header == "p" else capitalised(header)

    @cached_property
    def layout(self) -> Layout:
        shown = self.shown()
        is_text = [pd.api.types.is_string_dtype(self.frame[name].dropna()) for name in self.frame]
        keys = 0
        while all(is_text[: keys + 2]) and keys + 2 < shown.shape[1] and _repeats(shown, keys + 1):
            keys += 1
        groups: dict[str, list[list[str]]] = {}
        for row in shown.to_numpy().tolist():
            groups.setdefault("; ".join(filter(None, row[:keys])), []).append(row[keys:])
        return Layout(list(shown)[keys:], list(groups.items()))


def category_names(levels: dict[str, list[str] | None]) -> dict[str, str]:
    """For the 0/1 column that a model makes of each of a category's values.

    >>> category_names({"Age": None, "Sex": ["f"]})
    {'Sex=f': 'Sex: f'}
    """
    return {
        f"{name}={level}": f"{name}: {level}" for name, its in levels.items() for level in its or ()
    }


def _repeats(shown: pd.DataFrame, columns: int) -> bool:
    return bool(shown.iloc[:, :columns].duplicated().any())


def text(value: object, digits: int = 3) -> str:
    """A cell for reading. An undefined value stays empty.

    >>> [text(value) for value in (0.12345, 7000, float("nan"), -0.0001, 1234.567)]
    ['0.123', '7,000', '', '0.000', '1234.6']
    """
    if pd.isna(value):
        return ""
    if isinstance(value, Integral):
        return f"{value:,}"
    if not isinstance(value, Real):
        return str(value)
    return f"{float(value):z.{digits if abs(float(value)) < 100 else 1}f}"


def parts_of(cell: str) -> tuple[str, ...]:
    """A line may break between an estimate and its interval, and nowhere within either."""
    return match.groups() if (match := _ESTIMATE.fullmatch(cell)) else ()


def p_text(p: Any) -> str:
    """
    >>> [p_text(p) for p in (0.0004, 0.049, 0.31)]
    ['<0.001', '0.049', '0.31']
    """
    return "" if pd.isna(p) else "<0.001" if p < 0.001 else text(p, 3 if p < 0.1 else 2)


def digits_for(auc: float) -> int:
    """Two would show a near-perfect AUC as perfect."""
    return 3 if auc >= 0.985 else 2


def in_words(estimate: Estimate, form: str = "z.2f") -> str:
    mean, _, low, high = estimate
    interval = f" (95% CI {low:{form}} to {high:{form}})" if pd.notna(low) else ""
    return f"{mean:{form}}{interval}" if pd.notna(mean) else "undefined"


def with_interval(name: str, estimate: Estimate) -> dict[str, Any]:
    return {name: estimate.mean, f"{name} low": estimate.ci_low, f"{name} high": estimate.ci_high}


def with_sd(name: str, estimate: Estimate) -> dict[str, Any]:
    return {name: estimate.mean, f"{name} sd": estimate.sd}
