import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from hemobench.evaluation.curves import GRID, calibration_curve, mean_curves
from hemobench.evaluation.description import contrast
from hemobench.evaluation.intervals import wilson
from hemobench.evaluation.metrics import METRICS, Mix, applicable
from hemobench.evaluation.sample_size import riley_minimum
from hemobench.evaluation.weighted import Weighted

rows = st.tuples(st.integers(0, 1), st.integers(0, 10), st.integers(1, 3))


def all_metrics(y, score, weights, prevalence=np.nan):
    predictions = Weighted(y, (score > 0.5).astype(int), score, weights, prevalence)
    return {
        key: metric(predictions) for key, metric in METRICS.items() if not metric.needs_follow_up
    }


@given(st.lists(rows, min_size=6, max_size=50))
def test_metrics_are_scikit_learns(rows):
    y, tenths, w = np.array(rows).T
    score, predicted = tenths / 10, (tenths > 5).astype(int)
    assume(0 < y.mean() < 1 and 0 < predicted.mean() < 1)
    ours = all_metrics(y, score, w[None] * 1.0)
    weighted = {"sample_weight": w}
    expected = {
        "accuracy": sk.accuracy_score(y, predicted, **weighted),
        "f1": sk.f1_score(y, predicted, **weighted),
        "g_mean": geometric_mean_score(y, predicted, **weighted),
        "mcc": sk.matthews_corrcoef(y, predicted, **weighted),
        "sensitivity": sk.recall_score(y, predicted, **weighted),
        "specificity": sk.recall_score(y, predicted, pos_label=0, **weighted),
        "ppv": sk.precision_score(y, predicted, **weighted),
        "npv": sk.precision_score(y, predicted, pos_label=0, **weighted),
        "auc_labels": sk.roc_auc_score(y, predicted, **weighted),
        "auc": sk.roc_auc_score(y, score, **weighted),
        "brier": sk.brier_score_loss(y, score, **weighted),
    }
    assert {name: ours[name][0] for name in expected} == pytest.approx(expected)


def test_an_undefined_metric_is_empty_and_not_zero():
    found = all_metrics(np.array([0, 0, 1]), np.zeros(3, int), np.array([[1.0, 1, 1], [1, 1, 0]]))
    assert np.isnan([found["mcc"][0], found["ppv"][0], found["sensitivity"][1]]).all()
    assert found["sensitivity"][0] == 0


@pytest.mark.parametrize("metric", applicable(True, False), ids=lambda metric: metric.key)
def test_a_metrics_record_is_true_of_it(metric):
    """No guess beats its chance level, some guess reaches it, and the truth scores its ideal."""
    rng, ones = np.random.default_rng(0), np.ones((1, 40_000))
    risk = rng.beta(1.5, 3.5, ones.size)
    y = (rng.random(ones.size) < risk).astype(int)
    best = Weighted(y, y, y * 1.0 if metric.is_bounded else risk, ones)
    assert metric(best)[0] == pytest.approx(metric.ideal, abs=0.05)
    assert metric.low <= metric.ideal <= metric.high

    if metric.key not in ("sensitivity", "specificity") and metric.is_bounded:
        calls = [1 * (rng.random(y.size) < share) for share in (0.01, 0.5, 0.99)]
        guesses = [metric(Weighted(y, call, np.full(y.size, 0.3), ones))[0] for call in calls]
        assert min(guesses, key=metric.shortfall) == pytest.approx(
            metric.chance(Mix(0.3, 0.5)), abs=0.04
        )


def test_predictive_values_at_a_named_prevalence():
    # Sensitivity 0.9 and specificity 0.8. Of 1,000 people at 1%, 9 true and 198 false positives.
    y, predicted = np.array([1, 1, 0, 0]), np.array([1, 0, 0, 1])
    found = all_metrics(y, predicted, np.array([[9.0, 1, 8, 2]]), prevalence=0.01)
    assert found["ppv_at_prevalence"][0] == pytest.approx(9 / 207)
    assert found["npv_at_prevalence"][0] == pytest.approx(792 / 793)


def test_calibration_is_logistic_regression_on_the_log_odds():
    rng = np.random.default_rng(0)
    z = rng.normal(-1, 1.5, 3000)
    y = (rng.random(3000) < expit(0.4 + 0.6 * z)).astype(int)
    found = all_metrics(y, expit(z), np.ones((1, 3000)))
    slope = LogisticRegression(C=1e12, tol=1e-10).fit(z[:, None], y).coef_[0, 0]
    intercept = optimize.brentq(lambda a: expit(a + z).sum() - y.sum(), -5, 5)
    assert found["calibration_slope"][0] == pytest.approx(slope, abs=1e-4)
    assert found["calibration_intercept"][0] == pytest.approx(intercept, abs=1e-4)


@pytest.mark.parametrize("risk", [[0.1, 0.2, 0.8, 0.9], [0.3] * 4])
def test_a_slope_that_does_not_exist_is_empty(risk):
    found = all_metrics(np.array([0, 0, 1, 1]), np.array(risk), np.ones((1, 4)))
    assert np.isnan(found["calibration_slope"][0])


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_wilsons_interval_is_scipys(successes):
    expected = stats.binomtest(successes, 20).proportion_ci(method="wilson")
    assert wilson(np.array(successes / 20), np.array(20)) == pytest.approx(tuple(expected))


def test_curves():
    rng = np.random.default_rng(0)
    risk = expit(logit(rng.random(4000)))
    held_out = pd.DataFrame(
        {"score": risk, "outcome": 1 * (rng.random(4000) < risk), "repeat": 0, "fold": 0}
    )
    curves, y = mean_curves(held_out), held_out["outcome"]
    assert np.trapezoid(curves["sensitivity"], GRID) == pytest.approx(
        sk.roc_auc_score(y, risk), abs=0.003
    )
    assert curves["precision"].mean() == pytest.approx(
        sk.average_precision_score(y, risk), abs=0.005
    )
    line = calibration_curve(held_out.assign(row=range(4000)))
    assert np.allclose(line.index, line["observed"], atol=0.04)


def test_rileys_minimum_by_hand():
    # 24 / (0.1 × -ln(1 - 0.288 / 0.9)) = 623 for shrinkage. The most that R² can be is 0.6032, so
    # S = 0.288 / (0.288 + 0.0302) = 0.9052, and 24 / (0.0948 × -ln(1 - 0.288 / 0.9052)) = 661.1.
    assert riley_minimum(24, 0.174, r_squared=0.288) == 662
    assert riley_minimum(1, 0.5) == 385  # 1.96² × 0.25 / 0.05², for the overall risk


def test_characteristics_give_no_single_patients_value():
    X, first = (
        pd.DataFrame({"x": [7, 8, 9, 6, np.nan, 1, 2, 3, 4, 5]}),
        pd.Series(np.arange(10) < 5),
    )
    row = contrast(X, {"a": first, "b": ~first}).iloc[0]
    assert np.isnan(row["a"])
    assert row["b"] == pytest.approx(3)


@pytest.mark.parametrize(("gaps", "shares"), [(0, [0, 0]), (4, [np.nan] * 2), (5, [0.25, 0])])
def test_a_few_gaps_do_not_tell_their_patients_outcomes(gaps, shares):
    X, first = pd.DataFrame({"x": np.arange(40.0)}), pd.Series(np.arange(40) < 20)
    X.iloc[:gaps] = np.nan
    row = contrast(X, {"a": first, "b": ~first}).iloc[0]
    assert [row["missing in a"], row["missing in b"]] == pytest.approx(shares, nan_ok=True)


def test_characteristics_use_welchs_test():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": np.append(rng.normal(0, 1, 30), rng.normal(1, 3, 20))})
    X.loc[0, "x"], first = np.nan, pd.Series(np.arange(50) < 30)
    row = contrast(X, {"a": first, "b": ~first}).iloc[0]
    assert row["p"] == pytest.approx(
        stats.ttest_ind(X["x"][1:30], X["x"][30:], equal_var=False).pvalue
    )
