"""How much each prediction moves a metric. Summed by patient and squared, that is its variance.

Each function takes predictions under one weighting, and the fold that each was made in.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from hemobench.evaluation.weighted import NUDGE, Weighted, log_odds
from hemobench.stats.ranking import harrells_pairs

Influence = Callable[[Weighted, np.ndarray], np.ndarray]


def on_counts(formula: Callable[[Weighted], np.ndarray], w: Weighted) -> np.ndarray:
    """For any function of the confusion matrix, by its slope in each of the four cells."""
    unmoved, *moved = formula(w.nudged)
    slopes = (np.array(moved) - unmoved) / NUDGE
    return w.weights[0] * slopes[2 * w.y + w.predicted]


def on_auc(w: Weighted, fold: np.ndarray) -> np.ndarray:
    """DeLong's, within each fold, but about the mean of the folds: one may hold a single event."""
    outranked, share = np.zeros((2, len(fold)))
    for rows in (fold == each for each in np.unique(fold)):
        positive, negative = (rows & (w.y == label) & (w.weights[0] > 0) for label in (1, 0))
        if positive.any() and negative.any():
            outranked[positive] = _share_below(w, positive, negative)
            outranked[negative] = 1 - _share_below(w, negative, positive)
            for side in (positive, negative):
                share[side] = w.weights[0, side] / w.weights[0, side].sum()
    folds = share.sum() / 2
    return share * (outranked - share @ outranked / share.sum()) / folds


def _share_below(w: Weighted, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each of some rows, the share of the others that score lower. A tie counts as half."""
    order = np.argsort(w.score[others])
    rising, below = w.score[others][order], np.append(0, w.weights[0, others][order].cumsum())
    lower = below[np.searchsorted(rising, w.score[rows], "left")]
    no_higher = below[np.searchsorted(rising, w.score[rows], "right")]
    return (lower + no_higher) / 2 / below[-1]


def on_brier(w: Weighted, fold: np.ndarray) -> np.ndarray:
    return on_mean((w.score - w.y) ** 2, w)


def on_mean(values: np.ndarray, w: Weighted) -> np.ndarray:
    share = w.weights[0] / w.weights.sum()
    return share * (values - share @ values)


def on_observed_over_expected(w: Weighted, fold: np.ndarray) -> np.ndarray:
    observed, expected = w.weights[0] @ w.y, w.counts[0] @ w.score
    if not w.follow_up:
        return w.weights[0] * (w.y - observed / expected * w.score) / expected
    # The expected risk is that of every row, so only the observed one depends on the weights.
    on_observed = w.follow_up.allowing_for_weights(on_mean(w.y, w)) * len(w.y)
    return (on_observed - observed / expected * (w.score - w.score.mean())) / expected


def on_concordance(w: Weighted, fold: np.ndarray) -> np.ndarray:
    """Within each fold, about the mean of the folds."""
    assert w.follow_up
    folds = (fold == np.unique(fold)[:, None]) * w.counts
    as_event, as_survivor = (
        harrells_pairs(w.follow_up, w.score, folds, as_survivor) for as_survivor in (False, True)
    )
    pairs = as_event[1].sum(axis=1)
    concordant, every = (as_event + as_survivor)[:, pairs > 0] / pairs[pairs > 0, None]
    return (concordant - concordant.sum() / every.sum() * every).mean(axis=0)


def on_slope(w: Weighted, fold: np.ndarray) -> np.ndarray:
    z = log_odds(w.score)
    fitted = expit(w.calibration.level + w.calibration.slope * z)
    information = w.calibration_weights[0] * fitted * (1 - fitted)
    centred = z - information @ z / information.sum()
    return w.calibration_weights[0] * centred * (w.y - fitted) / (information @ centred**2)


def on_intercept(w: Weighted, fold: np.ndarray) -> np.ndarray:
    fitted = expit(w.calibration.intercept + log_odds(w.score))
    weights = w.calibration_weights[0]
    return weights * (w.y - fitted) / (weights @ (fitted * (1 - fitted)))
