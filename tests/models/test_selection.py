import numpy as np
import pytest
from deslib.des import DESKNN, KNORAE, KNORAU
from sklearn.datasets import make_classification
from tests.support import BRIEF

from hemobench import HMCBCGClassifier
from hemobench.models.selection import Mended, StableDESKNN, vote_shares


def stock(selector, pool, X, y, **settings):
    """DESlib's own selector on the real members, mended only so that it can be fitted."""
    return type("Stock", (Mended, selector), {})(pool, n_jobs=1, **settings).fit(X, y)


@pytest.fixture(scope="module")
def fitted():
    X, y = make_classification(400, 6, flip_y=0.2, random_state=0)
    model = HMCBCGClassifier(copies=3, tuning=BRIEF, random_state=0).fit(X[:300], y[:300])
    return model, X[300:]


@pytest.mark.parametrize(("name", "selector"), [("KNE", KNORAE), ("KNU", KNORAU)])
@pytest.mark.parametrize("k_max", [1, 3, 5])
def test_knora_predicts_as_deslib_does(fitted, name, selector, k_max):
    model, X = fitted
    theirs = stock(selector, model.pool_[: model.pool_sizes_[k_max]], *model.dsel_[:2])
    (ours,) = model.score_variants(X, [(name, k_max)])
    assert np.array_equal(ours > 0.5, theirs.predict(X))


def test_desknn_measures_competence_as_deslib_does(fitted):
    model, X = fitted
    theirs = stock(DESKNN, model.pool_, *model.dsel_[:2])
    ours = StableDESKNN(n_jobs=1).fit_votes(*model.dsel_)
    _, region = theirs.get_competence_region(X[:25])
    assert np.allclose(ours.estimate_competence(region), theirs.estimate_competence(region))

    accuracy, diversity = np.random.default_rng(0).random((2, 50, len(model.pool_)))  # no ties
    assert np.array_equal(ours.select(accuracy, diversity), theirs.select(accuracy, diversity))


def test_a_case_worked_by_hand():
    # From the query at 0, the neighbours in order are 1, 2 and 3. The members are right on the
    # first 3, the first 2, the last 2, and none.
    X, y = np.array([[1.0], [2], [3]]), np.array([1, 0, 1])
    dsel_votes = np.array([[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 1, 0]])
    variants = [("KNE", 4), ("KNU", 4)]
    votes = np.array([[1, 0, 0, 1]])
    kne, knu = vote_shares((X, y, dsel_votes), np.zeros((1, 1)), votes, 7, variants)
    assert (kne[0], knu[0]) == (1, pytest.approx(3 / 7))


def test_when_no_member_is_competent_the_whole_pool_votes():
    X, y = np.array([[1.0], [2]]), np.array([1, 0])
    wrong = np.tile(1 - y[:, None], 4)
    (share,) = vote_shares(
        (X, y, wrong), np.zeros((1, 1)), np.array([[1, 1, 1, 0]]), 7, [("KNU", 4)]
    )
    assert share[0] == 0.75
