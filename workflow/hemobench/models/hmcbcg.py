"""The detection paper's model: a pool from bagging and clustering, with dynamic selection."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from hemobench.errors import InputError, nearest
from hemobench.models.base import BinaryClassifier, draw_seed
from hemobench.models.forest import Forest
from hemobench.models.selection import SELECTORS, vote_shares
from hemobench.models.tuned_svc import TunedSVC
from hemobench.registry import CLUSTER_SEARCH_ROWS, KERNEL_ROWS
from hemobench.tuning.folds import hold_out, subsample

BAGGING = 1
"""The ``k_max`` of a pool with no clusters."""


class HMCBCGClassifier(BinaryClassifier):
    """Hybrid multiple clustering and bagging (Wu et al. 2021, doi:10.1016/j.cmpb.2021.106444).

    It neither imputes nor resamples, and is fitted on a stratified sample of at most 5,000 rows.
    ``predict_proba`` is the share of the selected vote, which is not a calibrated risk.

    Parameters
    ----------
    selector : "KNE", "KNU" or "DESKNN"
    k_max : k-means runs with 2 to ``k_max`` clusters. 1 leaves bagging alone.
    copies : bagged copies of each of naive Bayes, decision tree, k-NN and random forest
    bag_rows : the rows in each bag. By default, as many as the pool is trained on.
    neighbors : the size of the region of competence
    dsel_share : the share of the training rows that forms the selection set (DSEL)
    dsel_overlap : whether the pool is trained on DSEL too. Where a class has too few patients
        to be on both sides, all rows serve as both.
    tuning : dict of arguments to each cluster's :class:`TunedSVC`

    Attributes
    ----------
    pool_ : the members, so ordered that the pool for a smaller ``k_max`` is a prefix
    pool_sizes_ : the length of that prefix for each ``k_max``

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(150, noise=0.1, random_state=0)
    >>> HMCBCGClassifier(copies=1, random_state=0).fit(X, y).pool_sizes_
    {1: 4, 2: 6, 3: 9, 4: 13, 5: 18}
    """

    holds_training_rows = "yes"  # The selection set, neighbours and support vectors are rows.
    bag_rows = None  # Format 1 models were saved without it.

    def __init__(
        self,
        selector: str = "KNE",
        *,
        k_max: int = 5,
        copies: int = 10,
        bag_rows: int | None = None,
        neighbors: int = 7,
        dsel_share: float = 1 / 3,
        dsel_overlap: bool = False,
        tuning: dict[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.selector = selector
        self.k_max = k_max
        self.copies = copies
        self.bag_rows = bag_rows
        self.neighbors = neighbors
        self.dsel_share = dsel_share
        self.dsel_overlap = dsel_overlap
        self.tuning = tuning
        self.random_state = random_state

    def _fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
    ) -> None:
        if self.selector not in SELECTORS:
            hint = nearest(self.selector, SELECTORS)
            raise InputError(f"There is no selector '{self.selector}'. {hint}")
        rows = subsample(y, KERNEL_ROWS, rng)
        X, y, groups = X[rows], y[rows], groups[rows]
        dsel = hold_out(y, groups, self.dsel_share, rng)
        train = np.ones_like(dsel) if self.dsel_overlap else ~dsel
        if min(np.unique(y[side]).size for side in (train, dsel)) < 2:
            train = dsel = np.ones_like(dsel)
        self._build_pool(X[train], y[train], groups[train], rng)
        self.dsel_ = (X[dsel], y[dsel], self._votes(X[dsel]))
        self.threshold_ = 0.5

    def _build_pool(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
    ) -> None:
        """The paper's Algorithm 1, with bagging first."""
        self.pool_, bag_rows = [], self.bag_rows or len(y)
        for _ in range(self.copies):
            for learner in _base_learners(bag_rows, draw_seed(rng)):
                bag = rng.integers(len(y), size=bag_rows)
                self.pool_.append(_member(learner, X[bag], y[bag]))
        self.pool_sizes_ = {BAGGING: len(self.pool_)}

        tuning = {"search_rows": CLUSTER_SEARCH_ROWS, **(self.tuning or {})}
        for k in range(2, self.k_max + 1):
            clusters = _k_means(X, k, draw_seed(rng))
            for cluster in np.unique(clusters):
                rows = clusters == cluster
                svm = TunedSVC("ga", **tuning, random_state=draw_seed(rng))
                self.pool_.append(_member(svm, X[rows], y[rows], groups=groups[rows]))
            self.pool_sizes_[k] = len(self.pool_)

    def _votes(self, X: np.ndarray) -> np.ndarray:
        with config_context(assume_finite=True):
            return np.column_stack([member.predict(X) for member in self.pool_])

    def score_variants(self, X: Any, variants: Sequence[tuple[str, int]]) -> list[np.ndarray]:
        """The vote share for each (selector, k_max), from the one fitted pool."""
        return self._shares(self._checked(X), variants)

    def _shares(self, X: np.ndarray, variants: Sequence[tuple[str, int]]) -> list[np.ndarray]:
        sized = [(selector, self.pool_sizes_[k_max]) for selector, k_max in variants]
        return list(vote_shares(self.dsel_, X, self._votes(X), self.neighbors, sized))

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self._shares(X, [(self.selector, self.k_max)])[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the selected vote."""
        return self._both_classes(X)


def _base_learners(rows: int, seed: int) -> list[BaseEstimator]:
    return [
        GaussianNB(),
        DecisionTreeClassifier(random_state=seed),
        KNeighborsClassifier(min(5, rows)),
        Forest(random_state=seed),
    ]


def _member(learner: BaseEstimator, X: np.ndarray, y: np.ndarray, **fit: Any) -> BaseEstimator:
    """Fit the learner, or a constant vote if the rows are all of one class or all alike."""
    if y.min() == y.max() or not np.ptp(X, axis=0).any():
        return DummyClassifier(strategy="most_frequent").fit(X, y)
    return learner.fit(X, y, **fit)


def _k_means(X: np.ndarray, k: int, seed: int) -> np.ndarray:
    with warnings.catch_warnings():
        # With fewer than k distinct rows there are fewer clusters, which the pool allows for.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return KMeans(min(k, len(X)), random_state=seed).fit_predict(X)
