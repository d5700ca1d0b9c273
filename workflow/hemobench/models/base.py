"""What the classifiers share: checked input, two classes, and one rule from score to label."""

from collections.abc import Callable
from typing import Any, Literal, Self, cast

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hemobench.stats.censoring import FollowUp

MAX_SEED = 2**31 - 1


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(MAX_SEED))


def sorted_values(column: np.ndarray) -> np.ndarray:
    """Without its gaps. An empty column counts as one 0."""
    seen = column[~np.isnan(column)]
    return np.sort(seen) if seen.size else np.zeros(1)


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that calls a row positive when its score is above ``threshold_``.

    A subclass writes ``_fit`` and ``_score`` for a float matrix and labels 0 and 1.
    """

    random_state: Any
    threshold_: float
    _allow_nan = False
    _positive = 1
    """The place of the positive class in ``classes_``."""

    @property
    def holds_training_rows(self) -> Literal["yes", "no", "unknown"]:
        """Whether the fitted model keeps any patient's row. Each subclass says."""
        return "unknown"

    @property
    def gives_risk(self) -> bool:
        """Whether the score is a probability, as opposed to a margin or a share of votes."""
        return False

    def fit(self, X: Any, y: Any, groups: Any = None, follow_up: FollowUp | None = None) -> Self:
        """Fit. Rows with the same ``groups`` value stay on one side of every inner split.

        With a ``follow_up``, ``y`` says which rows had an event by its horizon.
        """
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite=self._finite)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if self.classes_.size > 2:
            raise ValueError("Only binary classification is supported.")
        if self.classes_.size < 2:
            raise ValueError("Two classes are needed, but y holds only one class.")
        self._positive = self._positive_place()
        y = (y == self._positive).astype(int)
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)
        check_consistent_length(y, groups)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(MAX_SEED))
        with config_context(assume_finite=not self._allow_nan):
            if follow_up:
                self._fit_follow_up(X, follow_up, groups, rng)
            else:
                self._fit(X, y, groups, rng)
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Each row's score for the positive class, which is ``classes_[1]`` unless named."""
        return self._score(self._checked(X))

    def calls(self, X: Any, scores: np.ndarray) -> np.ndarray:
        """Whether each row is positive, given its score."""
        return scores > self.threshold_

    def predict(self, X: Any) -> np.ndarray:
        """The positive class where the score is above ``threshold_``. A tie is negative."""
        positive = self.calls(X, self.score_samples(X))
        return self.classes_[np.where(positive, self._positive, 1 - self._positive)]

    def _positive_place(self) -> int:
        return 1

    def _fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
    ) -> None:
        raise NotImplementedError

    def _fit_follow_up(
        self, X: np.ndarray, follow_up: FollowUp, groups: np.ndarray, rng: np.random.Generator
    ) -> None:
        """This needs a ``_fit`` that takes weights too."""
        known, fit = follow_up.known, cast(Callable, self._fit)
        weights = follow_up.fitting_weights[known]
        fit(X[known], follow_up.y[known], groups[known], rng, weights=weights)

    def _score(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "threshold_")
        return validate_data(self, X, dtype=np.float64, ensure_all_finite=self._finite, reset=False)

    def _both_classes(self, X: Any) -> np.ndarray:
        score = self.score_samples(X)
        return np.column_stack([1 - score, score] if self._positive else [score, 1 - score])

    @property
    def _finite(self) -> bool | str:
        return "allow-nan" if self._allow_nan else True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = self._allow_nan
        return tags
