"""A frozen model, with its scores turned into risks for other patients."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from hemobench.models.base import BinaryClassifier
from hemobench.models.calibration import fit_blend
from hemobench.stats.censoring import Weights

EDGE = 1e-7
FAINT_PRIOR = 0.01
"""It keeps the slope finite where the outcomes separate, and otherwise leaves it alone."""


class GivenRisk(BinaryClassifier):
    """Another model's risks, in the one column. ``whole`` is 100 for percentages."""

    gives_risk = True
    holds_training_rows = "no"

    def __init__(self, whole: float, threshold: float) -> None:
        self.whole = whole
        self.threshold = threshold
        self.threshold_ = threshold

    def score_samples(self, X: Any) -> np.ndarray:
        return np.asarray(X, float)[:, 0].clip(0, self.whole) / self.whole


class Recalibrated(BinaryClassifier):
    """Logistic regression on a classifier's log odds, or on its score if that is no risk.

    The slope is positive, so patients keep their order.
    """

    gives_risk = True

    def __init__(self, classifier: BinaryClassifier) -> None:
        self.classifier = classifier

    def fit_scores(
        self,
        scores: np.ndarray,
        y: np.ndarray,
        threshold: float,
        is_a_risk_to_act_on: bool,
        weights: Weights = None,
    ) -> Self:
        """Any other ``threshold`` moves with the scores, so that the same patients are called."""
        (slope,), self.intercept_ = fit_blend(
            self._unbounded(scores)[:, None], y, FAINT_PRIOR, weights=weights
        )
        self.slope_ = float(slope)
        self.threshold_ = (
            threshold if is_a_risk_to_act_on else float(self.risks(np.array(threshold)))
        )
        return self

    def risks(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.intercept_ + self.slope_ * self._unbounded(scores))

    def score_samples(self, X: Any) -> np.ndarray:
        return self.risks(self.classifier.score_samples(X))

    def _unbounded(self, scores: np.ndarray) -> np.ndarray:
        return logit(scores.clip(EDGE, 1 - EDGE)) if self.classifier.gives_risk else scores
