"""Whether rows are more alike than different patients are.

One patient's results change little from draw to draw, next to the differences between patients.
That is both how a repeated patient shows, and why one leaks across a split.
"""

from dataclasses import dataclass

import numpy as np

from hemobench.data.patients.shapes import Shape
from hemobench.data.patients.survey import BLANK, Survey

ALIKE = 0.7
"""The largest ratio of distances at which rows count as alike."""
SURE = 4.5
"""Standard errors. A table has many columns, and an ordinary one must not be questioned."""
FEWEST_PAIRS, MOST_PAIRS = 5, 2_000
MOST_ROWS_EACH = 30
FURTHER_UP = (6, 20)


@dataclass(frozen=True)
class Likeness:
    """How the pairs of rows that share a value compare with pairs that don't."""

    pairs: int = 0
    ratio: float = 1.0
    """Their distance over the others', as the median over the columns."""
    standard_errors: float = 0.0
    same_outcome: bool = False
    """Whether they nearly always have one outcome, which chance would not give."""

    @property
    def alike(self) -> bool:
        return self.pairs >= FEWEST_PAIRS and self.ratio <= ALIKE and self.standard_errors >= SURE


def likeness(survey: Survey, name: str, keys: np.ndarray, groups: np.ndarray) -> Likeness:
    """Compare neighbours in the order of a column's ``keys``, unless they are in one group."""
    filled = np.flatnonzero(keys != BLANK)
    order = filled[np.argsort(keys[filled], kind="stable")]
    first, second = order[:-1], order[1:]
    # Rows at a test's detection limit are alike too, but are too many to be one patient's.
    few = np.bincount(keys[filled])[keys[first]] <= max(MOST_ROWS_EACH, filled.size / 15)
    sharing = np.flatnonzero(
        (keys[first] == keys[second]) & (groups[first] != groups[second]) & few
    )
    if not sharing.size or keys[order[0]] == keys[order[-1]]:
        return Likeness(sharing.size)
    rng = np.random.default_rng(0)
    sharing = rng.choice(sharing, min(sharing.size, MOST_PAIRS), replace=False)
    first, second = first[sharing], second[sharing]
    # A column may go with the others anyway, and so may a row's place in the file. So the pairs
    # must be nearer both than rows with a value beside theirs, and than rows that stand as close.
    starts = np.repeat(first, 1 + MOST_PAIRS // first.size)
    beside = order[_with_next_value(keys[order], keys[starts], rng)]
    following = filled[_next_change(keys[filled], np.searchsorted(filled, second))]

    profile = survey.profile.drop(columns=name, errors="ignore").to_numpy()
    near = abs(profile[first] - profile[second])
    ratios, errors = zip(
        _compare(near, abs(profile[starts] - profile[beside])),
        _compare(near, abs(profile[first] - profile[following])),
        strict=True,
    )
    earliest = order[np.searchsorted(keys[order], keys[second])]
    same = _beyond_chance(survey.outcome, earliest, second) > 0.9
    if survey.shapes[name] == Shape.WHOLE:
        # A test that predicts well gives the same outcome to the values beside it too.
        same &= _beyond_chance(survey.outcome, starts, beside) < 0.5
    return Likeness(first.size, max(ratios), min(errors), same)


def likeness_of_neighbours(survey: Survey, rows: np.ndarray) -> Likeness:
    """Compare some rows with the row above each, and with rows a little further up."""
    rows = rows[rows > 0]
    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)[:MOST_PAIRS]
    if rows.size < FEWEST_PAIRS:
        return Likeness(rows.size)
    starts = np.repeat(rows, 1 + MOST_PAIRS // rows.size)
    further = (starts - rng.integers(*FURTHER_UP, starts.size)) % survey.size
    profile = survey.profile.to_numpy()
    near, usual = abs(profile[rows] - profile[rows - 1]), abs(profile[starts] - profile[further])
    return Likeness(rows.size, *_compare(near, usual))


def _next_change(keys: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each place, the next one at which the key changes, going round at the end."""
    changes = np.flatnonzero(keys != np.roll(keys, 1))
    return changes[np.searchsorted(changes, places, "right") % changes.size]


def _with_next_value(ordered: np.ndarray, keys: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each key, a random place in ``ordered`` that holds one of the values beside it."""
    low, high = np.searchsorted(ordered, keys), np.searchsorted(ordered, keys, "right")
    reach = np.maximum(high - low, 5)
    before, after = np.minimum(reach, low), np.minimum(reach, ordered.size - high)
    step = rng.integers(before + after)
    return np.where(step < before, low - 1 - step, high + step - before)


def _compare(near: np.ndarray, usual: np.ndarray) -> tuple[float, float]:
    """The median ratio of two sets of distances, and how surely the first are the smaller."""
    measured = np.minimum(_count(near), _count(usual)) >= min(FEWEST_PAIRS, len(near))
    useful = measured & (np.nansum(usual, axis=0) > 0)
    if not useful.any():
        return 1.0, 0.0
    scale = np.nanmean(usual[:, useful], axis=0)
    near, usual = near[:, useful] / scale, usual[:, useful] / scale
    by_pair, by_usual_pair = (
        np.nanmean(distances[_count(distances.T) > 0], axis=1) for distances in (near, usual)
    )
    error = (by_usual_pair.std() or 1) / np.sqrt(by_pair.size)
    ratio = np.median(np.nanmean(near, axis=0))
    return float(ratio), float((by_usual_pair.mean() - by_pair.mean()) / error)


def _count(distances: np.ndarray) -> np.ndarray:
    return (~np.isnan(distances)).sum(axis=0)


def _beyond_chance(outcome: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """How far pairs of rows agree in outcome: 0 is chance, or too few pairs, and 1 is always."""
    shares = np.bincount(outcome[outcome != BLANK]) / max(1, (outcome != BLANK).sum())
    known = (outcome[first] != BLANK) & (outcome[second] != BLANK)
    by_chance, agree = (shares**2).sum(), (outcome[first] == outcome[second])[known]
    if by_chance**agree.size > 1e-3:
        return 0.0
    return float((agree.mean() - by_chance) / (1 - by_chance))
