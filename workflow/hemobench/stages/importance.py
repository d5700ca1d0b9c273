"""Permutation importance on held-out rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hemobench.stages.fitting import FittedFamily
from hemobench.stages.parts import Part, Rows
from hemobench.stats.ranking import auc_of
from hemobench.tuning.folds import subsample

FEWEST_ROWS, MOST_ROWS = 40, 500
"""Of each split's test rows."""
ENOUGH_ROWS, PREDICTIONS = 1000, 100_000
"""After this many rows or predictions, no further repeat is begun."""
USUAL_FOLDS = 5
COLUMNS = ["feature", "auc_drop", "question"]
CELLS_AT_ONCE = 5_000_000


def permutation_importance(
    fits: Iterable[tuple[Part, FittedFamily]], method: str, features: list[str], seed: int
) -> pd.DataFrame:
    """For each split and feature, the AUC lost when the feature is shuffled among the test rows."""
    losses, scored, predictions = [], 0, 0
    for part, fitted in fits:
        if (scored > ENOUGH_ROWS or predictions > PREDICTIONS) and part.fold == part.question == 0:
            break
        rng = np.random.default_rng(part.seed(seed, "importance"))
        rows = _affordable(part.test, rng)
        if not rows.has_both_outcomes:
            continue
        lost = _auc_lost(rows, fitted, method, rng)
        if part.question == 0:
            scored += len(rows)
            predictions += len(rows) * (len(lost) + 1)
        if lost.index.isin(features).all():
            lost = lost.reindex(features, fill_value=0.0)  # A feature that a step dropped is idle.
        columns = (lost.index, lost.to_numpy(), part.question)
        losses.append(pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))))
    return pd.concat(losses) if losses else pd.DataFrame(columns=COLUMNS, dtype=float)


def _affordable(rows: Rows, rng: np.random.Generator) -> Rows:
    """So few rows that one repeat stays within ``PREDICTIONS``."""
    most = PREDICTIONS // (USUAL_FOLDS * rows.X.shape[1])
    return rows[subsample(rows.y, int(np.clip(most, FEWEST_ROWS, MOST_ROWS)), rng)]


def _auc_lost(rows: Rows, fitted: FittedFamily, method: str, rng: np.random.Generator) -> pd.Series:
    """By feature. A category's columns are shuffled together."""
    sources = np.array(fitted.encoder.sources_)
    nothing = np.zeros(sources.size, bool)
    shuffled_columns = np.array([nothing, *(sources == name for name in rows.X)])
    X = fitted.encoder.transform(rows.X)
    scores = _scores(fitted.models[method], X, shuffled_columns, rng)
    intact, *damaged = (auc_of(each, rows.y, rows.weights) for each in scores)
    return intact - pd.Series(damaged, rows.X.columns)


def _scores(
    model: Any, X: np.ndarray, shuffled_columns: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A row of scores for each set of columns to shuffle, from as few calls as memory allows."""
    calls = min(len(shuffled_columns), 1 + len(shuffled_columns) * X.size // CELLS_AT_ONCE)
    scores = []
    for batch in np.array_split(shuffled_columns, calls):
        copies = [np.where(columns, rng.permutation(X), X) for columns in batch]
        scores.append(model.score_samples(np.vstack(copies)))
    return np.concatenate(scores).reshape(len(shuffled_columns), len(X))
