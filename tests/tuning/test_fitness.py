import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC
from tests.benchmarks.solver import agreement

from hemobench.tuning.fitness import CrossValidatedError
from hemobench.tuning.folds import assign_folds


def svc_error(X, y, folds, point):
    svc = SVC(C=2 ** point[0], gamma=2 ** point[1])
    return np.mean(cross_val_predict(svc, X, y, cv=PredefinedSplit(folds)) != y)


@given(st.integers(0, 10**6), st.integers(20, 90), st.floats(-5, 10), st.floats(-10, 3))
def test_the_error_is_svcs_within_a_row(seed, rows, log_c, log_gamma):
    X, y = make_classification(rows, 6, weights=[0.65], flip_y=0.1, random_state=seed)
    folds, point = assign_folds(y, None, 3, seed), np.array([log_c, log_gamma])
    ours = CrossValidatedError(X, y, folds)(point[None])[0]
    assert abs(ours - svc_error(X, y, folds, point)) * rows <= 1.001


def test_a_candidates_score_does_not_depend_on_the_others():
    X, y = make_classification(70, 5, flip_y=0.2, random_state=0)
    folds = assign_folds(y, None, 5, 0)
    points = np.random.default_rng(0).integers(-4, 4, (40, 2)).astype(float)
    alone = [CrossValidatedError(X, y, folds)(point[None])[0] for point in points]
    assert CrossValidatedError(X, y, folds)(points).tolist() == alone


def test_without_folds_it_is_the_training_error():
    X, y = make_classification(80, 5, flip_y=0.3, random_state=1)
    expected = 1 - SVC(C=2, gamma=0.25).fit(X, y).score(X, y)
    assert CrossValidatedError(X, y, None)(np.array([[1.0, -2.0]]))[0] == pytest.approx(expected)


@pytest.mark.parametrize("scale", [0, 1e-20, 1e25])
def test_degenerate_distances_give_a_number(scale):
    X, y = make_classification(30, 4, random_state=0)
    errors = CrossValidatedError(X * scale, y, assign_folds(y, None, 5, 0))(np.array([[15, -15.0]]))
    assert 0 <= errors[0] <= 1


def test_agreement_with_svc_on_real_and_shuffled_clusters(real_data):
    within, best_within = agreement(candidates=60)
    assert within >= 0.995
    assert best_within == 1
