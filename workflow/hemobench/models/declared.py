"""Anyone's step or classifier, made to behave as ours do: seeded, on one core, with named columns.

An error within one becomes a message that names it, and the user's file and line.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from hemobench.config.outcome import CANT_WEIGH
from hemobench.errors import InputError
from hemobench.models.base import BinaryClassifier
from hemobench.own_code import blaming
from hemobench.stats.censoring import FollowUp, Weights

MOST_RELABELLED = 0.25
"""A sampler may correct a few outcomes. More than this share means that it has mixed them up."""


@contextmanager
def _running(what: str, seed: int) -> Iterator[None]:
    """Code that takes no seed draws on the global generators."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    with blaming(what), parallel_config("sequential"), config_context(assume_finite=False):
        yield


def numbers_of(column: pd.Series) -> pd.Series:
    """A category as floats if its values are all numbers, such as 0 and 1, and else as text."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    texts = column.astype(object)
    are_numbers = pd.to_numeric(column.cat.categories, errors="coerce").notna().all()
    return texts.astype(float) if are_numbers else texts.map(str.casefold, na_action="ignore")


class NumericColumns(BaseEstimator):
    """Some features as floats. It learns nothing from the rows, so it can't leak.

    A category with two values keeps its name: as its numbers, or else with 1 for the later in the
    alphabet. One with more becomes a 0/1 column for each value.

    >>> X = pd.DataFrame({"ward": ["a", "b", "c"], "sex": ["m", "f", None]}, dtype="category")
    >>> NumericColumns(None).fit_transform(X).iloc[0].to_dict()
    {'ward=a': 1.0, 'ward=b': 0.0, 'ward=c': 0.0, 'sex': 1.0}
    """

    def __init__(self, features: list[str] | None) -> None:
        self.features = features

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> pd.DataFrame:
        return self.fit(X).transform(X)

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """A listed feature that is absent is one that a leak-free protocol withholds."""
        self.inputs_ = [name for name in self.features or X if name in X]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(dict(pair for name in self.inputs_ for pair in _as_floats(X[name])))


def _as_floats(column: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    levels = list(column.cat.categories) if isinstance(column.dtype, pd.CategoricalDtype) else []
    if len(levels) > 2:
        for level in levels:
            yield f"{column.name}={level}", (column == level).astype(float).where(column.notna())
    elif pd.api.types.is_float_dtype(numbers := numbers_of(column)):
        yield column.name, numbers
    else:
        yield column.name, (column == levels[-1]).astype(float).where(column.notna())


class _Wrapper(BaseEstimator):
    def __init__(self, estimator: Any, what: str, seed: int) -> None:
        self.estimator = estimator
        self.what = what
        self.seed = seed

    def _as_frame(self, result: Any, given: pd.DataFrame) -> pd.DataFrame:
        if result is None or isinstance(result, tuple):
            raise InputError(f"{self.what} must return the table.")
        if issparse(result):
            result = result.toarray()
        frame = pd.DataFrame(result).infer_objects()
        if not frame.shape[1]:
            raise InputError(f"{self.what} left no column.")
        if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
            frame.columns = self._names(given, frame.shape[1])
        frame.columns = [str(name) for name in frame.columns]
        if frame.columns.has_duplicates:
            raise InputError(f"{self.what} gave two columns the same name.")
        return frame

    def _names(self, given: pd.DataFrame, count: int) -> list[str]:
        try:
            names = list(self.estimator.get_feature_names_out(list(given)))
        except AttributeError, TypeError, ValueError:  # Most hand-written steps have none.
            names = list(given)
        return names if len(names) == count else [f"column {place + 1}" for place in range(count)]


class DeclaredTransformer(_Wrapper):
    def fit_transform(self, X: pd.DataFrame, y: np.ndarray | None) -> pd.DataFrame:
        """In a follow-up it is given no outcomes, since some are censored."""
        try:
            return self._fit_transform(X, y)
        except InputError as error:
            why = f" It was given no outcomes, since a step {CANT_WEIGH}." * (y is None)
            raise InputError(f"{error}{why}") from None

    def _fit_transform(self, X: pd.DataFrame, y: np.ndarray | None) -> pd.DataFrame:
        with _running(self.what, self.seed):
            if hasattr(self.estimator, "fit_transform"):
                result = self.estimator.fit_transform(X.copy(), copy(y))
            else:
                self.estimator.fit(X.copy(), copy(y))
                result = self.estimator.transform(X.copy())
            frame = self._same_rows(result, X)
        self.given_, self.columns_ = list(X), list(frame)
        return frame

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        with _running(self.what, self.seed):
            X = X.reset_index(drop=True)
            frame = self._same_rows(self.estimator.transform(X.copy()), X)
        if set(frame) != set(self.columns_):
            raise InputError(
                f"{self.what} gave other columns for new rows than it did in training."
            )
        return frame[self.columns_]

    def _same_rows(self, result: Any, given: pd.DataFrame) -> pd.DataFrame:
        frame = self._as_frame(result, given)
        if len(frame) != len(given):
            raise InputError(
                f"{self.what} changed the number of rows. To drop or add rows, give it "
                "fit_resample(X, y) in place of transform."
            )
        is_reordered = frame.index.sort_values().equals(given.index)
        return frame.sort_index() if is_reordered else frame.reset_index(drop=True)


class DeclaredSampler(_Wrapper):
    def fit_resample(self, X: pd.DataFrame, y: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        with _running(self.what, self.seed):
            result = self.estimator.fit_resample(X.copy(), y.copy())
            if not (isinstance(result, tuple) and len(result) == 2):
                raise InputError(f"{self.what} must return the table and its outcomes, as X, y.")
            frame, outcomes = self._as_frame(result[0], X), np.ravel(result[1])
        if list(frame) != list(X):
            raise InputError(
                f"{self.what} changed the columns. A step with fit_resample never sees held-out "
                "rows, so change columns in a step with transform."
            )
        if len(frame) != len(outcomes) or set(outcomes) != {0, 1}:
            raise InputError(f"{self.what} must leave an outcome for each row, and both 0 and 1.")
        if _share_relabelled(X, y, frame, outcomes) > MOST_RELABELLED:
            raise InputError(
                f"{self.what} returned its rows and their outcomes in different orders."
            )
        self.sample_indices_ = getattr(self.estimator, "sample_indices_", None)
        self.outcomes_ = outcomes.astype(int)
        return frame, self.outcomes_


def _share_relabelled(
    X: pd.DataFrame, y: np.ndarray, new_X: pd.DataFrame, new_y: np.ndarray
) -> float:
    """Of the rarer outcome's rows that a sampler kept, the share that now have the other."""
    before, after = (pd.util.hash_pandas_object(each, index=False) for each in (X, new_X))
    rarer = int(y.mean() < 0.5)
    was_rarer = after.isin(before[y == rarer]) & ~after.isin(before[y != rarer])
    return float((new_y[was_rarer] != rarer).mean()) if was_rarer.any() else 0


class DeclaredClassifier(BinaryClassifier):
    """Its score is the classifier's probability or else its margin, and its calls are its own.

    With ``columns``, the classifier gets a frame of that header in place of an array.
    """

    _allow_nan = True

    def __init__(
        self, estimator: Any, what: str, columns: list[str] | None, random_state: int
    ) -> None:
        self.estimator = estimator
        self.what = what
        self.columns = columns
        self.random_state = random_state

    @property
    def gives_risk(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def fit(self, X: Any, y: Any, groups: Any = None, follow_up: FollowUp | None = None) -> Self:
        if follow_up and not has_fit_parameter(self.estimator, "sample_weight"):
            raise InputError(
                f"{self.what}, {type(self.estimator).__name__}, {CANT_WEIGH}: its fit has no "
                "'sample_weight'."
            )
        with blaming(self.what):
            return super().fit(X, y, groups, follow_up)

    def score_samples(self, X: Any) -> np.ndarray:
        with _running(self.what, self.random_state):
            return super().score_samples(X)

    def calls(self, X: Any, scores: np.ndarray) -> np.ndarray:
        if not hasattr(self.estimator, "predict"):
            return super().calls(X, scores)
        with _running(self.what, self.random_state):
            labels = np.ravel(self.estimator.predict(self._given(X)))
        if len(labels) != len(scores) or not np.isin(labels, (0, 1)).all():
            raise InputError(f"{self.what} must predict 0 or 1 for each row.")
        return labels == 1

    def _fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
        weights: Weights = None,
    ) -> None:
        weighted = {} if weights is None else {"sample_weight": weights}
        with _running(self.what, self.random_state):
            self.estimator.fit(self._given(X), y, **weighted)
        if not (self.gives_risk or hasattr(self.estimator, "decision_function")):
            raise InputError(
                f"{self.what} gives no score. It needs predict_proba or decision_function."
            )
        own = (getattr(self.estimator, name, None) for name in ("best_threshold_", "threshold"))
        usual = 0.5 if self.gives_risk else 0.0
        self.threshold_ = float(next((each for each in own if isinstance(each, float)), usual))

    def _score(self, X: np.ndarray) -> np.ndarray:
        method = "predict_proba" if self.gives_risk else "decision_function"
        scores = np.asarray(getattr(self.estimator, method)(self._given(X)), float)
        scores = scores[:, -1] if scores.ndim == 2 else scores
        is_valid = (scores >= 0) & (scores <= 1) if self.gives_risk else np.isfinite(scores)
        if scores.shape != (len(X),) or not is_valid.all():
            wanted = "a probability" if self.gives_risk else "a number"
            raise InputError(f"{self.what} must give {wanted} for each row, from {method}.")
        return scores

    def _given(self, X: np.ndarray) -> Any:
        return pd.DataFrame(X, columns=self.columns, copy=True) if self.columns else X.copy()
