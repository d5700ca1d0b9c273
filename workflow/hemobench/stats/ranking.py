"""How well scores order patients."""

import numpy as np

from hemobench.stats.censoring import FollowUp, Weights, or_ones


def ranked_counts(y: np.ndarray, score: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """The weight of positives and of negatives at each distinct score, from the highest down.

    Here and below, each row of ``weights`` is one weighting of all the patients.
    """
    order = np.argsort(-score)
    starts = np.flatnonzero(np.diff(score[order], prepend=np.inf))
    return [np.add.reduceat((weights * side)[:, order], starts, axis=1) for side in (y, 1 - y)]


def weighted_aucs(y: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    positives, negatives = ranked_counts(y, score, weights)
    above = positives.cumsum(axis=1) - positives / 2
    return (negatives * above).sum(axis=1) / (positives.sum(axis=1) * negatives.sum(axis=1))


def auc_of(score: np.ndarray, y: np.ndarray, weights: Weights = None) -> float:
    """The chance that a positive row scores above a negative one. A tie counts as half."""
    one_weighting = or_ones(weights, len(y))[None]
    return float(weighted_aucs(np.asarray(y), np.asarray(score, float), one_weighting)[0])


def harrells_pairs(
    follow_up: FollowUp, score: np.ndarray, weights: np.ndarray, as_survivor: bool = False
) -> np.ndarray:
    """For each row, its concordant pairs and all its pairs, in which it had the earlier event.

    ``as_survivor`` gives those in which the other row had it. A row with a competing event never
    has the event, so it counts as later than every event (Wolbers et al. 2009).
    """
    events = follow_up.y
    # Whoever is censored at the time of an event has outlived it.
    time = np.where(follow_up.is_competing, np.inf, follow_up.time)
    order = 2 * np.unique(time, return_inverse=True)[1] + 1 - events
    if as_survivor:
        return weights * _later_and_lower(order.max() - order, -score, weights * events)
    return weights * events * _later_and_lower(order, score, weights)


def _later_and_lower(order: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, the weight of the later rows that score lower, and that of all later rows.

    Two ranks that differ do so first at one binary digit, so each digit takes one sort.
    """
    rank = np.unique(score, return_inverse=True)[1]
    lower = _later_in_group(order, rank, weights) / 2
    for digit in range(int(rank.max()).bit_length()):
        is_high = rank >> digit & 1
        lower += is_high * _later_in_group(order, rank >> digit + 1, weights * (1 - is_high))
    return np.array([lower, _later_in_group(order, np.zeros_like(rank), weights)])


def _later_in_group(order: np.ndarray, group: np.ndarray, weights: np.ndarray) -> np.ndarray:
    span = order.max() + 1
    keys = group * span + order
    rising = np.argsort(keys)
    totals = np.pad(weights[:, rising].cumsum(axis=1), ((0, 0), (1, 0)))
    first = np.searchsorted(keys[rising], keys, "right")
    end = np.searchsorted(keys[rising], (group + 1) * span)
    return totals[:, end] - totals[:, first]
