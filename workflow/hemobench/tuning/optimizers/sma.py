"""The slime mould algorithm (Li et al. 2020, doi:10.1016/j.future.2020.03.055)."""

import math

import numpy as np

from hemobench.tuning.objective import Objective

RESTART = 0.03


def search(objective: Objective, rng: np.random.Generator, agents: int, iterations: int) -> None:
    """Agents worse than the best approach it. The others shrink towards the origin."""
    X = objective.scatter(rng, agents)
    half = np.where(np.arange(agents) < agents / 2, 1.0, -1.0)[:, None]
    axes = np.arange(X.shape[1])
    for t in range(1, iterations + 1):
        f = objective(X)
        objective.end_iteration()
        order = f.argsort(kind="stable")
        X, f = X[order], f[order, None]
        r = rng.random((7, *X.shape))

        weight = 1 + half * r[0] * np.log10((f - f[0]) / (f[-1, 0] - f[0, 0] or 1) + 1)
        b = 1 - t / iterations
        a = math.atanh(b)
        A, B = X[(r[1:3] * agents).astype(int), axes]
        approach = objective.best + a * (2 * r[3] - 1) * (weight * A - B)
        shrink = b * (2 * r[4] - 1) * X
        X = np.where(r[5] < np.tanh(f - objective.best_value), approach, shrink)
        X = objective.clip(np.where(r[6, :, :1] < RESTART, objective.scatter(rng, agents), X))
