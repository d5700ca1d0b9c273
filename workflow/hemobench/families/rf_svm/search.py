"""What is kept of each SVM's search."""

from typing import NamedTuple

import numpy as np

EARLY_EVALUATIONS = 441
"""The size of the default grid, at which the optimisers are compared on an equal budget."""


class Search(NamedTuple):
    method: str
    evaluations: int
    seconds: float
    fitness: float
    early_fitness: float
    history: np.ndarray
    """The best fitness after each iteration."""
