"""Exhaustive search of an even grid."""

from itertools import product

import numpy as np

from hemobench.tuning.objective import Objective


def search(
    objective: Objective, rng: np.random.Generator, agents: int, iterations: int, *, step: float
) -> None:
    """Score every point once, in a single iteration."""
    bounds = zip(objective.low, objective.high, strict=True)
    axes = [np.arange(low, high + step / 2, step) for low, high in bounds]
    objective(objective.clip(np.array(list(product(*axes)))))
    objective.end_iteration()
