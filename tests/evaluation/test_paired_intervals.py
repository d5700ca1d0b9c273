"""Paired intervals, the range of every limit, and the variance of stochastic fits."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.metrics import log_loss

from hemobench.evaluation.comparisons import TESTED_METRICS, gain_of
from hemobench.evaluation.metrics import AUC, BRIER, CALIBRATION_SLOPE, applicable, net_benefit_at
from hemobench.evaluation.performance import Design, measure
from hemobench.evaluation.thresholds import at_threshold

CROSS_VALIDATION = Design(1 / 4, thresholds=(0.3,))


def make_predictions(y, log_odds, fold_count=5):
    """``log_odds`` has one row for each repeat."""
    repeat, row = np.indices(np.atleast_2d(log_odds).shape).reshape(2, -1)
    frame = pd.DataFrame({"repeat": repeat, "fold": row % fold_count, "row": row + 1})
    risk = expit(np.ravel(log_odds))
    return frame.assign(outcome=y[row], score=risk, predicted=1 * (risk > 0.5), is_probability=True)


def test_paired_auc_interval_matches_delong():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    first = rng.normal(1.2 * y)
    second = first + rng.normal(size=600)
    wins = [scores[y == 1, None] > scores[y == 0] for scores in (first, second)]
    difference = 1.0 * wins[0] - wins[1]
    error = np.sqrt(sum(difference.mean(axis).var(ddof=1) / 300 for axis in (0, 1)))
    pair = (measure(make_predictions(y, scores, 1), Design(None)) for scores in (first, second))
    gain = gain_of(*pair, AUC)
    assert [gain.low, gain.high] == pytest.approx(
        stats.norm.interval(0.95, difference.mean(), error), abs=2e-4
    )


def test_one_repeat_gives_same_interval_as_identical_repeats():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    scores = rng.normal([1.2 * y, 0.8 * y])
    gains = [
        gain_of(
            *(measure(make_predictions(y, [each] * count), CROSS_VALIDATION) for each in scores),
            AUC,
        )
        for count in (1, 5)
    ]
    assert gains[0] == pytest.approx(gains[1])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([20, 60]), st.sampled_from([-3, 0, 2, 20]))
def test_limits_stay_within_range(seed, row_count, shift):
    rng, y = np.random.default_rng(seed), np.arange(row_count) % 2
    first, second = (
        measure(make_predictions(y, rng.normal(each * (y - 0.5))), CROSS_VALIDATION)
        for each in (shift, 0.4)
    )
    for metric in applicable(True, False, [0.3]):
        mean, _, low, high = first[metric]
        assert np.isnan(mean) or metric.low <= low <= mean + 1e-12
        assert np.isnan(mean) or mean - 1e-12 <= high <= metric.high
    for metric in (*TESTED_METRICS, net_benefit_at(0.3)):
        gain, comparator = gain_of(first, second, metric), second.as_judged(metric)
        assert gain.high <= metric.high - comparator.ci_low + 1e-9
        assert gain.low >= metric.low - comparator.ci_high - 1e-9


@pytest.mark.parametrize("metric", [AUC, BRIER], ids=lambda metric: metric.key)
def test_interval_includes_variance_between_stochastic_fits(metric):
    rng, y = np.random.default_rng(0), np.arange(5000) % 2
    shifts = rng.uniform(0.2, 2.5, (2, 5))[:, np.arange(5000) % 5]
    frame = make_predictions(y, shifts * (rng.normal(size=5000) + shifts * (y - 0.5)))
    performance = measure(frame, CROSS_VALIDATION)
    expected = stats.ttest_1samp(performance.by_split[metric.key], 0).confidence_interval()
    _, _, low, high = performance[metric]
    assert high - low == pytest.approx(expected.high - expected.low, rel=0.1)


def test_slope_limits_follow_profile_likelihood_for_skewed_marker():
    rng = np.random.default_rng(3)
    y = 1 * (rng.random(349) < 0.3)
    z = (0.6 * np.exp(rng.normal(1.2 * y)) - 2.2).clip(max=logit(0.9999))
    z[np.argmin(y)] = 9  # One non-event with an extreme marker
    slope, _, low, high = measure(make_predictions(y, z, 1), Design(None))[CALIBRATION_SLOPE]
    losses = [
        minimize_scalar(lambda level, b=b: log_loss(y, expit(level + b * z)), (-1, 1)).fun
        for b in (low, slope, high)
    ]
    assert losses[0] - losses[1] == pytest.approx(losses[2] - losses[1], rel=0.05)
    assert high - slope > 1.2 * (slope - low)


def test_threshold_rates_match_mean_counts():
    y = 1 * (np.arange(100) < 20)
    log_odds = np.tile(np.where(np.arange(100) < 35, 1.0, -1.0), (5, 1))
    log_odds[:3, 0] = -1  # 0.6 false negatives per repeat
    rows = make_predictions(y, log_odds)
    counts, estimates = at_threshold(rows, measure(rows, CROSS_VALIDATION), None)
    assert counts.tolist() == [[65, 15], [0.6, 19.4]]
    expected = [0.97, 65 / 80, 19.4 / 34.4, 65 / 65.6, 0.97 / (15 / 80), 0.03 / (65 / 80)]
    assert [estimate.mean for estimate in estimates.values()] == pytest.approx(expected)
