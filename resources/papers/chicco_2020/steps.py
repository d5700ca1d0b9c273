"""The step of Chicco and Jurman 2020."""

import numpy as np
import pandas as pd

DAYS_IN_A_MONTH = 30


class Months:
    """Turn the days of follow-up, where they are given, into a 0/1 column for each month."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.months_ = sorted(set(X["time"] // DAYS_IN_A_MONTH))[1:] if "time" in X else []

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        for month in self.months_:
            X[f"month {month:.0f}"] = (X["time"] // DAYS_IN_A_MONTH == month).astype(float)
        return X.drop(columns="time", errors="ignore")
