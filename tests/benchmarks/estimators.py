"""Seconds to fit each estimator from Python, and the rows that it scores in a second."""

import pandas as pd
from sklearn.preprocessing import MinMaxScaler

from hemobench import HMCBCGClassifier, RankedSVC, RecommendedClassifier, TunedSVC
from tests.benchmarks.tables import SHAPES, SIZES, numbers
from tests.benchmarks.timing import seconds


def main():
    TunedSVC().fit(*numbers(50, next(iter(SHAPES))))  # loads the compiled solver
    for shape in SHAPES:
        fits = {}
        for rows in SIZES:
            X, y = numbers(rows, shape)
            X = MinMaxScaler((-1, 1)).fit_transform(X)
            for kind in (TunedSVC, RankedSVC, HMCBCGClassifier, RecommendedClassifier):
                model = kind(random_state=0)
                line = fits.setdefault(kind.__name__, {})
                line[rows] = round(seconds(lambda m=model, X=X, y=y: m.fit(X, y)), 2)
                line["rows scored a second"] = round(
                    min(rows, 10_000) / seconds(lambda m=model, X=X: m.predict(X[:10_000])), -2
                )
        print(shape, pd.DataFrame(fits).T[[*SIZES, "rows scored a second"]], sep="\n", flush=True)
