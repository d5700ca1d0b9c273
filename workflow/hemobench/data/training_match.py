"""Recognising a model's training table from the summary statistics that its file holds.

A new sample's statistics differ from the training table's by sampling error. Those of the
training table itself, even with a few rows changed, are equal or far closer than that. Each
statistic gives a likelihood ratio for the training table against a new sample. Their product has
a mean of about 1 or less in new samples, so by Markov's inequality it seldom reaches a high limit.
"""

from collections.abc import Iterator, Mapping
from math import erf, isclose, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from hemobench.data.giveaways import SAME_ORDER
from hemobench.data.units import Range, range_of

MIN_LIKELIHOOD_RATIO = 1e5
MAX_COLUMN_COUNT = 50
MIN_VALUE_COUNT = 20
TAIL_SIZE = 6
"""The number of extreme values from which the chance of an equal extreme is estimated."""
MIN_CHANCE = 0.005
"""No one statistic counts for more, since a design or a detection limit can fix it."""
CLOSE_DISTANCE = 0.25
"""In standard errors. Replacing one row in sixteen moves a statistic by about this much."""
CLOSE_SIZE = 0.05
"""A relative difference in the number of patients, and its assumed chance in a new cohort."""
HYPOTHESES = np.array([[0.97, 0.02, 0.01], [0.5, 0.4, 0.1], [0.3, 0.5, 0.2]])
"""The weights of equal, close and unrelated, for no, a few and several changed rows."""


class Match(NamedTuple):
    """How one statistic agrees with the stored one, and the chance of that in a new sample."""

    is_equal: bool
    equal_chance: float
    is_close: bool
    close_chance: float

    @property
    def likelihood_ratios(self) -> tuple[float, float, float]:
        equal_chance, close_chance = np.clip([self.equal_chance, self.close_chance], MIN_CHANCE, 1)
        return self.is_equal / equal_chance, self.is_close / close_chance, 1.0


def is_training_table(
    X: pd.DataFrame,
    groups: pd.Series,
    ranges: Mapping[str, Range],
    proportions: list[tuple[float, float]],
    training_size: int | None,
) -> bool:
    """Return whether the rows of X reproduce a model's statistics too closely for new patients.

    groups has each row's patient, and ranges the training values of each numeric column.
    proportions has pairs of a stored proportion of patients and the same proportion in X.
    training_size is the model's number of patients, if it records one.
    """
    matches = [
        match
        for name in _select_distinct_columns(X, ranges)
        for match in _match_range(X[name].dropna(), groups, ranges[name])
    ]
    # Columns that are missing together have the same pair, which counts once.
    matches += [_match_proportion(*pair, groups.nunique()) for pair in set(proportions)]
    if training_size:
        matches.append(_match_size(training_size, groups.nunique()))
    ratios = np.array([match.likelihood_ratios for match in matches]).reshape(-1, 3)
    log_ratio = np.log(ratios @ HYPOTHESES.T).sum(axis=0).max() - np.log(len(HYPOTHESES))
    return bool(log_ratio >= np.log(MIN_LIKELIHOOD_RATIO))


def _select_distinct_columns(X: pd.DataFrame, ranges: Mapping[str, Range]) -> list[str]:
    """Return the numeric columns, less any that repeats an earlier one, as in another unit."""
    names = [name for name in ranges if name in X and X[name].count() >= MIN_VALUE_COUNT]
    correlations = X[names[:MAX_COLUMN_COUNT]].rank().corr().abs()
    is_repeated = np.triu(correlations >= SAME_ORDER, k=1).any(axis=0)
    return list(correlations.columns[~is_repeated])


def _match_range(values: pd.Series, groups: pd.Series, stored: Range) -> Iterator[Match]:
    observed, all_values = range_of(values, groups), np.sort(values)
    yield _match_extreme(all_values[:TAIL_SIZE], observed.least, stored.least)
    yield _match_extreme(all_values[-TAIL_SIZE:], observed.most, stored.most)
    first_values = np.sort(values[~groups[values.index].duplicated()])
    for index, level in enumerate((0.05, 0.5, 0.95), start=1):
        yield _match_quantile(first_values, level, observed[index], stored[index])


def _match_extreme(tail: np.ndarray, observed: float, stored: float) -> Match:
    """Changing a few rows leaves an extreme as it was, so close means equal here."""
    is_equal, chance = isclose(observed, stored), _estimate_equal_chance(tail, observed)
    return Match(is_equal, chance, is_equal, chance)


def _match_quantile(values: np.ndarray, level: float, observed: float, stored: float) -> Match:
    """values is sorted. Distances are in ranks, so they need no model of the distribution."""
    rank, rank_error = level * (len(values) - 1), sqrt(2 * len(values) * level * (1 - level))

    def get_window(half_width: float) -> np.ndarray:
        return values[max(0, round(rank - half_width)) : round(rank + half_width) + 1]

    close = get_window(max(1, CLOSE_DISTANCE * rank_error))
    close_count = np.count_nonzero((values >= close[0]) & (values <= close[-1]))
    return Match(
        isclose(observed, stored),
        _estimate_equal_chance(get_window(rank_error), observed),
        bool(close[0] <= stored <= close[-1]),
        _get_normal_probability(close_count / 2, rank_error),
    )


def _estimate_equal_chance(window: np.ndarray, value: float) -> float:
    """Return the chance that a statistic that varies over a sorted window equals value exactly."""
    steps = np.diff(np.unique(window))
    if not steps.size:
        return 1.0
    tie_count = np.count_nonzero(window == value) - 1
    return max(steps.min() / steps.sum(), 2 * tie_count / len(window))


def _match_proportion(stored: float, observed: float, patient_count: int) -> Match:
    count_error = sqrt(2 * patient_count * observed * (1 - observed))
    max_distance = max(1, round(CLOSE_DISTANCE * count_error)) + 0.5
    return Match(
        isclose(observed, stored),
        _get_normal_probability(0.5, count_error),
        abs(observed - stored) * patient_count <= max_distance,
        _get_normal_probability(max_distance, count_error),
    )


def _match_size(stored: int, observed: int) -> Match:
    is_close = isclose(observed, stored, rel_tol=CLOSE_SIZE)
    return Match(observed == stored, MIN_CHANCE, is_close, CLOSE_SIZE)


def _get_normal_probability(distance: float, standard_error: float) -> float:
    """Return the probability that a normal error is within distance of zero."""
    return erf(distance / (standard_error * sqrt(2))) if standard_error else 1.0
