"""Making the risks of an outcome's several questions agree. Each has a column."""

import numpy as np

from hemobench.config.outcome import Kind


def coherent(risks: np.ndarray, kind: Kind) -> np.ndarray:
    """Classes' risks sum to 1, grades' fall, and horizons' rise.

    Sorting brings risks no further from the true ones (Chernozhukov et al. 2010).

    >>> coherent(np.array([[0.4, 0.5, 0.1]]), Kind.GRADES)
    array([[0.5, 0.4, 0.1]])
    """
    if kind == Kind.CLASSES:
        never_all_zero = risks + 1e-12
        return never_all_zero / never_all_zero.sum(axis=1, keepdims=True)
    rising = np.sort(risks, axis=1)
    return rising[:, ::-1] if kind == Kind.GRADES else rising


def probabilities(risks: np.ndarray, kind: Kind) -> np.ndarray:
    """Of each grade or class, from coherent risks.

    >>> probabilities(np.array([[0.5, 0.4, 0.1]]), Kind.GRADES)
    array([[0.5, 0.1, 0.3, 0.1]])
    """
    if kind == Kind.CLASSES:
        return risks
    at_least = np.column_stack([np.ones(len(risks)), risks, np.zeros(len(risks))])
    return at_least[:, :-1] - at_least[:, 1:]


def chosen(scores: np.ndarray, calls: np.ndarray, kind: Kind, are_risks: bool) -> np.ndarray:
    """The place of each row's grade or class: the most probable, if the scores are risks."""
    if are_risks:
        return probabilities(scores, kind).argmax(axis=1)
    return calls.sum(axis=1).astype(int) if kind == Kind.GRADES else scores.argmax(axis=1)
