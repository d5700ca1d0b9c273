"""Gradient boosting of scikit-learn's trees, for labels 0 and 1 and input already checked."""

from typing import Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator

from hemobench.models.trees import HalfBinomialLoss, TreeShape, for_growing, for_predicting
from hemobench.stats.censoring import Weights, or_ones

ROUNDS, DEPTH, LEARNING_RATE = 100, 3, 0.1
NO_CURVATURE = 1e-150


class BoostedTrees(BaseEstimator):
    """The very model of ``GradientBoostingClassifier`` with its defaults and the same seed."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Weights = None) -> Self:
        X, y, rng = for_growing(X), y.astype(float), np.random.RandomState(self.random_state)
        shape, loss = TreeShape(X.shape[1], depth=DEPTH), HalfBinomialLoss()
        counts = or_ones(sample_weight, len(y))
        self.start_, self.trees_ = float(logit(np.average(y, weights=counts))), []
        log_odds = np.full(len(y), self.start_)
        for _ in range(ROUNDS):
            residuals = -loss.gradient(y, log_odds)
            tree = shape.grow(X, residuals, sample_weight, rng)
            leaves, steps = tree.apply(X), tree.value[:, 0, 0]
            slopes, curvatures = (
                counts * residuals,
                counts * (y - residuals) * (1 - (y - residuals)),
            )
            for leaf in np.flatnonzero(tree.children_left < 0):
                rows = leaves == leaf
                steps[leaf] = _newton_step(slopes[rows], curvatures[rows])
            log_odds += LEARNING_RATE * steps[leaves]
            self.trees_.append(tree)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X, log_odds = for_predicting(X), np.full(len(X), self.start_)
        for tree in self.trees_:
            log_odds += LEARNING_RATE * tree.predict(X)[:, 0]
        return np.column_stack([1 - expit(log_odds), expit(log_odds)])


def _newton_step(residuals: np.ndarray, curvatures: np.ndarray) -> float:
    slope, curvature = residuals.sum() / residuals.size, curvatures.sum() / residuals.size
    return slope / curvature if abs(curvature) >= NO_CURVATURE else 0.0
