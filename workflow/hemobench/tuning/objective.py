"""What an optimiser sees: a function on a box, which remembers the best point ever tried."""

from collections.abc import Callable, Sequence

import numpy as np


class Objective:
    """Score points, keep the best ever seen, and record progress.

    An optimiser is a function ``search(objective, rng, agents, iterations, **options)``. It calls
    the objective with arrays of points, one to a row, and calls :meth:`end_iteration` after each
    round. Ties go to the smaller first coordinate (C), then the smaller second (gamma).

    >>> objective = Objective(lambda points: abs(points).sum(axis=1), [(-1, 1), (-1, 1)])
    >>> objective(np.array([[0.5, 0.0], [0.0, -0.5], [1.0, 1.0]]))
    array([0.5, 0.5, 2. ])
    >>> objective.best
    array([ 0. , -0.5])
    """

    def __init__(
        self, function: Callable[[np.ndarray], np.ndarray], bounds: Sequence[Sequence[float]]
    ) -> None:
        self._function = function
        self.low, self.high = np.array(bounds, float).T
        self.best, self.best_value = self.high, np.inf
        self.values: list[float] = []
        self.history: list[float] = []

    def __call__(self, points: np.ndarray) -> np.ndarray:
        values = self._function(points)
        scored = values.tolist()
        if scored and min(scored) <= self.best_value:
            known = (self.best_value, self.best.tolist())
            self.best_value, point = min(known, *zip(scored, points.tolist(), strict=True))
            self.best = np.array(point)
        self.values += scored
        return values

    def end_iteration(self) -> None:
        self.history.append(self.best_value)

    def scatter(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Points drawn uniformly from the box."""
        return self.low + (self.high - self.low) * rng.random((count, self.low.size))

    def clip(self, points: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(points, self.low), self.high)
