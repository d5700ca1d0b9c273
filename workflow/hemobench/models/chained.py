"""Imputation by chained equations, as scikit-learn's ``IterativeImputer`` does it by default.

That class builds and checks a ``BayesianRidge`` for each column in each round, which takes several
times as long as the arithmetic. Here an equation is a row of numbers. The tests hold the two to
the same values.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

TOLERANCE = 1e-3
PRIOR = 1e-6
"""The shape and the rate of the gamma priors on both precisions."""
MOST_UPDATES = 300


class ChainedEquations(BaseEstimator):
    """Fill each column's gaps from the others, in turn, within the range seen in training.

    Every column must have two different values in training.
    """

    def __init__(self, rounds: int = 10) -> None:
        self.rounds = rounds

    def fit(self, X: np.ndarray, low: np.ndarray, high: np.ndarray) -> Self:
        gaps = np.isnan(X)
        self.low_, self.high_ = low, high
        self.means_ = np.nansum(X, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        self.order_ = np.argsort(gaps.sum(axis=0), kind="stable")
        filled, settled = np.where(gaps, self.means_, X), TOLERANCE * np.nanmax(abs(X))
        equations = []
        for _ in range(self.rounds if X.shape[1] > 1 else 0):
            before = filled.copy()
            for column in self.order_:
                known = ~gaps[:, column] | gaps[:, column].all()
                equations.append(_equation(filled[known], column))
                self._fill(filled, gaps, column, equations[-1])
            if abs(filled - before).sum(axis=1).max() < settled:
                break
        self.equations_ = np.reshape(equations, (-1, X.shape[1], X.shape[1] + 1))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        gaps = np.isnan(X)
        filled = np.where(gaps, self.means_, X)
        for equations in self.equations_:
            for column, equation in zip(self.order_, equations, strict=True):
                self._fill(filled, gaps, column, equation)
        return filled

    def _fill(
        self, filled: np.ndarray, gaps: np.ndarray, column: int, equation: np.ndarray
    ) -> None:
        if (rows := np.flatnonzero(gaps[:, column])).size:
            estimates = filled[rows] @ equation[:-1] + equation[-1]
            filled[rows, column] = estimates.clip(self.low_[column], self.high_[column])


def _equation(rows: np.ndarray, column: int) -> np.ndarray:
    """Each column's weight in predicting ``column``, its own being 0, and then the intercept."""
    means, others = rows.mean(axis=0), np.arange(rows.shape[1]) != column
    centred = rows - means
    # A tall matrix has the same regressions as its triangular factor, which is small.
    is_tall = len(rows) > 2 * rows.shape[1]
    compact: Any = np.linalg.qr(centred, mode="r") if is_tall else centred
    equation = np.zeros(rows.shape[1] + 1)
    equation[:-1][others] = _bayesian_ridge(compact[:, others], compact[:, column], len(rows))
    equation[-1] = means[column] - means @ equation[:-1]
    return equation


def _bayesian_ridge(X: np.ndarray, y: np.ndarray, rows: int) -> np.ndarray:
    """Ridge weights for centred data, with the penalty that has most evidence (MacKay 1992)."""
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    along, eigenvalues = y @ left, singular**2
    unexplained = ((y - left @ along) ** 2).sum()
    noise_precision, weight_precision = 1 / (y @ y / rows + np.finfo(float).eps), 1.0

    previous = None
    for _ in range(MOST_UPDATES):
        penalty = weight_precision / noise_precision
        shrunk = along / (eigenvalues + penalty)
        weights = (singular * shrunk) @ right
        errors = unexplained + penalty**2 * (shrunk @ shrunk)
        freedom = (eigenvalues / (eigenvalues + penalty)).sum()
        weight_precision = (freedom + 2 * PRIOR) / (weights @ weights + 2 * PRIOR)
        noise_precision = (rows - freedom + 2 * PRIOR) / (errors + 2 * PRIOR)
        if previous is not None and abs(weights - previous).sum() < TOLERANCE:
            break
        previous = weights
    return (singular * along / (eigenvalues + weight_precision / noise_precision)) @ right
