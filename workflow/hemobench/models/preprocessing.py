"""Steps that are fitted on training rows and applied to the rest.

They pass frames whose columns are floats or pandas categories. Categories stay whole until
:class:`Encoder`, which comes just before a classifier, so that resampling can keep them real.
"""

from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from hemobench.errors import InputError, listed
from hemobench.models.chained import ChainedEquations
from hemobench.registry import CHAINED_COLUMNS, KERNEL_ROWS


def categorical(X: pd.DataFrame) -> list[str]:
    return [name for name, dtype in X.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]


def _with_values(X: pd.DataFrame, columns: list[str], values: np.ndarray) -> pd.DataFrame:
    replaced = pd.DataFrame(values, index=X.index, columns=columns)
    return pd.concat([replaced, X.drop(columns=columns)], axis=1)[X.columns]


def _in_order(categories: pd.Series) -> list[Any]:
    """Capitals must not change which of two categories is the 1."""
    seen = categories.dropna().unique()
    return sorted(seen, key=lambda each: each.casefold() if isinstance(each, str) else each)


def align_categories(values: pd.Series, levels: list[Any]) -> pd.Series:
    """Return ``values`` spelt as ``levels``, matching codes by number and text in any case.

    A column that the data dictionary has read is returned unchanged. Any other reaches this
    function only from a format 1 or 2 pipeline that was opened with skops alone.
    """
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    if not levels or (is_categorical and set(levels) <= set(values.cat.categories)):
        return values
    level_by_key = {_get_category_key(level): level for level in levels}
    level_by_key |= {level: level for level in levels}
    aligned = values.astype(object).map(
        lambda value: level_by_key.get(value, level_by_key.get(_get_category_key(value))),
        na_action="ignore",
    )
    if len(unknown := values[values.notna() & aligned.isna()].unique()):
        raise InputError(
            f"X['{values.name}'] has {listed(unknown, 3)}, but the model expects "
            f"{listed(levels)}. Recode those values, or score the table with 'hemobench predict'."
        )
    return aligned


def _get_category_key(value: Any) -> float | str:
    try:
        return float(value)
    except ValueError:
        return str(value).casefold()


class Encoder(TransformerMixin, BaseEstimator):
    """Turn a frame into a float matrix, with the categories seen in training as 0/1 columns.

    Two categories take one column. An unseen category is a gap, like a missing one. Without
    ``gaps``, as after imputation, it is none of the categories seen. Resampling or a split can
    take a rare category out of the training rows when the imputer has let it through.

    >>> X = pd.DataFrame({"ward": ["a", "b", "c"], "sex": ["f", "m", "f"]}, dtype="category")
    >>> Encoder().fit(X).names_
    ['ward=a', 'ward=b', 'ward=c', 'sex=m']
    """

    gaps = True  # Format 1 models were saved without it.

    def __init__(self, *, gaps: bool = True) -> None:
        self.gaps = gaps

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        X = pd.DataFrame(X)
        self.columns_ = list(X.columns)
        self.levels_ = {name: _in_order(X[name]) for name in categorical(X)}
        self.names_, self.sources_ = [], []
        for column in self.columns_:
            names = [f"{column}={level}" for level in self._shown(column)] or [column]
            self.names_ += names
            self.sources_ += [column] * len(names)
        return self

    @property
    def inputs_(self) -> list[str]:
        """The columns that it needs. It ignores any others."""
        return self.columns_

    def _shown(self, column: str) -> list[str]:
        levels = self.levels_.get(column, [])
        return levels[1:] if len(levels) == 2 else levels

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        X, is_number = pd.DataFrame(X), [name not in self.levels_ for name in self.sources_]
        encoded = np.empty((len(X), len(self.sources_)))
        encoded[:, is_number] = X[list(compress(self.sources_, is_number))].to_numpy(float)
        for column in self.levels_:
            encoded[:, [name == column for name in self.sources_]] = self._flags(X[column])
        return encoded

    def _flags(self, values: pd.Series) -> np.ndarray:
        values = align_categories(values, self.levels_[values.name])
        flags = [values == level for level in self._shown(values.name)] or [np.zeros(len(values))]
        known = values.isin(self.levels_[values.name]).to_numpy() | (not self.gaps)
        return np.where(known[:, None], np.column_stack(flags), np.nan)


class SomeColumns(BaseEstimator):
    def __init__(self, features: list[str]) -> None:
        self.features = features
        self.inputs_ = features

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> pd.DataFrame:
        return self.transform(X)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.features]


class Imputer(TransformerMixin, BaseEstimator):
    """One deterministic imputation by chained equations (MICE), within the training range.

    A missing or unseen category becomes the commonest one. A column that was empty or constant in
    training has nothing to teach, so it is held at that constant (or 0) for every row.
    """

    def __init__(self, *, rounds: int = 10, random_state: Any = None) -> None:
        self.rounds = rounds
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.encoder_ = Encoder().fit(X)
        self.modes_ = {
            name: X[name].value_counts().reindex(levels).idxmax() if levels else ""
            for name, levels in self.encoder_.levels_.items()
        }
        values = self.encoder_.transform(X)
        frame = pd.DataFrame(values)
        low, high = frame.min().to_numpy(), frame.max().to_numpy()
        self.means_, self.constant_ = frame.mean().fillna(0).to_numpy(), ~(low < high)
        fullest = np.argsort(-frame.count().to_numpy(), kind="stable")
        self.chained_ = np.sort(fullest[~self.constant_[fullest]][:CHAINED_COLUMNS])
        if self.chained_.size:
            rows = np.random.default_rng(self.random_state).permutation(len(X))[:KERNEL_ROWS]
            sample = values[np.ix_(np.sort(rows), self.chained_)]
            self.mice_ = ChainedEquations(self.rounds)
            self.mice_.fit(sample, low[self.chained_], high[self.chained_])
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        values = self.encoder_.transform(X)
        gaps = np.isnan(values[:, self.chained_]).any(axis=1)
        if gaps.any():
            block = np.ix_(gaps, self.chained_)
            values[block] = self.mice_.transform(values[block])
        values = np.where(np.isnan(values) | self.constant_, self.means_, values)

        numbers = [name not in self.modes_ for name in self.encoder_.sources_]
        names = [name for name in self.encoder_.columns_ if name not in self.modes_]
        filled = _with_values(X, names, values[:, numbers])
        for name, mode in self.modes_.items():
            levels = self.encoder_.levels_[name] or [mode]
            aligned = align_categories(X[name], self.encoder_.levels_[name])
            known = aligned.astype(object).where(aligned.isin(levels), mode)
            filled[name] = pd.Categorical(known, levels)
        return filled

    def rescaling(self) -> dict[str, tuple[float, float]]:
        """It leaves every value that is there as it is."""
        return {}


class Scaler(TransformerMixin, BaseEstimator):
    """Scale the numeric columns: ``standard`` to mean 0 and SD 1, ``range`` to [-1, 1]."""

    def __init__(self, kind: str = "standard") -> None:
        self.kind = kind

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.columns_ = list(X.columns.drop(categorical(X)))
        self.scaler_ = StandardScaler() if self.kind == "standard" else MinMaxScaler((-1, 1))
        if self.columns_:
            self.scaler_.fit(X[self.columns_].to_numpy(float))
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        if not self.columns_:
            return X
        scaled = self.scaler_.transform(X[self.columns_].to_numpy(float))
        return _with_values(X, self.columns_, scaled)

    def rescaling(self) -> dict[str, tuple[float, float]]:
        """For each column that it changes, the factor and then the shift."""
        if not self.columns_:
            return {}
        at_zero, at_one = self.scaler_.transform(np.outer([0, 1], np.ones(len(self.columns_))))
        return dict(zip(self.columns_, zip(at_one - at_zero, at_zero, strict=True), strict=True))
