"""A forest of 100 trees against scikit-learn's, which has the same trees."""

from functools import partial

from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from hemobench.models.forest import ExtraTrees, RandomForest
from tests.benchmarks.tables import SIZES, numbers
from tests.benchmarks.timing import seconds

LEAVES = {"max_features": 4, "min_samples_leaf": 2}
TWINS = {
    "random forest": (RandomForest(), RandomForestClassifier()),
    "extra trees": (ExtraTrees(**LEAVES), ExtraTreesClassifier(**LEAVES)),
}


def main():
    for name, models in TWINS.items():
        for model in models:  # The first fit loads code.
            model.fit(*numbers(100, "narrow, noisy"))
        for rows in SIZES[1:]:
            X, y = numbers(rows, "narrow, noisy")
            ours, theirs = (seconds(partial(model.fit, X, y)) for model in models)
            print(f"{name}, {rows} rows: {ours:.3f} s, {theirs / ours:.1f} times as fast")
