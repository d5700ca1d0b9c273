import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from tests.support import BRIEF

from hemobench import HMCBCGClassifier, RankedSVC, TunedSVC
from hemobench.models.forest import Forest


def test_the_kept_model_is_svc_with_the_best_parameters():
    X, y = make_classification(80, 5, random_state=0)
    tuned = TunedSVC("pso", random_state=0).fit(X, y)
    expected = SVC(**tuned.best_params_).fit(X, y).decision_function(X)
    assert np.allclose(tuned.decision_function(X), expected)
    assert tuned.best_score_ == tuned.scores_.max() == tuned.history_[-1]


def test_one_minority_row_gives_an_untuned_svm():
    X = np.random.default_rng(0).normal(size=(20, 3))
    y = np.arange(20) == 0
    tuned = TunedSVC().fit(X, y)
    assert tuned.best_score_ is None
    assert np.allclose(tuned.decision_function(X), SVC().fit(X, y).decision_function(X))


def test_a_large_table_is_subsampled():
    X, y = make_classification(7000, 4, class_sep=3, random_state=0)
    assert TunedSVC("sma", **BRIEF, random_state=0).fit(X, y).svc_.shape_fit_ == (5000, 4)


def test_the_papers_pool_has_40_bagged_members_and_14_from_clusters():
    X, y = make_classification(90, 5, random_state=0)
    model = HMCBCGClassifier(tuning=BRIEF, random_state=0).fit(X, y)
    assert model.pool_sizes_ == {1: 40, 2: 42, 3: 45, 4: 49, 5: 54}
    assert len(model.dsel_[1]) == 30


def test_the_lean_forest_differs_from_scikit_learns_no_more_than_another_seed_does():
    X, y = make_classification(700, 12, n_informative=5, flip_y=0.1, random_state=0)
    ours = Forest(600, random_state=0).fit(X[:200], y[:200])
    one, other = (RandomForestClassifier(600, random_state=s).fit(X[:200], y[:200]) for s in (0, 1))
    risk, other_risk = (forest.predict_proba(X[200:])[:, 1] for forest in (one, other))
    assert np.std(ours.positive_share(X[200:]) - risk) < 1.15 * np.std(other_risk - risk)
    assert np.allclose(ours.feature_importances_, one.feature_importances_, atol=0.015)


def test_a_smaller_k_max_is_a_prefix_of_the_pool():
    X, y = make_classification(120, 5, flip_y=0.2, random_state=0)
    small, large = (
        HMCBCGClassifier(k_max=k, copies=1, tuning=BRIEF, random_state=0).fit(X, y) for k in (3, 5)
    )
    assert np.array_equal(small.score_samples(X), large.score_variants(X, [("KNE", 3)])[0])


@pytest.mark.parametrize("selector", ["KNE", "KNU", "DESKNN"])
def test_one_class_clusters_and_a_tiny_dsel_vote_for_the_right_class(selector):
    y = np.repeat([0, 1], 6)
    X = np.random.default_rng(0).normal(size=(12, 2)) + 50 * y[:, None]
    model = HMCBCGClassifier(selector, copies=2, tuning=BRIEF, random_state=0).fit(X, y)
    constants = [member for member in model.pool_ if isinstance(member, DummyClassifier)]
    assert {member.predict(X)[0] for member in constants} == {0, 1}
    assert len(model.dsel_[1]) < model.neighbors
    assert np.allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.array_equal(model.predict(X), y)


def test_a_tied_vote_is_negative():
    X, y = make_classification(300, 5, flip_y=0.9, random_state=0)
    model = HMCBCGClassifier(copies=1, tuning=BRIEF, random_state=0).fit(X[:100], y[:100])
    share = model.score_samples(X)
    assert (share == 0.5).any()
    assert np.array_equal(model.predict(X), share > 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_planted_features_are_ranked_first(seed):
    rng = np.random.default_rng(seed)
    X, y, planted = rng.normal(size=(150, 20)), np.arange(150) % 2, rng.choice(20, 3, False)
    X[:, planted] += 1.5 * y[:, None]
    model = RankedSVC(trees=100, max_features=4, random_state=seed).fit(X / 3, y)
    assert set(model.ranking_.order_[:3]) == set(planted)
    assert model.ranking_.size_ > 1
