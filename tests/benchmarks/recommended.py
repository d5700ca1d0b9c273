"""The recommended model against the best baseline, on the ten tables that it was designed on."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import datasets

from tests.support import InMemory, cohort_of, study_of


def design_tables():
    rng = np.random.default_rng(0)

    def chance(log_odds):
        return rng.random(len(log_odds)) < expit(log_odds)

    X, y = datasets.load_breast_cancer(return_X_y=True)
    yield "breast cancer", X, y
    yield "breast cancer, errors only", X[:, 10:20], y
    X, y = datasets.load_diabetes(return_X_y=True)
    yield "diabetes, worst 30%", X, y > np.quantile(y, 0.7)
    X, y = datasets.load_wine(return_X_y=True)
    yield "wine, six features", X[:, [1, 2, 3, 4, 7, 8]], y == 1
    X, y = datasets.load_digits(return_X_y=True)
    yield "odd digits", X[:700, 10:30], y[:700] % 2
    clusters = {"n_informative": 6, "n_redundant": 4, "weights": [0.8], "flip_y": 0.1}
    X, y = datasets.make_classification(600, 20, random_state=1, **clusters)
    yield (
        "skewed clusters with gaps",
        np.where(rng.random(X.shape) < 0.1, np.nan, np.exp(0.4 * X)),
        y,
    )
    X = rng.normal(size=(500, 15))
    yield "linear", X, chance(0.5 * X[:, :8].sum(axis=1) - 1)
    X = rng.normal(size=(150, 25))
    yield "small and sparse", X, chance(0.9 * X[:, :3].sum(axis=1) - 0.5)
    X = rng.normal(size=(900, 14))
    a, b, c, d, e = X[:, :5].T
    yield "non-linear", np.exp(0.5 * X), chance(0.7 * a**2 + 1.5 * (b > 0.7) + c * d - e - 2.5)
    X = rng.normal(size=(300, 12)) + 0.5 * rng.normal(size=(300, 1))
    X[:, :7] = X[:, :7] > 0.3
    yield "mostly yes or no", X, chance(0.9 * X[:, :5].sum(axis=1) + X[:, 8] - 0.5 * X[:, 9] - 2)


def main():
    families = {"recommended": {}, "baselines": {"tune_threshold": False}}
    lines = {}
    for name, X, y in design_tables():
        frame = (
            pd.DataFrame(X).add_prefix("x").assign(Diagnosis=np.where(y, "positive", "negative"))
        )
        means = InMemory(
            study_of(families=families, steps={}, repeats=2),
            cohort_of(frame, different_patients=True),
        ).summary()["mean"]
        auc = means["leak_free", "auc"]
        lines[name] = {
            "AUC": auc["recommended"],
            "over the best baseline": auc["recommended"] - auc.drop("recommended").max(),
            "calibration slope": means["leak_free", "calibration_slope", "recommended"],
        }
    print(pd.DataFrame(lines).T.round(3))
