"""Moth-flame optimisation (Mirjalili 2015, doi:10.1016/j.knosys.2015.07.006)."""

import numpy as np

from hemobench.tuning.objective import Objective


def search(objective: Objective, rng: np.random.Generator, agents: int, iterations: int) -> None:
    """Each moth spirals round one of the best positions so far, of which ever fewer burn."""
    X = objective.scatter(rng, agents)
    flames, heat = X[:0], np.empty(0)
    for t in range(1, iterations + 1):
        flames, heat = np.vstack([flames, X]), np.append(heat, objective(X))
        objective.end_iteration()
        best = np.lexsort((*flames.T[::-1], heat))[:agents]
        flames, heat = flames[best], heat[best]

        burning = round(agents - t * (agents - 1) / iterations)
        F = flames[np.minimum(np.arange(agents), burning - 1)]
        s = rng.uniform(-1 - t / iterations, 1, X.shape)
        X = objective.clip(abs(F - X) * np.exp(s) * np.cos(2 * np.pi * s) + F)
