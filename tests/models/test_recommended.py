"""The recommended model and its threshold rule, on simulated patients whose truth is known."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score

from hemobench import RecommendedClassifier
from hemobench.data.cohorts.simulated import ASSAYS, BEST_AUC, BEST_WEIGHTS, simulate
from hemobench.models.baselines import Baseline


def patients(rows, seed, **settings):
    table = simulate(rows, seed, **settings)
    return table[list(ASSAYS)].to_numpy(), (table["Diagnosis"] == "positive").to_numpy()


def test_the_simulated_cohorts_best_auc_is_what_it_says():
    X, y = patients(100_000, 0, gaps=0)
    assert roc_auc_score(y, np.log(X) @ BEST_WEIGHTS) == pytest.approx(BEST_AUC, abs=0.005)


def test_it_nears_the_best_auc_and_its_risks_can_be_believed():
    model = RecommendedClassifier(random_state=0).fit(*patients(1500, 1))
    X, y = patients(20_000, 2)
    risk = model.predict_proba(X)[:, 1]
    slope = LogisticRegression(C=1e9).fit(np.log(risk / (1 - risk))[:, None], y).coef_[0, 0]
    assert BEST_AUC - 0.025 < roc_auc_score(y, risk) < BEST_AUC + 0.01
    assert 0.8 < slope < 1.25
    assert risk.mean() == pytest.approx(y.mean(), abs=0.02)
    assert abs(np.diff(recall_score(y, model.predict(X), average=None))[0]) < 0.1


@pytest.mark.parametrize("aim", [0.8, 0.95])
@pytest.mark.parametrize("name", ["recommended", "LR", "SVM"])
def test_a_named_sensitivity_holds_on_new_patients(name, aim):
    X, y = patients(5000, 99, gaps=0)
    reached = []
    for seed in range(6):
        model = (
            Baseline(name, tune_threshold=True)
            if name != "recommended"
            else RecommendedClassifier()
        )
        train, labels = patients(500, seed, gaps=0)
        model.set_params(sensitivity=aim, random_state=seed).fit(np.log(train), labels)
        reached.append(recall_score(y, model.predict(np.log(X))))
    assert aim - 0.03 < np.mean(reached) < aim + 0.06  # Inner models are weaker, so it errs high.


def test_a_baselines_tuned_threshold_balances_a_rare_outcome():
    (train, labels), (X, y) = patients(800, 0, gaps=0, prevalence=0.1), patients(5000, 1, gaps=0)
    plain, tuned = (
        Baseline(tune_threshold=tune).fit(np.log(train), labels) for tune in (False, True)
    )
    assert np.array_equal(plain.score_samples(np.log(X)), tuned.score_samples(np.log(X)))
    assert recall_score(y, plain.predict(np.log(X))) < 0.4
    assert recall_score(y, tuned.predict(np.log(X)), average=None).min() > 0.65


def test_units_do_not_matter():
    X, y = patients(200, 0)
    risks = [
        RecommendedClassifier(random_state=0).fit(X * unit, y).score_samples(X * unit)
        for unit in (1, 1024)
    ]
    assert np.allclose(*risks)


def test_on_noise_it_gives_nearly_the_prevalence():
    rng = np.random.default_rng(0)
    model = RecommendedClassifier(random_state=0).fit(
        rng.normal(size=(400, 10)), np.arange(400) < 80
    )
    assert abs(model.score_samples(rng.normal(size=(500, 10))) - 0.2).mean() < 0.05


def test_the_positive_class_is_named_where_its_order_would_decide():
    X, y = make_classification(200, 6, flip_y=0.2, random_state=0)
    labels = np.array(["healthy", "cancer"])[y]
    with pytest.raises(ValueError, match="pos_label"):
        RecommendedClassifier(sensitivity=0.95).fit(X, labels)
    named = RecommendedClassifier(sensitivity=0.95, pos_label="cancer", random_state=0)
    coded = RecommendedClassifier(sensitivity=0.95, random_state=0).fit(X, y)
    assert np.array_equal(named.fit(X, labels).predict(X) == "cancer", coded.predict(X))
    assert list(named.classes_) == ["cancer", "healthy"]
    assert np.allclose(named.predict_proba(X)[:, 0], coded.predict_proba(X)[:, 1])
