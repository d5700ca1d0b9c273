"""Finding the column that says which rows are one patient's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hemobench.data.patients.likeness import (
    MOST_ROWS_EACH,
    Likeness,
    likeness,
    likeness_of_neighbours,
)
from hemobench.data.patients.shapes import Shape, come_in_runs, could_number_patients, is_dense
from hemobench.data.patients.survey import BLANK, Survey
from hemobench.data.table import FEW_VALUES

FEW_ROWS_EACH = 3
SOMEWHAT_ALIKE = 0.8
FEW_BLANKS = 0.05


@dataclass(frozen=True)
class Candidate:
    name: str
    keys: np.ndarray
    """With any blanks filled from above, if the id seems typed on first rows alone."""
    found: Likeness

    @property
    def patients(self) -> int:
        return np.unique(self.keys[self.keys != BLANK]).size


def find_patient(survey: Survey, dismissed: list[str]) -> str | None:
    """The id of repeated patients, if any. A ``dismissed`` column needs its rows to be alike."""
    candidates = [
        candidate
        for name in survey.shaped(Shape.CODE, Shape.WHOLE, Shape.LABEL)
        if (candidate := _candidate(survey, name, name in dismissed))
    ]
    if alike := [each for each in candidates if each.found.alike]:
        candidates = alike
    if not candidates:
        return _only_id_with_many_blanks(survey, dismissed)
    # A date or a name may be shared by strangers, so a number or a code is preferred.
    candidates = [
        each for each in candidates if survey.shapes[each.name] != Shape.LABEL
    ] or candidates
    best, *coarser = sorted(candidates, key=lambda each: (_gaps(each), -each.patients))
    for other in coarser:
        if _joins_patients(survey, other, best):
            best = other
    return best.name


def could_be_the_patient(survey: Survey, name: str) -> bool:
    """Whether a column's values alone suggest that its repeats are one patient's rows."""
    return _candidate(survey, name, needs_likeness=False) is not None


def looks_like_an_id(survey: Survey, name: str, filled: bool = False) -> bool:
    """Whether a column whose rows are alike would be an id, and not an age or a height."""
    shape = survey.shapes[name]
    if shape == Shape.WHOLE:
        return could_number_patients(_numbers(survey, name, filled))
    return shape in (Shape.CODE, Shape.LABEL)


def _candidate(survey: Survey, name: str, needs_likeness: bool) -> Candidate | None:
    keys = survey.keys[name]
    if filled := bool(typed_once(survey, name)):
        keys = _filled_down(keys)
    sizes = np.bincount(keys[keys != BLANK], minlength=1)
    if (
        sizes.max() < 2
        or sizes.sum() < survey.size / 2
        or not looks_like_an_id(survey, name, filled)
    ):
        return None
    found = likeness(survey, name, keys, np.arange(survey.size))
    if found.alike:
        is_id = sizes.mean() <= MOST_ROWS_EACH or found.same_outcome
    else:
        is_id = not needs_likeness and _repeats_as_an_id_does(survey, name, keys, found)
    return Candidate(name, keys, found) if is_id else None


def _repeats_as_an_id_does(survey: Survey, name: str, keys: np.ndarray, found: Likeness) -> bool:
    """Where results drift too much for rows to be alike, the pattern of repeats may still tell."""
    keys, cells = keys[keys != BLANK], survey.table[name]
    sizes, steps = np.bincount(keys), np.diff(keys)
    most_repeat = (sizes > 1).mean() > 0.5
    # Chance gives each value a different number of rows, and scatters them unless they are sorted.
    is_sorted = survey.shapes[name] != Shape.CODE and ((steps >= 0).all() or (steps <= 0).all())
    in_runs = come_in_runs(keys, sizes.size) and not is_sorted
    arranged = most_repeat and sizes.size >= 2 * FEW_VALUES and (in_runs or np.ptp(sizes) == 0)
    if arranged and cells.kind != "date" and sizes.mean() <= MOST_ROWS_EACH:
        return True
    even = sizes.max() <= max(10, 4 * sizes.mean(), survey.size / 50)
    if survey.shapes[name] != Shape.CODE:
        return bool(found.same_outcome and even and most_repeat)
    # Diagnosis codes recur in strangers, and scattered numbers are sometimes equal by chance.
    scattered = cells.kind == "number" and not is_dense(np.unique(cells.values[cells.numeric]))
    plausible = found.ratio <= SOMEWHAT_ALIKE or (found.pairs < FEW_VALUES and not scattered)
    return bool(found.same_outcome or (even and sizes.mean() <= FEW_ROWS_EACH and plausible))


def _numbers(survey: Survey, name: str, fill: bool) -> np.ndarray:
    numbers = survey.table.spread(name, survey.table[name].values)
    return (numbers.ffill() if fill else numbers).dropna().to_numpy()


def _gaps(candidate: Candidate) -> bool:
    return has_many_blanks(candidate.keys)


def _joins_patients(survey: Survey, coarse: Candidate, fine: Candidate) -> bool:
    """Whether one id gathers several of another's, as a patient's gathers their admissions."""
    if coarse.patients >= fine.patients or _gaps(coarse):
        return False
    across = likeness(survey, coarse.name, coarse.keys, fine.keys)
    nested = pd.Series(coarse.keys).groupby(fine.keys).nunique().max() == 1
    few_each = fine.patients <= FEW_ROWS_EACH * coarse.patients
    return across.alike or (nested and few_each and survey.shapes[coarse.name] == Shape.CODE)


def _only_id_with_many_blanks(survey: Survey, dismissed: list[str]) -> str | None:
    """Nothing is known of the rows that have no id, so the config will have to say."""
    codes = [name for name in survey.shaped(Shape.CODE) if name not in dismissed]
    if codes and all(has_many_blanks(survey.keys[name]) for name in codes):
        return codes[0]
    return None


def has_many_blanks(keys: np.ndarray) -> bool:
    return bool((keys == BLANK).sum() > max(2, FEW_BLANKS * keys.size))


def _filled_down(keys: np.ndarray) -> np.ndarray:
    return keys[np.maximum.accumulate(np.where(keys == BLANK, 0, np.arange(keys.size)))]


def typed_once(survey: Survey, name: str) -> list[str]:
    """If an id is typed on each patient's first row alone: that column, and the others that are."""
    keys = survey.keys[name]
    blank = keys == BLANK
    if blank[0] or not blank.any() or np.unique(keys[~blank]).size < 0.9 * (~blank).sum():
        return []
    # In a table sorted by outcome or by site, every row is somewhat like the one above.
    without_id, with_id = (
        likeness_of_neighbours(survey, np.flatnonzero(some)) for some in (blank, ~blank)
    )
    if not without_id.alike or with_id.alike:
        return []
    first_of_several = np.roll(blank, -1) & ~blank
    return [
        other
        for other, values in (survey.keys | {survey.outcome_name: survey.outcome}).items()
        if (values[blank] == BLANK).all() and (values[first_of_several] != BLANK).mean() > 0.9
    ]
