"""The ensembles that are grown without scikit-learn's wrappers are scikit-learn's, bit for bit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.kernel_approximation import RBFSampler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

from hemobench.models.boosting import BoostedTrees
from hemobench.models.forest import ExtraTrees, RandomForest
from hemobench.models.recommended import FourierFeatures
from hemobench.models.tallied_trees import Grower
from hemobench.models.trees import TreeShape

LEAVES = {"max_features": 2, "min_samples_leaf": 3}
TWINS = [
    (RandomForest(20), RandomForestClassifier(20)),
    (ExtraTrees(20, **LEAVES), ExtraTreesClassifier(20, **LEAVES)),
    (BoostedTrees(), GradientBoostingClassifier()),
]


@pytest.mark.parametrize(("ours", "theirs"), TWINS, ids=lambda model: type(model).__name__)
@settings(max_examples=10)
@given(seed=st.integers(0, 2**31 - 2), rows=st.integers(8, 200), digits=st.integers(0, 3))
def test_the_same_seed_gives_the_same_risks(ours, theirs, seed, rows, digits):
    X, y = make_classification(rows + 50, 6, flip_y=0.2, random_state=seed)
    X, y[:2] = X.round(digits), (0, 1)  # Rounding makes ties.
    risks = [
        model.set_params(random_state=seed).fit(X[:rows], y[:rows]).predict_proba(X)[:, 1]
        for model in (ours, theirs)
    ]
    assert np.array_equal(*risks)


def awkward_table(rows, rng):
    """Constants, ties, values a hair apart, and a column that varies in few rows."""
    plain = rng.normal(size=(rows, 4))
    X = np.column_stack(
        [
            np.ones(rows),
            plain[:, 0],
            plain[:, 1].round(),
            plain[:, 2] * 3e-7,
            plain[:, 3] > 1.5,
            np.zeros(rows),
            np.exp(20 * plain[:, 3]).clip(max=1e30),
        ]
    )
    return X, (plain.sum(axis=1) + rng.normal(size=rows) > 0).astype(int) | (np.arange(rows) == 0)


@pytest.mark.parametrize(
    ("kind", "rules"),
    [
        (DecisionTreeClassifier, {"classifies": True}),
        (DecisionTreeRegressor, {}),
        (ExtraTreeClassifier, {"classifies": True, "random_cuts": True, "smallest_leaf": 2}),
    ],
)
@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**31 - 2),
    rows=st.sampled_from([2, 3, 10, 64, 65, 300, 4097]),
    tried=st.integers(1, 7),
)
def test_a_tallied_tree_is_scikit_learns_node_for_node(kind, rules, seed, rows, tried):
    rng, shape = np.random.default_rng(seed), TreeShape(tried, **rules)
    (X, y), counts = awkward_table(rows, rng), rng.poisson(1, rows)
    y[1], counts[:2] = 0, 1
    theirs = kind(max_features=tried, min_samples_leaf=shape.smallest_leaf, random_state=seed)
    theirs = theirs.fit(X, y, sample_weight=counts).tree_
    grower = Grower(shape, X, y)
    grower.grow(np.ones(rows, int), np.random.RandomState(0))  # It must leave nothing behind.
    ours = grower.grow(counts, np.random.RandomState(seed))
    for field in ("children_left", "children_right", "feature", "threshold", "value", "max_depth"):
        assert np.array_equal(getattr(ours, field), getattr(theirs, field)), field
    importances = (tree.compute_feature_importances() for tree in (ours, theirs))
    assert np.allclose(*importances, rtol=0, atol=1e-12)


@pytest.mark.parametrize("X", [np.zeros((0, 3)), np.array([[0], [np.nan]])])
def test_a_forest_refuses_what_its_compiled_code_could_not_take(X):
    with pytest.raises(ValueError, match="at least one row"):
        RandomForest().fit(X, np.arange(len(X)))


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_value_too_large_for_single_precision_is_the_largest():
    X, y = np.array([[0], [1], [1e300], [-1e300]] * 10), np.array([0, 0, 1, 1] * 10)
    assert np.array_equal(RandomForest(20, random_state=0).fit(X, y).predict(X[:3]), y[:3])


def test_the_fourier_features_are_scikit_learns_to_single_precision():
    X = np.random.default_rng(0).normal(size=(50, 7))
    ours, theirs = (kind(random_state=0).fit_transform(X) for kind in (FourierFeatures, RBFSampler))
    assert np.allclose(ours, theirs, rtol=0, atol=1e-6)
