"""Tables for timing, which nothing in the product was tuned to."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

SIZES = (100, 600, 6_000, 60_000)
SHAPES = {"narrow, noisy": (12, 0.7, 0.15), "wide, separable": (100, 3.0, 0.0)}
"""Columns, separation of the classes, and share of labels flipped."""


def numbers(rows, shape, seed=0):
    columns, separation, flipped = SHAPES[shape]
    settings = {"class_sep": separation, "flip_y": flipped, "weights": [0.75]}
    return make_classification(rows, columns, n_informative=8, random_state=seed, **settings)


def export(rows, shape):
    """Skewed assays with gaps, an id and a category, as a hospital would have them."""
    X, y = numbers(rows, shape)
    rng = np.random.default_rng(0)
    assays = pd.DataFrame(np.exp(2 + 0.3 * X / X.std(axis=0))).round(2).add_prefix("assay ")
    frame = assays.mask(rng.random(X.shape) < 0.05).assign(sex=rng.choice(["F", "M"], rows))
    return frame.assign(id=[f"P{row}" for row in range(rows)], outcome=np.where(y, "yes", "no"))
