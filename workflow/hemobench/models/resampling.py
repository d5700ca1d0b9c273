"""SMOTE, then edited nearest neighbours (Batista et al. 2004), by imbalanced-learn."""

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC
from imblearn.under_sampling import EditedNearestNeighbours
from sklearn.base import BaseEstimator

from hemobench.models.preprocessing import Encoder, categorical
from hemobench.registry import KERNEL_ROWS
from hemobench.tuning.folds import subsample

SYNTHETIC = -1


class SmoteEnn(BaseEstimator):
    """Balance the classes with synthetic rows, then drop the rows that their neighbours dispute.

    On ordinary numeric data this is ``SMOTEENN``. It differs where that would fail: neighbours
    are reduced to what there is, categories stay real, and ENN is undone if it leaves a class
    fewer than two rows.

    Attributes
    ----------
    sample_indices_ : each returned row's position in the input, or ``SYNTHETIC``
    facts_ : the size of each class at each stage, and whether either fallback was used
    """

    def __init__(
        self,
        *,
        smote_neighbors: int = 5,
        enn_neighbors: int = 3,
        enn_rule: str = "all",
        random_state: int = 0,
    ) -> None:
        self.smote_neighbors = smote_neighbors
        self.enn_neighbors = enn_neighbors
        self.enn_rule = enn_rule
        self.random_state = random_state

    def fit_resample(self, X: pd.DataFrame, y: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        source = subsample(y, KERNEL_ROWS, self.random_state)
        X, y = X.iloc[source].reset_index(drop=True), y[source]
        self.facts_ = _counts("before SMOTE", y)

        neighbors = min(self.smote_neighbors, int(np.bincount(y).min()) - 1)
        if neighbors and y.mean() != 0.5:
            X, y = _smote(X, neighbors, self.random_state).fit_resample(X, y)
            source = np.append(source, np.full(len(y) - source.size, SYNTHETIC))
        self.facts_ |= _counts("after SMOTE", y)

        kept = self._undisputed(X, y)
        self.facts_ |= _counts("after ENN", y[kept])
        undone = bool(np.bincount(y[kept], minlength=2).min() < 2)
        if undone:
            kept = np.arange(len(y))
        self.facts_["SMOTE neighbours reduced"] = neighbors < self.smote_neighbors
        self.facts_["ENN undone"] = undone
        self.sample_indices_ = source[kept]
        return X.iloc[kept].reset_index(drop=True), y[kept]

    def _undisputed(self, X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        enn = EditedNearestNeighbours(
            sampling_strategy="all",
            n_neighbors=min(self.enn_neighbors, len(y) - 1),
            kind_sel=self.enn_rule,
        )
        enn.fit_resample(Encoder().fit_transform(X), y)
        return enn.sample_indices_


def _smote(X: pd.DataFrame, neighbors: int, seed: int) -> SMOTE:
    categories = categorical(X)
    if len(categories) == X.shape[1]:
        return SMOTEN(k_neighbors=neighbors, random_state=seed)
    if categories:
        return SMOTENC(categories, k_neighbors=neighbors, random_state=seed)
    return SMOTE(k_neighbors=neighbors, random_state=seed)


def _counts(when: str, y: np.ndarray) -> dict[str, float]:
    return {f"negatives {when}": int((y == 0).sum()), f"positives {when}": int(y.sum())}
