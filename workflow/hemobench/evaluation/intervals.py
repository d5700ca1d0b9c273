"""95% intervals for how the model fitted on the whole cohort does on new patients."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from hemobench.evaluation.metrics import Metric

CONFIDENCE = 0.95
Z = ndtri(0.975)
USUAL_PARAMETERS = 20
"""How much a classifier is taken to learn from its training rows, in coefficients' worth."""
WILSONS_WEIGHT = 2
"""Wilson's variance counts for this many patients beside the one that was observed."""


class Variance(NamedTuple):
    value: float
    freedom: float
    """How many patients it chiefly rests on, by Satterthwaite's approximation."""

    @classmethod
    def of_patients(cls, influence: np.ndarray) -> Variance:
        squares = influence**2
        if not (total := squares.sum()) > 1e-14:
            return cls(0, 0)
        return cls(total, total**2 / (squares**2).sum())

    def times(self, factor: float) -> Variance:
        return Variance(self.value * factor, self.freedom)


class Count(NamedTuple):
    """What a metric rests on. A row that was tested in several repeats counts once."""

    rows: float
    patients: float


def corrected_error(variance: np.ndarray, splits: np.ndarray, overlap: float) -> np.ndarray:
    """Nadeau and Bengio's standard error of a mean over overlapping splits.

    ``variance`` is that between splits, and ``overlap`` is test rows over training rows.
    """
    return np.sqrt((1 / splits + overlap) * variance)


def half_width(error: np.ndarray, splits: np.ndarray) -> np.ndarray:
    return stdtrit(splits - 1, (1 + CONFIDENCE) / 2) * error


def refitting_factor(auc: float, positives: float, negatives: float) -> float:
    """What cross-validation multiplies a variance by, since each patient trains others' models.

    The part of a score that is fitted noise counts twice, and the part that is signal once. For a
    linear score with p parameters and a signal of L, the held-out z² is L² / (L + p), and the
    noise's share is p / (L + p). With few patients to a parameter, that noise also moves the final
    model's own performance.

    >>> round(refitting_factor(0.5, 60, 240), 2), round(refitting_factor(0.8, 1000, 4000), 2)
    (2.07, 1.02)
    """
    patients, above_chance = positives + negatives, auc - 0.5 if auc > 0.5 else 0
    z_squared = above_chance**2 * 12 * positives * negatives / (patients + 1)
    signal = (z_squared + np.sqrt(z_squared**2 + 4 * z_squared * USUAL_PARAMETERS)) / 2
    noise = USUAL_PARAMETERS / (signal + USUAL_PARAMETERS)
    return float(1 + noise * (1 + USUAL_PARAMETERS / patients))


def wilson(share: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Wilson's score interval, as [low, high].

    >>> wilson(np.array(81 / 263), np.array(263)).round(4)
    array([0.2553, 0.3662])
    """
    spread = Z * np.sqrt(count * share * (1 - share) + Z * Z / 4)
    centre = count * share + Z * Z / 2
    return (np.array([centre - spread, centre + spread]) / (count + Z * Z)).clip(0, 1)


def interval(metric: Metric, mean: float, variance: Variance, count: Count) -> tuple[float, float]:
    """A bounded metric is stretched to a share, and gets Wilson's interval."""
    if metric.counts_patients or not metric.is_bounded:
        # With no one acted on, net benefit would have no variance at all.
        error = np.sqrt(variance.value + (1 / count.patients**2 if metric.counts_patients else 0))
        half = half_width(error, np.array(variance.freedom + WILSONS_WEIGHT + 1))
        return max(float(mean - half), metric.low), min(float(mean + half), metric.high)
    width = metric.high - metric.low
    share = float(np.clip((mean - metric.low) / width, 0, 1))
    size = _effective_size(share, variance.value / width**2, variance.freedom, count.patients)
    size = min(size, count.rows) if metric.is_proportion else size
    low, high = metric.low + width * wilson(np.array(share), np.array(size))
    return low, high


def _effective_size(share: float, variance: float, freedom: float, patients: float) -> float:
    """How many tosses of a coin would have this variance.

    A variance that rests on a few patients is often too small, so it is drawn towards Wilson's.
    """
    if share * (1 - share) < 1e-12:
        return patients
    observed, wilsons = variance / (share * (1 - share)), 1 / patients
    return (freedom + WILSONS_WEIGHT) / (freedom * observed + WILSONS_WEIGHT * wilsons)
