"""One SMA search on 46 patients, against the same search over cross_val_score(SVC(...))."""

import numpy as np

from hemobench import TunedSVC
from hemobench.tuning.search import minimize
from tests.benchmarks.stock import accuracy_by_cross_val_score
from tests.benchmarks.timing import real_parts, seconds


def main():
    ours = theirs = 0
    parts = real_parts("severity", "leak_free", "10-fold", "rf_svm")[1:6]
    for seed, part in enumerate(parts):
        selector, y = part.steps["select"], part.train.y
        X = selector.encoder_.transform(part.train.X)[:, selector.ranking_.order_[:6]]

        def error(points, X=X, y=y):
            return np.array([1 - accuracy_by_cross_val_score(X, y, point) for point in points])

        ours += seconds(lambda X=X, y=y, s=seed: TunedSVC("sma", random_state=s).fit(X, y), times=3)
        theirs += seconds(lambda error=error, s=seed: minimize(error, "sma", s))
    times = f"stock {theirs / len(parts):.2f} s, TunedSVC {ours / len(parts) * 1e3:.1f} ms"
    print(f"{len(y)} patients: {times}, ratio {theirs / ours:.0f}")
