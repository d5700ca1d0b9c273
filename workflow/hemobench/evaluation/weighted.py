"""One set of predictions under many weightings of its rows at once, and what metrics share.

A row of weights can mark a fold, count a bootstrap sample or restore a case mix.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from hemobench.stats.censoring import FollowUp

EDGE = 1e-4
NEWTON_STEPS = 30
NUDGE = 1e-4
PROFILE_STEPS = 3


class Confusion(NamedTuple):
    """The weight of true and false negatives and positives."""

    tn: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tp: np.ndarray

    @property
    def positives(self) -> np.ndarray:
        return self.tp + self.fn

    @property
    def negatives(self) -> np.ndarray:
        return self.tn + self.fp

    @property
    def called_positive(self) -> np.ndarray:
        return self.tp + self.fp

    @property
    def called_negative(self) -> np.ndarray:
        return self.tn + self.fn

    @property
    def total(self) -> np.ndarray:
        return self.tp + self.tn + self.fp + self.fn


class CalibrationLine(NamedTuple):
    """From logistic regression of the outcome on the risk's log odds."""

    level: np.ndarray
    slope: np.ndarray
    intercept: np.ndarray
    """The level with the slope held at 1."""


@dataclass(frozen=True)
class Weighted:
    """``counts`` has a column for each prediction. A result has a value for each of its rows."""

    y: np.ndarray
    predicted: np.ndarray
    score: np.ndarray
    counts: np.ndarray
    prevalence: float = np.nan
    """One that the user has named, at which to give predictive values."""
    follow_up: FollowUp | None = None
    is_risk: bool = True
    """Whether ``score`` is a probability."""
    is_published_risk: bool = False
    """Whether risks of 0 and 1 are exact. A fitted model's are rounded, and so are clipped."""

    @cached_property
    def weights(self) -> np.ndarray:
        """The counts, with any weights for censoring."""
        return self.counts * self.follow_up.weights if self.follow_up else self.counts

    @cached_property
    def confusion(self) -> Confusion:
        in_cell = 2 * self.y + self.predicted == np.arange(4)[:, None]
        return Confusion(*(self.weights @ in_cell.T).T)

    def under(self, counts: np.ndarray) -> Weighted:
        return replace(self, counts=counts)

    @cached_property
    def nudged(self) -> Weighted:
        """The first weighting's confusion matrix: as it is, then with ``NUDGE`` in each cell."""
        y, predicted = np.divmod(np.arange(4), 2)
        cells = np.array(self.confusion)[:, 0] + NUDGE * np.eye(5, 4, -1)
        return Weighted(y, predicted, predicted, cells, self.prevalence)

    @cached_property
    def calibration_weights(self) -> np.ndarray:
        """The weights, with 0 for a published risk whose log odds are infinite."""
        if self.is_published_risk:
            return self.weights * ~has_infinite_log_odds(self.score)
        return self.weights

    @cached_property
    def calibration(self) -> CalibrationLine:
        return _calibration_line(self.y, self.score, self.calibration_weights)


def has_infinite_log_odds(risk: np.ndarray) -> np.ndarray:
    return (risk == 0) | (risk == 1)


def log_odds(risk: np.ndarray) -> np.ndarray:
    return logit(risk.clip(EDGE, 1 - EDGE))


@np.errstate(all="ignore")
def profile_slope_margins(predictions: Weighted, margin: float) -> np.ndarray:
    """Return the signed distances from the calibration slope to its two confidence limits.

    The limits are where the profile deviance rises by as much as its quadratic approximation does
    at the symmetric ``margin``. A few extreme risks make that profile skewed.
    """
    y, z, weights = predictions.y, log_odds(predictions.score), predictions.calibration_weights[0]
    (level,), (slope,), _ = predictions.calibration
    fitted = level + slope * z
    information = weights * expit(fitted) * expit(-fitted)
    centred = z - information @ z / information.sum()
    target = margin**2 * (information @ centred**2)
    margins, shifts, signs = np.array([-margin, margin]), np.zeros((2, 1)), 2 * y - 1
    for _ in range(PROFILE_STEPS):
        tilted = fitted + margins[:, None] * centred
        for _ in range(PROFILE_STEPS):  # Newton's method, on the level
            risks = expit(tilted + shifts)
            steps = (y - risks) @ weights / ((risks * (1 - risks)) @ weights)
            shifts += steps.clip(-2, 2)[:, None]
        rise = 2 * (log_expit(signs * fitted) - log_expit(signs * (tilted + shifts))) @ weights
        margins *= np.sqrt(target / rise)
    return np.where(np.isfinite(margins), margins, [-margin, margin])


@np.errstate(all="ignore")
def _calibration_line(y: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> CalibrationLine:
    """By Newton's method, on the free line (level, slope) and on the shifted diagonal together."""
    z = log_odds(risk)
    powers = np.stack([np.ones_like(z), z, z * z], axis=1)
    level, slope, shift = np.zeros((3, len(weights), 1))
    for _ in range(NEWTON_STEPS):
        p, q = expit(level + slope * z), expit(shift + z)
        g0, g1 = ((weights * (y - p)) @ powers[:, :2]).T
        h0, h1, h2 = ((weights * p * (1 - p)) @ powers).T
        determinant, information = h0 * h2 - h1 * h1, (weights * q * (1 - q)).sum(axis=1)
        determinant[determinant < 1e-12 * h0 * h2] = np.nan  # every row has the same risk
        steps = np.array(
            [
                (h2 * g0 - h1 * g1) / determinant,
                (h0 * g1 - h1 * g0) / determinant,
                ((weights * (y - q)).sum(axis=1) / information).clip(-1, 1),
            ]
        )
        level, slope, shift = np.array([level, slope, shift]) + steps[:, :, None]
        if not (abs(steps) > 1e-8).any():
            break
    _, slope_settled, shift_settled = abs(steps) < 1e-6  # They don't when the classes separate.
    return CalibrationLine(
        level=level[:, 0],
        slope=np.where(slope_settled, slope[:, 0], np.nan),
        intercept=np.where(shift_settled, shift[:, 0], np.nan),
    )
