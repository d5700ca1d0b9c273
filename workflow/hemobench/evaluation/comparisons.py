"""Paired comparisons of methods, from each patient's influence on the difference.

The papers' t-test over repeats, and Nadeau and Bengio's correction of it, are given beside them.
"""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr

from hemobench.evaluation import metrics
from hemobench.evaluation.intervals import CONFIDENCE, WILSONS_WEIGHT, Z, corrected_error
from hemobench.evaluation.metrics import Metric
from hemobench.evaluation.performance import Estimate, MethodKey, Performance, PerformanceByMethod
from hemobench.evaluation.variance import Linearization

TESTED_METRICS = [
    *(metrics.ACCURACY, metrics.F1, metrics.G_MEAN, metrics.MCC),
    *(metrics.SENSITIVITY, metrics.SPECIFICITY, metrics.AUC, metrics.AUC_FROM_LABELS),
]
TESTED = metrics.keys(TESTED_METRICS)
KEYS = ["protocol", "scheme", "metric", "method", "against"]
COLUMNS = [*KEYS, "difference", "ci_low", "ci_high", "t", "p", "t_corrected", "p_corrected"]
NADEAU_BENGIO_COLUMNS = ["t_nadeau_bengio", "p_nadeau_bengio"]
RANK_SHIFT = 0.3
"""The share of the other class that one more discordant patient is taken to pass in rank."""
MAX_NOISE_RATIO = 2
UNSHARED_NOISE = 0.06
"""The share of two methods' fitted noise that they are taken not to have in common.

These three constants were set on the simulations of ``tests/benchmarks/coverage.py``.
"""


class Difference(NamedTuple):
    """A difference between two methods, with its confidence limits and its two-sided test."""

    mean: float
    low: float = np.nan
    high: float = np.nan
    t: float = np.nan
    p: float = np.nan

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, np.nan, self.low, self.high)


def holm(p: pd.Series) -> pd.Series:
    """Holm's step-down correction. An undefined test stays undefined and doesn't count.

    >>> holm(pd.Series([0.01, 0.04, 0.03, 0.005])).round(2).tolist()
    [0.03, 0.06, 0.06, 0.02]
    """
    rising = p.dropna().sort_values(kind="stable")
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def have_same_test_rows(first: Performance, second: Performance) -> bool:
    return np.array_equal(first.test_rows, second.test_rows)


def select_common_rows(
    first: Performance, second: Performance
) -> tuple[Performance, Performance] | None:
    """Return both performances on the rows that both scored, or None if they can't be paired.

    Only a formula may lack rows. Other differences mean that a leaky step changed the splits.
    """
    if have_same_test_rows(first, second):
        return first, second
    if first.design.leaky or not (first.design.is_formula or second.design.is_formula):
        return None
    first_keys, second_keys = (
        pd.MultiIndex.from_arrays(each.test_rows.T) for each in (first, second)
    )
    if not (is_common := first_keys.isin(second_keys)).any():
        return None
    return first.select_rows(is_common), second.select_rows(second_keys.isin(first_keys))


def are_paired(first: Performance, second: Performance) -> bool:
    return select_common_rows(first, second) is not None


def is_better_than_chance(performance: Performance) -> bool:
    return bool(performance[metrics.AUC].ci_low > metrics.AUC.chance(performance.mix))


def gain_of(
    first: Performance, second: Performance, metric: Metric, confidence: float = CONFIDENCE
) -> Difference:
    """Return by how much ``first`` is better on their common rows. For some metrics that is lower.

    A metric that is undefined because every row has the same label counts as chance.
    """
    if not (pair := select_common_rows(first, second)):
        return Difference(np.nan)
    at_chance = metric.chance(pair[0].mix) if metric.needs_both_calls else np.nan
    first, second = pair if metric.direction > 0 else pair[::-1]
    return _estimate_difference(first, second, metric, confidence, undefined=at_chance)


def compare_pairs(by_method: PerformanceByMethod, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """Test each pair of methods in every protocol and scheme in which they can be paired."""
    rows = []
    for protocol, scheme in dict.fromkeys((key.protocol, key.scheme) for key in by_method):
        for names in pairs:
            first, second = (by_method.get(MethodKey(protocol, scheme, name)) for name in names)
            if first and second and (pair := select_common_rows(first, second)):
                rows += [(protocol, scheme, key, *names, *rest) for key, *rest in _test_pair(*pair)]
    return pd.DataFrame(rows, columns=[*COLUMNS, *NADEAU_BENGIO_COLUMNS])


def _test_pair(first: Performance, second: Performance) -> Iterator[tuple]:
    """Yield each tested metric's key, followed by its values for the table of tests."""
    overlap = first.design.overlap or 0
    _, plain_t, plain_p = t_test(first.by_repeat[TESTED] - second.by_repeat[TESTED], overlap=0)
    _, nadeau_t, nadeau_p = t_test(first.by_unit[TESTED] - second.by_unit[TESTED], overlap)
    for index, metric in enumerate(TESTED_METRICS):
        mean, low, high, t, p = _estimate_difference(first, second, metric)
        plain, nadeau_bengio = (plain_t[index], plain_p[index]), (nadeau_t[index], nadeau_p[index])
        yield metric.key, mean, low, high, *plain, t, p, *nadeau_bengio


def _estimate_difference(
    first: Performance,
    second: Performance,
    metric: Metric,
    confidence: float = CONFIDENCE,
    undefined: float = np.nan,
) -> Difference:
    """Return ``first`` minus ``second``, with ``undefined`` for a repeat's undefined value."""
    if first.design.leaky:
        return _estimate_leaky_difference(first, second, metric, undefined)
    first_values, second_values = (
        each.linearize(metric).fill_undefined(undefined) for each in (first, second)
    )
    difference = first_values - second_values
    if np.isnan(difference.by_repeat).all():
        return Difference(np.nan)
    mean = float(np.nanmean(difference.by_repeat))
    refitting = _estimate_paired_refitting(
        difference, [(first_values, first.refitting), (second_values, second.refitting)]
    )
    variance, freedom = first.design.estimate_variance(difference, refitting)
    # Where few patients tell the methods apart, allow for one more who does.
    patient_count = max(1, min(each.counts[metric.key].patients for each in (first, second)))
    shift = RANK_SHIFT if metric in (metrics.AUC, metrics.CONCORDANCE) else 1
    error = np.sqrt(variance + (shift / patient_count) ** 2 / (2 * (freedom + WILSONS_WEIGHT)))
    half = ndtri((1 + confidence) / 2) * error
    lowest, highest = _get_difference_range(first, second, metric, confidence)
    low, high = max(mean - half, min(lowest, mean)), min(mean + half, max(highest, mean))
    return Difference(mean, float(low), float(high), mean / error, 2 * ndtr(-abs(mean / error)))


def _estimate_paired_refitting(
    difference: Linearization, methods: list[tuple[Linearization, float]]
) -> float:
    """Return the refitting factor of a difference, from each method's values and own factor.

    It is the mean of their factors. It is higher where the methods are so alike that their
    difference is mostly fitted noise, which also moves the final models' difference.
    """
    noise = sum((factor - 1) * each.patient_variance.value for each, factor in methods)
    variance = difference.patient_variance.value
    noise_ratio = min(MAX_NOISE_RATIO, UNSHARED_NOISE * noise / variance) if variance else 0
    return max(1 + noise_ratio, fmean(factor for _, factor in methods))


def _get_difference_range(
    first: Performance, second: Performance, metric: Metric, confidence: float
) -> tuple[float, float]:
    """Return the extreme differences between a value in each method's own interval.

    The bound is not taken from the two estimates, since the comparator's is uncertain too.
    """
    bounds = []
    for performance in (first, second):
        mean, _, low, high = performance.as_judged(metric)
        limits = mean + (np.array([low, high]) - mean) * ndtri((1 + confidence) / 2) / Z
        bounds.append((np.fmax(limits[0], metric.low), np.fmin(limits[1], metric.high)))
    (first_low, first_high), (second_low, second_high) = bounds
    return first_low - second_high, first_high - second_low


def _estimate_leaky_difference(
    first: Performance, second: Performance, metric: Metric, undefined: float
) -> Difference:
    """Return Nadeau and Bengio's test and no interval, since the rows may not be patients."""
    first_units, second_units = (
        each.by_unit[[metric.key]].fillna(undefined) for each in (first, second)
    )
    (mean,), (t,), (p,) = t_test(first_units - second_units, first.design.overlap or 0)
    return Difference(mean, t=t, p=p)


@np.errstate(divide="ignore", invalid="ignore")
def t_test(by_unit: pd.DataFrame, overlap: float) -> tuple[np.ndarray, ...]:
    """Return the mean, t and p of each column. An ``overlap`` gives Nadeau and Bengio's test."""
    differences = by_unit.to_numpy()
    count = np.isfinite(differences).sum(axis=0)
    mean = np.nansum(differences, axis=0) / count
    variance = np.nansum((differences - mean) ** 2, axis=0) / np.maximum(count - 1, 0)
    error = corrected_error(variance, count, overlap)
    t = np.where(error > 1e-12, mean / error, np.nan)
    return (mean, t, 2 * stdtr(count - 1, -abs(t)))


def t_tests(by_method: PerformanceByMethod, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """With Holm's correction within a protocol, scheme and metric."""
    tests = compare_pairs(by_method, pairs)
    tests.insert(len(COLUMNS), "p_holm", tests.groupby(KEYS[:3])["p_corrected"].transform(holm))
    return tests
