"""Harris hawks optimisation (Heidari et al. 2019, doi:10.1016/j.future.2019.02.028)."""

import math

import numpy as np

from hemobench.tuning.objective import Objective

BETA = 1.5
SIGMA = (
    math.gamma(1 + BETA)
    * math.sin(math.pi * BETA / 2)
    / (math.gamma((1 + BETA) / 2) * BETA * 2 ** ((BETA - 1) / 2))
) ** (1 / BETA)


def search(objective: Objective, rng: np.random.Generator, agents: int, iterations: int) -> None:
    """Hawks explore while the prey has energy, and then besiege it or dive at it."""
    X = objective.scatter(rng, agents)
    for t in range(iterations):
        f = objective(X)
        prey, mean = objective.best, X.mean(axis=0)
        r = rng.random((8, agents, 1))
        E, J = 2 * (2 * r[0] - 1) * (1 - t / iterations), 2 * (1 - r[1])
        exploring, soft = abs(E) >= 1, abs(E) >= 0.5

        other = X[rng.integers(agents, size=agents)]
        by_hawk = other - r[3] * abs(other - 2 * r[4] * X)
        by_flock = prey - mean - r[5] * (objective.low + r[6] * (objective.high - objective.low))
        besiege = np.where(soft, prey - X - E * abs(J * prey - X), prey - E * abs(prey - X))
        moved = np.where(exploring, np.where(r[2] < 0.5, by_hawk, by_flock), besiege)

        Y = prey - E * abs(J * prey - np.where(soft, X, mean))
        Z = Y + rng.random(X.shape) * _levy(rng, X.shape)
        diving = np.flatnonzero(~exploring & (r[7] < 0.5))
        moved[diving] = X[diving]
        for dive in map(objective.clip, (Y, Z)):
            better = objective(dive[diving]) < f[diving]
            moved[diving[better]] = dive[diving[better]]
            diving = diving[~better]
        X = objective.clip(moved)
        objective.end_iteration()


def _levy(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    u, v = rng.standard_normal((2, *shape))
    return 0.01 * u * SIGMA / abs(v) ** (1 / BETA)
