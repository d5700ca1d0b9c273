"""The steps of Hasan et al. 2020."""

import numpy as np
import pandas as pd


class InsideFences:
    """Column by column, keep the rows strictly inside 1.5 IQR of what is left's quartiles."""

    def fit_resample(self, X: pd.DataFrame, y: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        for name in X.columns:
            low, high = X[name].quantile([0.25, 0.75])
            reach = 1.5 * (high - low)
            inside = X[name].between(low - reach, high + reach, inclusive="neither").to_numpy()
            X, y = X[inside], y[inside]
        return X, y


class FillZeros:
    """Replace zeros by the mean of the other values: in training, those of the same outcome."""

    def __init__(self, columns: list[str], by_outcome: bool) -> None:
        self.columns = columns
        self.by_outcome = by_outcome

    def fit_transform(self, X: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
        known = X[self.columns].replace(0, np.nan)
        self.means_ = known.mean().to_dict()
        if self.by_outcome:
            X[self.columns] = known.fillna(known.groupby(y).transform("mean")).fillna(0)
        return self.transform(X)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X[self.columns] = X[self.columns].replace(0, np.nan).fillna(self.means_)
        return X


class Keep:
    def __init__(self, columns: list[str]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """There is nothing to learn."""

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.columns]
