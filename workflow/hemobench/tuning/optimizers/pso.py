"""Particle swarm optimisation with falling inertia."""

import numpy as np

from hemobench.tuning.objective import Objective

C1 = C2 = 2.0
INERTIA = (0.9, 0.2)
MAX_SPEED = 6.0


def search(objective: Objective, rng: np.random.Generator, agents: int, iterations: int) -> None:
    """Each particle is drawn to its own best position and to the swarm's."""
    X = objective.scatter(rng, agents)
    speed, own, own_value = np.zeros_like(X), X.copy(), np.full(agents, np.inf)
    for inertia in np.linspace(*INERTIA, iterations):
        f = objective(X)
        objective.end_iteration()
        better = f < own_value
        own[better], own_value[better] = X[better], f[better]

        r = rng.random((2, *X.shape))
        speed = inertia * speed + C1 * r[0] * (own - X) + C2 * r[1] * (objective.best - X)
        speed = speed.clip(-MAX_SPEED, MAX_SPEED)
        X = objective.clip(X + speed)
