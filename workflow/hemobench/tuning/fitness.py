"""The fitness that every optimiser minimises: an RBF SVM's cross-validated error."""

import numpy as np
from scipy.spatial.distance import cdist

from hemobench.tuning.solver import LANES, NEVER_HELD_OUT, PADDING, count_correct


class CrossValidatedError:
    """The share of rows misclassified when held out, at points (log2 C, log2 gamma).

    The distances are computed once, and each distinct point is scored once. With no ``folds``,
    the error is that on the training rows themselves.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, folds: np.ndarray | None) -> None:
        self._n = len(y)
        if folds is None:
            X, y, folds = np.vstack([X, X]), np.tile(y, 2), np.repeat([NEVER_HELD_OUT, 0], len(y))
        n = len(y)
        size = n + -n % LANES
        self._distances = np.zeros((size, size), np.float32)
        self._distances[:n, :n] = cdist(X, X, "sqeuclidean").clip(max=1e30)
        self._sides = np.ones(size)
        self._sides[:n] = np.where(y, 1.0, -1.0)
        self._folds = np.full(size, PADDING, np.int32)
        self._folds[:n] = folds
        self._known: dict[complex, float] = {}

    def __call__(self, points: np.ndarray) -> np.ndarray:
        keys = (points[:, 0] + 1j * points[:, 1]).tolist()
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        if new:
            pairs = np.array(new)
            c, gamma = np.exp2(pairs.real), np.exp2(pairs.imag)
            correct = count_correct(self._distances, self._sides, self._folds, c, gamma)
            self._known.update(zip(new, (1 - correct / self._n).tolist(), strict=True))
        return np.array([self._known[key] for key in keys])
