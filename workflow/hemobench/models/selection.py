"""Dynamic ensemble selection by DESlib, on votes that were cast beforehand.

Fifteen pairs of selector and pool ask the same members about the same rows. So the members vote
once, and DESlib gets the recorded votes. Hard votes also avoid its ``predict_proba``, which
misreads a member that saw only one class.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from deslib.des import DESKNN, KNORAE, KNORAU
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data


class Mended:
    """Supply the method that scikit-learn 1.7 removed and DESlib 0.3.7 still calls."""

    def _validate_data(self, X: Any, y: Any, **checks: Any) -> Any:
        return validate_data(self, X, y, **checks)


class _OnRecordedVotes(Mended):
    """A selector whose members are stand-ins, and whose votes on DSEL are given."""

    def fit_votes(self, X: np.ndarray, y: np.ndarray, votes: np.ndarray) -> Any:
        self._votes, self.pool_classifiers = votes, [BaseEstimator()] * votes.shape[1]
        return self.fit(X, y)  # type: ignore[attr-defined]

    def _check_base_classifier_fitted(self) -> None:
        """The stand-ins are never asked anything."""

    def _predict_base(self, X: np.ndarray) -> np.ndarray:
        return self._votes


class KNE(_OnRecordedVotes, KNORAE):
    """The members that are right on the most nearest neighbours in a row vote."""


class KNU(_OnRecordedVotes, KNORAU):
    """Each member has one vote for each neighbour that it gets right."""


class StableDESKNN(_OnRecordedVotes, DESKNN):
    """The most diverse of the most accurate members vote.

    DESlib's version loops over every pair of members, and breaks ties by an unstable sort whose
    result depends on the processor.
    """

    def estimate_competence(
        self, competence_region: np.ndarray, distances: Any = None, predictions: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        wrong = ~self.DSEL_processed_[competence_region]
        double_faults = (wrong * (wrong.sum(axis=2, keepdims=True) - 1)).sum(axis=1)
        return 1 - wrong.mean(axis=1), -double_faults / wrong.shape[1]

    def select(self, accuracy: np.ndarray, diversity: np.ndarray) -> np.ndarray:
        accurate = _largest(accuracy, self.N_)
        diverse = _largest(np.take_along_axis(diversity, accurate, axis=1), self.J_)
        return np.take_along_axis(accurate, diverse, axis=1)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(values, axis=1, kind="stable")[:, ::-1][:, :count]


SELECTORS: dict[str, Any] = {"KNE": KNE, "KNU": KNU, "DESKNN": StableDESKNN}


def vote_shares(
    dsel: tuple[np.ndarray, np.ndarray, np.ndarray],
    X: np.ndarray,
    votes: np.ndarray,
    neighbors: int,
    variants: Sequence[tuple[str, int]],
) -> Iterator[np.ndarray]:
    """For each (selector, pool size), the positive share of the selected vote on each row of X.

    ``dsel`` holds the selection set's features, labels and votes. A pool is the first members.
    """
    dsel_X, dsel_y, dsel_votes = dsel
    region = None
    for name, size in variants:
        selector = SELECTORS[name](k=min(neighbors, len(dsel_y)), n_jobs=1)
        selector.fit_votes(dsel_X, dsel_y, dsel_votes[:, :size])
        if region is None:
            _, region = selector.get_competence_region(X)
        with np.errstate(invalid="ignore"):
            share = selector.predict_proba_with_ds(votes[:, :size], None, region)[:, 1]
        # KNU gives 0/0 where no member gets any neighbour right. Then the whole pool votes.
        yield np.where(np.isnan(share), votes[:, :size].mean(axis=1), share)
