"""An RBF SVM whose C and gamma are chosen by an optimiser."""

from collections.abc import Sequence
from time import process_time
from typing import Any

import numpy as np
from sklearn.svm import SVC

from hemobench.models.base import BinaryClassifier
from hemobench.registry import KERNEL_ROWS, SEARCH_ROWS
from hemobench.tuning.folds import inner_folds, subsample
from hemobench.tuning.search import minimize
lazy from hemobench.tuning.fitness import CrossValidatedError


class TunedSVC(BinaryClassifier):
    """Search log2 C and log2 gamma for the best cross-validated accuracy, then fit an ``SVC``.

    The ``SVC`` is fitted on a stratified sample of at most 5,000 rows.
    With only one patient in a class nothing can be cross-validated, so the ``SVC`` keeps its
    defaults and ``best_score_`` is None.

    Parameters
    ----------
    optimizer : "ga", "sma", "hho", "mfo", "pso" or "grid"
    agents, iterations, log2_c, log2_gamma, options
        The search's size, bounds and options. None takes the paper's for that optimiser.
    folds : int
        Folds of the fitness, fewer if the rarer class is smaller. 1 scores the training rows.
    search_rows : int
        The search sees a stratified sample of at most this many rows.

    Attributes
    ----------
    best_params_ : dict with ``C`` and ``gamma``
    best_score_ : the best candidate's accuracy in the search, which flatters it
    history_ : the best accuracy after each iteration
    scores_ : the accuracy of each candidate, in the order tried
    search_seconds_ : the processor time of the search

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(100, noise=0.1, random_state=0)
    >>> TunedSVC(optimizer="ga", random_state=0).fit(X, y).best_score_ > 0.95
    True
    """

    holds_training_rows = "yes"  # Support vectors are rows.

    def __init__(
        self,
        optimizer: str = "ga",
        *,
        agents: int | None = None,
        iterations: int | None = None,
        log2_c: Sequence[float] | None = None,
        log2_gamma: Sequence[float] | None = None,
        options: dict[str, float] | None = None,
        folds: int = 5,
        search_rows: int = SEARCH_ROWS,
        random_state: Any = None,
    ) -> None:
        self.optimizer = optimizer
        self.agents = agents
        self.iterations = iterations
        self.log2_c = log2_c
        self.log2_gamma = log2_gamma
        self.options = options
        self.folds = folds
        self.search_rows = search_rows
        self.random_state = random_state

    def _fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
    ) -> None:
        rows = subsample(y, self.search_rows, rng)
        folds = inner_folds(y[rows], groups[rows], self.folds, rng)
        self.best_params_ = {"C": 1.0, "gamma": 1 / (X.shape[1] * (X.var() or 1))}
        self.best_score_: float | None = None
        self.history_, self.scores_, self.search_seconds_ = np.empty(0), np.empty(0), 0.0
        if folds is not None or self.folds == 1:
            self._search(X[rows], y[rows], folds, rng)
        rows = subsample(y, KERNEL_ROWS, rng)
        self.svc_ = SVC(**self.best_params_, random_state=0).fit(X[rows], y[rows])
        self.threshold_ = 0.0

    def _search(
        self, X: np.ndarray, y: np.ndarray, folds: np.ndarray | None, rng: np.random.Generator
    ) -> None:
        start = process_time()
        found = minimize(
            CrossValidatedError(X, y, folds),
            self.optimizer,
            rng,
            *(self.agents, self.iterations, self.log2_c, self.log2_gamma, self.options),
        )
        self.search_seconds_ = process_time() - start
        self.best_params_ = dict(zip(("C", "gamma"), np.exp2(found.best).tolist(), strict=True))
        self.best_score_ = 1 - found.best_value
        self.history_, self.scores_ = 1 - np.array(found.history), 1 - np.array(found.values)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.svc_.decision_function(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """The signed distance from the SVM's boundary. It is not a probability."""
        return self.score_samples(X)
