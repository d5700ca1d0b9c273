"""Forests of scikit-learn's trees, for labels 0 and 1 and input that is already checked."""

from collections.abc import Iterator
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from hemobench.models.trees import LARGEST_INT, Tree, TreeShape, for_growing, for_predicting
from hemobench.stats.censoring import Weights
lazy from hemobench.models.tallied_trees import Grower


class _Trees(BaseEstimator):
    trees_: list[Tree]

    def positive_share(self, X: np.ndarray) -> np.ndarray:
        X, total = for_predicting(X), np.zeros(len(X))
        for tree in self.trees_:
            total += tree.predict(X)[:, -1]
        return total / len(self.trees_)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        share = self.positive_share(X)
        return np.column_stack([1 - share, share])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.positive_share(X) > 0.5).astype(int)


class Forest(_Trees):
    """A random forest with the usual defaults, whose trees share one stream of random numbers.

    Squared error on 0 and 1 is half the Gini impurity, and is quicker to compute.
    """

    def __init__(self, trees: int = 100, random_state: int | None = None) -> None:
        self.trees = trees
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        grower = Grower(TreeShape(_root(X.shape[1])), X, y)
        rng, self.classes_ = np.random.RandomState(self.random_state), np.arange(2)
        self.trees_ = [grower.grow(_bootstrap(len(y), rng), rng) for _ in range(self.trees)]
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """The mean share of each tree's fall in impurity that is due to each feature."""
        total = np.sum([tree.compute_feature_importances() for tree in self.trees_], axis=0)
        return total / (total.sum() or 1)


class RandomForest(_Trees):
    """The very trees of ``RandomForestClassifier`` with its defaults and the same seed."""

    def __init__(self, trees: int = 100, random_state: int | None = None) -> None:
        self.trees = trees
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Weights = None) -> Self:
        grower = Grower(TreeShape(_root(X.shape[1]), classifies=True), X, y)
        rng, self.trees_ = np.random.RandomState(), []
        for seed in _seeds(self.trees, self.random_state):
            rng.seed(seed)
            counts = _bootstrap(len(y), rng, sample_weight)
            rng.seed(seed)
            self.trees_.append(grower.grow(counts, rng))
        return self


class ExtraTrees(_Trees):
    """The very trees of ``ExtraTreesClassifier`` with the same settings and seed."""

    def __init__(
        self,
        trees: int = 100,
        *,
        max_features: int = 1,
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.trees = trees
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Weights = None) -> Self:
        shape = TreeShape(
            self.max_features,
            classifies=True,
            random_cuts=True,
            smallest_leaf=self.min_samples_leaf,
        )
        if sample_weight is None:
            grow = partial(Grower(shape, X, y).grow, np.ones(len(y), int))
        else:  # Fractions can't be tallied.
            grow = partial(shape.grow, for_growing(X), y.astype(float), sample_weight)
        rng, self.trees_ = np.random.RandomState(), []
        for seed in _seeds(self.trees, self.random_state):
            rng.seed(seed)
            self.trees_.append(grow(rng))
        return self


def _seeds(trees: int, random_state: int | None) -> Iterator[int]:
    rng = np.random.RandomState(random_state)
    return (rng.randint(LARGEST_INT) for _ in range(trees))


def _bootstrap(rows: int, rng: np.random.RandomState, weights: Weights = None) -> np.ndarray:
    """How often each row is drawn."""
    drawn = rng.choice(rows, rows, p=None if weights is None else weights / weights.sum())
    return np.bincount(drawn, minlength=rows)


def _root(columns: int) -> int:
    return max(1, int(np.sqrt(columns)))
