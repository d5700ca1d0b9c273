"""Stratified splits that keep a patient's rows together. Every split, outer or inner, is here."""

import numpy as np

Seed = int | np.random.Generator | None


def _queue(y: np.ndarray, groups: np.ndarray | None, seed: Seed) -> np.ndarray:
    """Give each row its patient's place in a queue, ordered by outcome, size, then chance."""
    patient = np.arange(len(y)) if groups is None else _in_order_seen(groups)
    size = np.bincount(patient)
    # A patient with several outcomes stands between them. An outcome may have any number of values.
    lowest, highest = np.full(size.size, np.inf), np.zeros(size.size)
    np.minimum.at(lowest, patient, np.asarray(y, float))
    np.maximum.at(highest, patient, np.asarray(y, float))
    stratum = lowest + highest
    order = np.lexsort((np.random.default_rng(seed).random(size.size), size, stratum))
    return np.argsort(order)[patient]


def _in_order_seen(groups: np.ndarray) -> np.ndarray:
    """Number the groups by their first row, so that what they are called changes no split."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def minority_patients(y: np.ndarray, groups: np.ndarray | None = None) -> int:
    """The number of patients who have a row of the rarer class."""
    patient = np.arange(len(y)) if groups is None else np.asarray(groups)
    return min(np.unique(patient[y == label]).size for label in (0, 1))


def assign_folds(y: np.ndarray, groups: np.ndarray | None, n_folds: int, seed: Seed) -> np.ndarray:
    """Deal the patients into ``n_folds`` folds, and return each row's fold."""
    return _queue(y, groups, seed) % n_folds


def inner_folds(
    y: np.ndarray, groups: np.ndarray | None, n_folds: int, seed: Seed
) -> np.ndarray | None:
    """Up to ``n_folds`` folds that each leave both classes to train on, or None if none can."""
    n_folds = min(n_folds, minority_patients(y, groups))
    return assign_folds(y, groups, n_folds, seed) if n_folds >= 2 else None


def hold_out(y: np.ndarray, groups: np.ndarray | None, share: float, seed: Seed) -> np.ndarray:
    """Mark a stratified ``share`` of the patients, taken at even steps along the queue."""
    place = _queue(y, groups, seed)
    return np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)


def subsample(y: np.ndarray, limit: int, seed: Seed) -> np.ndarray:
    """The indices of every row, or of a stratified ``limit`` of them if there are more.

    A rare class keeps at least 50 rows, or all that it has.
    """
    if len(y) <= limit:
        return np.arange(len(y))
    rng = np.random.default_rng(seed)
    rare, common = sorted((np.flatnonzero(y == label) for label in (0, 1)), key=len)
    n_rare = max(round(limit * rare.size / len(y)), min(rare.size, 50, limit // 2))
    kept = (rng.permutation(rare)[:n_rare], rng.permutation(common)[: limit - n_rare])
    return np.sort(np.concatenate(kept))
