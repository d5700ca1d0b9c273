from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn.metrics import accuracy_score, roc_auc_score
from tests.benchmarks.coverage import CASES, coverage
from tests.support import OUTCOME, study_of

from hemobench.config.outcome import Outcome
from hemobench.data.answers import Answers
from hemobench.evaluation.comparisons import compare_pairs
from hemobench.evaluation.metrics import (
    ACCURACY,
    AUC,
    CALIBRATION_SLOPE,
    MCC,
    SENSITIVITY,
    applicable,
)
from hemobench.evaluation.performance import Design, MethodKey, measure
from hemobench.evaluation.study import measure_methods
from hemobench.evaluation.weighted import Weighted

COHORT = SimpleNamespace(
    y=(Y := pd.Series(np.arange(1000) % 2)),
    answers=Answers(Outcome(**OUTCOME), Y),
    in_main_file=slice(None),
    groups=pd.Series(np.arange(1001) // 2),
)


def predictions(method, shift, protocol="leak_free", scheme="5-fold", repeats=4, folds=5, rows=200):
    rng = np.random.default_rng(list(method.encode()))
    row = np.tile(np.arange(rows), repeats)
    frame = pd.DataFrame(
        {"repeat": np.repeat(range(repeats), rows), "fold": row % folds, "row": row + 1}
    )
    frame["outcome"] = (row < 0.3 * rows).astype(int)
    frame["score"] = rng.normal(size=len(frame)) + shift * (frame["outcome"] - 0.5)
    keys = {"protocol": protocol, "scheme": scheme, "method": method, "is_probability": False}
    return frame.assign(predicted=(frame["score"] > 0).astype(int), **keys)


def measured(*frames, **study):
    study = study_of(protocols={"leak_free": {}, "published": {}}, **study)
    return measure_methods(pd.concat(frames), study, COHORT)


def by(frame, keys, metric, column):
    return frame.groupby(keys).apply(lambda rows: metric(rows["outcome"], rows[column]))


def test_the_mean_and_sd_are_over_repeats():
    frame = predictions("a", 1.5)
    (one,) = measured(frame).values()
    repeats = by(frame, ["repeat", "fold"], roc_auc_score, "score").groupby("repeat").mean()
    assert one[AUC][:2] == pytest.approx((repeats.mean(), repeats.std()))


@pytest.mark.parametrize("metric", applicable(True, True, [0.3]), ids=lambda metric: metric.key)
def test_a_predictions_influence_is_what_leaving_it_out_does(metric):
    rng = np.random.default_rng(0)
    risk = rng.beta(2, 3, 400)
    y = 1 * (rng.random(400) < risk)
    whole = Weighted(y, 1 * (risk > 0.4), risk, np.ones((1, 400)), prevalence=0.1)
    by_jackknife = metric(whole) - metric(whole.under(1 - np.eye(400)))
    ours = metric.influence(whole, np.zeros(400))
    assert ours == pytest.approx(by_jackknife, abs=0.1 * abs(ours).max())
    assert ours @ ours == pytest.approx(by_jackknife @ by_jackknife, rel=0.06)


@given(st.integers(0, 6), st.sampled_from([1, 5]))
def test_with_six_events_the_interval_is_wilsons_or_a_little_wider(found, repeats):
    frame = predictions("a", 50, repeats=repeats, rows=20)
    frame["predicted"] = 1 * (frame["row"] <= found)
    estimate = measure(frame, Design(overlap=1 / 4))[SENSITIVITY]
    low, high = stats.binomtest(found, 6).proportion_ci(method="wilson")
    assert low - 0.08 < estimate.ci_low <= low + 1e-9
    assert high - 1e-9 <= estimate.ci_high < high + 0.08


def test_over_draws_one_flat_model_does_not_rule_the_slope():
    frame = predictions("a", 0, repeats=9, rows=500).assign(is_probability=True)
    log_odds = np.random.default_rng(1).normal(0, 1.5, len(frame))
    frame["outcome"] = 1 * (np.random.default_rng(2).random(len(frame)) < expit(log_odds))
    frame["score"] = expit(np.where(frame["repeat"] == 0, -0.01, 1) * log_odds)
    one = measure(frame, Design(overlap=0.1, fresh_draws=True))
    assert one.by_repeat["calibration_slope"].mean() < -5
    mean, _, low, high = one[CALIBRATION_SLOPE]
    assert 0.7 < low < mean < high < 1.3


def test_a_metric_that_most_repeats_leave_undefined_has_no_mean():
    frame = predictions("a", 1)
    frame.loc[frame["repeat"] > 0, "predicted"] = 0
    assert np.isnan(measure(frame, Design(overlap=1 / 4))[MCC].mean)


def test_a_perfect_score_gets_wilsons_interval_and_a_leaky_one_none():
    honest, leaky = measured(predictions("a", 50), predictions("a", 1, "published")).values()
    patients = 31  # Those of rows 1 to 60, which come in pairs.
    assert honest[SENSITIVITY].ci_low == pytest.approx(patients / (patients + 1.96**2), abs=3e-3)
    assert np.isnan([(each.ci_low, each.ci_high) for each in leaky.estimates.values()]).all()


def test_an_external_sets_interval_counts_patients_and_not_rows():
    frame = predictions("a", 1.5, scheme="external", repeats=1, folds=1, rows=400)
    twice = frame.iloc[np.arange(400) // 2 * 2].assign(row=np.arange(400) + 2)  # 200 patients
    (one,) = measured(twice, cohort={"file": "a", **OUTCOME, "external": {"file": "b"}}).values()
    mean, _, low, high = one[ACCURACY]
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(mean * (1 - mean) / 200), rel=0.12)


def test_patients_left_out_of_a_draw_are_weighted_to_its_mix():
    frame = predictions("a", 1, scheme="external", folds=1).assign(predicted=0)
    (one,) = measured(frame, draw={"positive": 21, "negative": 30}).values()
    assert one[ACCURACY].mean == pytest.approx(30 / 51)


@pytest.mark.parametrize("draws", [False, True])
def test_both_t_tests(draws):
    a, b = predictions("a", 1.5), predictions("b", 1.2)
    study = {"draw": {"positive": 60, "negative": 140}} if draws else {}
    test = compare_pairs(measured(a, b, **study), [("a", "b")]).set_index("metric").loc["accuracy"]
    plain = stats.ttest_rel(*(by(frame, "repeat", accuracy_score, "predicted") for frame in (a, b)))
    assert (test["t"], test["p"]) == pytest.approx((plain.statistic, plain.pvalue))

    units, ratio = (["repeat"], 200 / 800) if draws else (["repeat", "fold"], 1 / 4)
    gains = by(a, units, accuracy_score, "predicted") - by(b, units, accuracy_score, "predicted")
    t = gains.mean() / np.sqrt((1 / len(gains) + ratio) * gains.var())
    p = 2 * stats.t.sf(abs(t), len(gains) - 1)
    assert (test["t_nadeau_bengio"], test["p_nadeau_bengio"]) == pytest.approx((t, p))


def test_methods_with_other_test_rows_are_not_paired():
    assert compare_pairs(
        measured(predictions("a", 1), predictions("b", 1, rows=150)), [("a", "b")]
    ).empty


def test_paired_interval_on_one_test_set_matches_paired_t_test():
    a = predictions("a", 1.5, scheme="external", repeats=1, folds=1, rows=800)
    b = a.assign(method="b", predicted=np.where(a["row"] % 9, a["predicted"], 0))
    both = {("leak_free", "external", each["method"][0]): each for each in (a, b)}
    by_method = {MethodKey(*key): measure(each, Design(None)) for key, each in both.items()}
    test = compare_pairs(by_method, [("a", "b")]).set_index("metric").loc["accuracy"]
    paired = stats.ttest_rel(*(1 * (each["outcome"] == each["predicted"]) for each in (a, b)))
    assert (test["ci_low"], test["ci_high"]) == pytest.approx(
        paired.confidence_interval(), abs=3e-3
    )
    assert test["p_corrected"] == pytest.approx(paired.pvalue, abs=0.08)


@pytest.mark.parametrize(
    "case", ["300 patients, x1", "51 patients, x5", "150 patients, 4 rows each, x1"]
)
def test_intervals_cover_the_truth_and_are_no_wider_than_they_need_be(case):
    found = coverage(CASES[case], cohorts=200)
    assert found["coverage"].min() >= 0.9, found
    assert found.loc[["auc", "brier"], "width"].max() < 1.35, found


def test_paired_intervals_cover_true_gain_with_one_repeat():
    case = replace(CASES["gain, 300 patients, x1"], comparators=("formula",))
    found = coverage(case, cohorts=100)
    assert found["coverage"].min() >= 0.9, found
    assert found["width"].mean() < 1.25, found
