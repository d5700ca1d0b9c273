"""`make install` runs this to have numba compile its functions, so that no study waits for it."""

import numpy as np

from hemobench.models.forest import Forest
from hemobench.tuning.fitness import CrossValidatedError

if __name__ == "__main__":
    X, y = np.eye(2), np.arange(2)
    CrossValidatedError(X, y, None)(np.zeros((1, 2)))
    Forest(1).fit(X, y)
