"""The steps of Chicco and Jurman 2021."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer


class ImputeWithOutcome:
    """Chained equations with the outcome among the columns. New patients have none to give."""

    def fit_transform(self, X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        self.without_outcome_ = IterativeImputer().fit(X)
        return IterativeImputer().fit_transform(X.assign(outcome=y))[:, :-1]

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return self.without_outcome_.transform(X)


class TopByAccuracy:
    """Keep the features whose shuffling costs a forest's trees most accuracy, out of bag."""

    def __init__(self, count: int, trees: int, random_state: int) -> None:
        self.count = count
        self.trees = trees
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        values, rng = X.to_numpy(np.float32), np.random.default_rng(self.random_state)
        forest = RandomForestClassifier(self.trees, random_state=self.random_state).fit(values, y)
        shuffled_column = np.eye(X.shape[1], dtype=bool)[:, None]
        accuracy_left = np.zeros(X.shape[1])
        for tree, in_bag in zip(forest.estimators_, forest.estimators_samples_, strict=True):
            out = np.setdiff1d(np.arange(len(y)), in_bag)
            copies = np.where(shuffled_column, rng.permutation(values[out]), values[out])
            calls = tree.predict(np.vstack(copies)).reshape(len(copies), -1)
            accuracy_left += (calls == y[out]).mean(axis=1)
        self.kept_ = list(X.columns[np.argsort(accuracy_left, kind="stable")[: self.count]])

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.kept_]
