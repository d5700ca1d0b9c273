"""Table 1, as a journal takes it."""

import re
from collections.abc import Iterator
from enum import Enum

import numpy as np
import pandas as pd
lazy from scipy import stats

from hemobench.data.answers import Answers
from hemobench.data.cells import unit_key
from hemobench.data.counting import (
    MISSING,
    as_categories,
    is_a_score,
    with_rare_joined,
)
from hemobench.data.privacy import FEWEST_PATIENTS
from hemobench.reporting.core.subject import Subject
from hemobench.reporting.display import ReportTable
from hemobench.wording import named

MOST_FEATURES = 60
SKEWED = 1.0
FEWEST_FOR_QUARTILES = 10
TOO_FEW = "–"


def groups_of(answers: Answers, patients: pd.Series) -> dict[str, pd.Series]:
    outcome, last = answers.outcome, answers.to_each_question[-1]
    if outcome.has_levels:
        names = [outcome.level_in_words(name) for name in outcome.levels]
        return {name: answers.value == place for place, name in enumerate(names)}
    if outcome.horizon:
        groups = {f"event {last.question.name}": last.having(1)}
        no_event, competing = last.having(0), last.competes_by_horizon
        if _has_enough_patients(patients, competing, no_event & ~competing):
            groups["competing event by then"] = competing
            no_event &= ~competing
        if not _has_enough_patients(patients, ~last.known):
            return groups | {"no event seen by then": no_event | ~last.known}
        return groups | {"no event by then": no_event, "censored before then": ~last.known}
    if limit := outcome.cutoff_limit:
        names = [f"{outcome.outcome} {limit.format_phrase()}", limit.complement.format_phrase()]
    else:
        names = [f"{outcome.outcome}: {' or '.join(cells)}" for cells in outcome.values[::-1]]
    return {names[0]: answers.having(1), names[1]: answers.having(0)}


def _has_enough_patients(patients: pd.Series, *masks: pd.Series) -> bool:
    return all(patients[mask].nunique() >= FEWEST_PATIENTS for mask in masks)


class Summary(Enum):
    """How a predictor is summed up, as its label says."""

    MEAN = "mean (SD)"
    MEDIAN = "median (quartiles)"
    COUNT = "n (%)"

    @classmethod
    def of(cls, values: pd.Series) -> Summary:
        if isinstance(values.dtype, pd.CategoricalDtype):
            return cls.COUNT
        return cls.MEDIAN if abs(values.skew()) > SKEWED else cls.MEAN

    @property
    def fewest_patients(self) -> int:
        return FEWEST_FOR_QUARTILES if self is Summary.MEDIAN else FEWEST_PATIENTS


def table_1(by_row: Subject) -> ReportTable:
    subject = by_row.by_patient
    groups = groups_of(subject.answers, subject.groups)
    sizes = [("overall", len(subject.X)), *((name, rows.sum()) for name, rows in groups.items())]
    columns = [f"{name} (n\xa0=\xa0{size:,})" for name, size in sizes]
    # A group of the censored is no outcome, so a follow-up's groups are not tested.
    is_tested = subject.answers.time is None
    lines: list[list[object]] = []
    used, tested, are_gaps_joined = set(), set(), False
    for name, column in subject.X.iloc[:, :MOST_FEATURES].items():
        values, shown = _as_counted(column, subject.groups)
        are_gaps_joined |= values.count() > column.count()
        used.add(summary := Summary.of(values))
        samples = _samples(values, list(groups.values()), summary)
        if summary is Summary.COUNT:
            rows = list(_of_a_category(named(name), values, samples, shown))
        else:
            rows = [_of_a_number(_with_unit(name, subject), values, samples, summary)]
        compared = [values[rows].dropna() for rows in groups.values()]
        gaps, p = int(column.isna().sum()), _p(compared, summary)
        if is_tested and not np.isnan(p):
            tested.add(summary)
        lines += [[*row, gaps, p] for row in rows[:1]] + [[*row, None, None] for row in rows[1:]]
    frame = pd.DataFrame(lines, columns=["characteristic", *columns, "missing, n", "p"])
    frame = frame.astype({"missing, n": "Int64", "p": float})
    frame = frame if is_tested else frame.drop(columns="p")
    caption = _caption(by_row, used, tested, frame, are_gaps_joined)
    return ReportTable("table_1", "data", caption, frame)


def _samples(
    values: pd.Series, groups: list[pd.Series], summary: Summary
) -> list[pd.Series | None]:
    """Everyone's values, and then each group's. None is a sample that is too small to show."""
    seen = values.notna()
    samples = [seen, *(seen & rows for rows in groups)]
    sizes = [rows.sum() for rows in samples]
    are_shown = [size >= summary.fewest_patients for size in sizes]
    # A few patients' values would be the whole less the other groups'.
    are_shown[0] &= not any(0 < size < FEWEST_PATIENTS for size in sizes)
    return [
        values[rows] if is_shown else None
        for rows, is_shown in zip(samples, are_shown, strict=True)
    ]


def _as_counted(values: pd.Series, patients: pd.Series) -> tuple[pd.Series, list[str]]:
    """With any rare category joined to another, and the categories that get a row.

    Of two, one says all: the second, unless the gaps have joined it.
    """
    if is_a_score(values):
        values = as_categories(values, patients)
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return values, []
    counted = with_rare_joined(values, patients)
    levels = list(counted.cat.categories)
    if len(levels) < 2:
        return counted, list(values.cat.categories[-1:])
    if len(levels) == 2:
        return counted, levels[:1] if levels[1].endswith(MISSING) else levels[1:]
    return counted, levels


def _with_unit(name: str, subject: Subject) -> str:
    unit = subject.dictionary.columns[name].unit
    parts = [name, *re.split(r"[()\[\],]", name)]
    is_unsaid = unit and not any(unit_key(unit) in unit_key(part) for part in parts)
    return f"{named(name)} ({unit})" if is_unsaid else named(name)


def _of_a_number(
    label: str, values: pd.Series, samples: list[pd.Series | None], summary: Summary
) -> list[str]:
    size = np.nan_to_num(np.subtract(*values.quantile([0.75, 0.25])) or values.std()) or 1
    form = f"z.{int(np.clip(1 - np.floor(np.log10(size)), 0, 6))}f"

    def cell(sample: pd.Series | None) -> str:
        if sample is None:
            return TOO_FEW
        if summary is Summary.MEAN:
            return f"{sample.mean():{form}} ({sample.std():{form}})"
        low, median, high = sample.quantile([0.25, 0.5, 0.75])
        return f"{median:{form}} ({low:{form}} to {high:{form}})"

    return [f"{label}, {summary.value}", *map(cell, samples)]


def _of_a_category(
    name: str, values: pd.Series, samples: list[pd.Series | None], levels: list[str]
) -> Iterator[list[str]]:
    for level in levels:
        is_hidden = level not in values.cat.categories
        cells = [
            TOO_FEW
            if each is None or is_hidden
            else f"{(each == level).sum():,} ({(each == level).mean():.0%})"
            for each in samples
        ]
        yield [f"{name}: {level}, {Summary.COUNT.value}", *cells]


def _p(groups: list[pd.Series], summary: Summary) -> float:
    if min(map(len, groups)) < summary.fewest_patients or pd.concat(groups).nunique() < 2:
        return np.nan
    if summary is Summary.COUNT:
        counts = np.array([each.value_counts(sort=False) for each in groups])
        counts = counts[:, counts.any(axis=0)]
        is_small = counts.shape == (2, 2) and stats.contingency.expected_freq(counts).min() < 5
        if is_small:
            return stats.fisher_exact(counts).pvalue
        return stats.chi2_contingency(counts, correction=False).pvalue
    if summary is Summary.MEDIAN:
        return stats.kruskal(*groups).pvalue
    with np.errstate(all="ignore"):
        return stats.f_oneway(*groups, equal_var=False).pvalue


def _caption(
    subject: Subject,
    used: set[Summary],
    tested: set[Summary],
    frame: pd.DataFrame,
    are_gaps_joined: bool,
) -> str:
    parts = ["The patients' characteristics, by outcome."]
    if subject.has_repeated_patients:
        are_first = subject.by_patient.X.index.equals(subject.groups.drop_duplicates().index)
        chosen = "rarest class" if subject.answers.outcome.classes else "gravest outcome"
        which = f" with their {chosen}" * (not are_first)
        parts.append(f"Each patient counts once, by their first row in the table{which}.")
    if Summary.COUNT in used:
        parts.append("Percentages are of those with a value.")
    if are_gaps_joined:
        parts.append(
            "Where under five lack a category, they are counted with another, so that their "
            "outcomes can't be worked out."
        )
    if tested:
        are_two = len(subject.answers.outcome.values) == 2
        tests = {
            Summary.MEAN: f"Welch's {'t-test' if are_two else 'analysis of variance'} for means",
            Summary.MEDIAN: (
                f"the {'Mann-Whitney' if are_two else 'Kruskal-Wallis'} test for medians"
            ),
            Summary.COUNT: (
                "the chi-squared test for counts, or Fisher's where a 2 × 2 table is sparse"
            ),
        }
        made = "; ".join(test for summary, test in tests.items() if summary in tested)
        parts.append(f"The p values are from {made}.")
    if (frame == TOO_FEW).any(axis=None):
        parts.append("A dash hides a value that rests on, or would give away, too few patients.")
    if (count := subject.X.shape[1]) > MOST_FEATURES:
        parts.append(f"These are the first {MOST_FEATURES} of the {count:,} predictors.")
    return " ".join(parts)
