"""The severity paper's model: rank features by a forest, then tune an SVM on the best few."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone

from hemobench.models.base import BinaryClassifier, draw_seed
from hemobench.models.forest import Forest
from hemobench.models.preprocessing import Encoder
from hemobench.models.tuned_svc import TunedSVC
from hemobench.registry import KERNEL_ROWS
from hemobench.tuning.folds import subsample


class ForestRanking(BaseEstimator):
    """Rank features by a forest's impurity importance, and choose how many of them to keep.

    An SVM is tuned on each of the top 1 to ``max_features``. The best fitness wins, and the
    smaller subset wins a tie.

    Attributes
    ----------
    importances_, order_ : each column's importance, and the columns from best to worst
    size_ : how many to keep
    best_params_ : C and gamma of the winning subset
    """

    def __init__(
        self,
        svc: TunedSVC | None = None,
        *,
        trees: int = 500,
        max_features: int = 8,
        random_state: Any = None,
    ) -> None:
        self.svc = svc
        self.trees = trees
        self.max_features = max_features
        self.random_state = random_state

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X, rng = np.asarray(X), np.random.default_rng(self.random_state)
        rows = subsample(y, KERNEL_ROWS, rng)
        forest = Forest(self.trees, random_state=draw_seed(rng))
        self.importances_ = forest.fit(X[rows], y[rows]).feature_importances_
        self.order_ = np.argsort(-self.importances_, kind="stable")

        svc = clone(self.svc or TunedSVC("sma")).set_params(random_state=draw_seed(rng))
        sizes = range(1, min(self.max_features, X.shape[1]) + 1)
        fits = [clone(svc).fit(X[:, self.order_[:size]], y, groups) for size in sizes]
        best = int(np.argmax([fit.best_score_ or 0 for fit in fits]))
        self.size_, self.best_params_ = sizes[best], fits[best].best_params_
        return self


class Selector(TransformerMixin, BaseEstimator):
    """Keep the columns that a :class:`ForestRanking` selects.

    A category stays whole if any of its values is selected. Without ``drop`` every column stays,
    for a classifier that reads the ranking itself.
    """

    def __init__(self, ranking: ForestRanking, *, drop: bool = True) -> None:
        self.ranking = ranking
        self.drop = drop

    def fit(self, X: pd.DataFrame, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.encoder_ = Encoder(gaps=False).fit(X)
        self.ranking_ = clone(self.ranking).fit(self.encoder_.transform(X), y, groups)
        best = {self.encoder_.sources_[at] for at in self.ranking_.order_[: self.ranking_.size_]}
        self.columns_ = [name for name in X if name in best or not self.drop]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.columns_]

    def rescaling(self) -> dict[str, tuple[float, float]]:
        """It changes no value."""
        return {}


class RankedSVC(BinaryClassifier):
    """RF-SMA-SVM and its rivals (Wu et al. 2021, doi:10.1109/ACCESS.2021.3067311).

    It neither imputes nor scales. The paper scales every feature to [-1, 1].

    Parameters
    ----------
    optimizer : the optimiser that tunes the final SVM. See :class:`TunedSVC`.
    tuning : dict of further arguments to :class:`TunedSVC`
    trees, max_features : the forest's size, and the largest subset tried
    columns : positions of the columns to use, where they are chosen already. Nothing is ranked.

    Attributes
    ----------
    ranking_ : the fitted :class:`ForestRanking`, unless ``columns`` is given
    columns_ : positions of the columns in use
    svc_ : the fitted :class:`TunedSVC`, whose ``best_params_`` and ``best_score_`` are copied here

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (60, 5))
    >>> RankedSVC(trees=50, random_state=0).fit(X, X[:, 3] > 0).columns_.tolist()
    [3]
    """

    holds_training_rows = "yes"  # Support vectors are rows.

    def __init__(
        self,
        optimizer: str = "sma",
        *,
        tuning: dict[str, Any] | None = None,
        trees: int = 500,
        max_features: int = 8,
        columns: Sequence[int] | None = None,
        random_state: Any = None,
    ) -> None:
        self.optimizer = optimizer
        self.tuning = tuning
        self.trees = trees
        self.max_features = max_features
        self.columns = columns
        self.random_state = random_state

    def _fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
    ) -> None:
        tuning = self.tuning or {}
        if self.columns is None:
            self.ranking_ = ForestRanking(
                TunedSVC("sma", **tuning),
                trees=self.trees,
                max_features=self.max_features,
                random_state=draw_seed(rng),
            ).fit(X, y, groups)
            self.columns_ = self.ranking_.order_[: self.ranking_.size_]
        else:
            self.columns_ = np.array(self.columns)
        self.svc_ = TunedSVC(self.optimizer, **tuning, random_state=draw_seed(rng))
        self.svc_.fit(X[:, self.columns_], y, groups)
        self.best_params_, self.best_score_ = self.svc_.best_params_, self.svc_.best_score_
        self.threshold_ = 0.0

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.svc_.decision_function(X[:, self.columns_])

    def decision_function(self, X: Any) -> np.ndarray:
        """The signed distance from the SVM's boundary. It is not a probability."""
        return self.score_samples(X)
