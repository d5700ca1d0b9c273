"""A plain classifier with its library's defaults."""

from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.svm import SVC
from sklearn.utils.metaestimators import available_if

from hemobench.models.base import BinaryClassifier, draw_seed
from hemobench.models.calibration import finite_log_odds, fit_blend, level_for, risk_threshold
from hemobench.registry import BASELINES, HOLD_TRAINING_ROWS, KERNEL_ROWS
from hemobench.stats.censoring import Weights, of_rows
from hemobench.tuning.folds import inner_folds, subsample

THRESHOLD_FOLDS = 3
EDGE = 1e-3


class Baseline(BinaryClassifier):
    """One of the classifiers in ``hemobench.registry.BASELINES``.

    With ``tune_threshold``, the library's cut-off gives way to the recommended model's rule,
    applied to out-of-fold scores. The scores themselves stay the library's, except for a time to
    an event: there ``log_odds_shift_`` makes the mean out-of-fold risk the observed risk.
    """

    log_odds_shift_ = 0.0

    def __init__(
        self,
        name: str = "LR",
        *,
        tune_threshold: bool = False,
        sensitivity: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.name = name
        self.tune_threshold = tune_threshold
        self.sensitivity = sensitivity
        self.random_state = random_state

    def _fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
        weights: Weights = None,
    ) -> None:
        self.model_ = self._fit_one(X, y, weights, draw_seed(rng))
        self.threshold_ = 0.5 if self.gives_risk else 0.0
        if self.tune_threshold:
            rows = subsample(y, KERNEL_ROWS, rng)
            self._tune_threshold(X[rows], y[rows], groups[rows], of_rows(weights, rows), rng)

    def _fit_one(self, X: np.ndarray, y: np.ndarray, weights: Weights, seed: int) -> BaseEstimator:
        model = self._unfitted()
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        rows = subsample(y, KERNEL_ROWS if isinstance(model, SVC) else len(y), seed)
        weighted = {} if weights is None else {"sample_weight": weights[rows]}
        return model.fit(X[rows], y[rows], **weighted)

    def _tune_threshold(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        weights: Weights,
        rng: np.random.Generator,
    ) -> None:
        folds = inner_folds(y, groups, THRESHOLD_FOLDS, rng)
        if folds is None:
            return
        scores = np.empty(len(y))
        for train in (folds != fold for fold in np.unique(folds)):
            model = self._fit_one(X[train], y[train], of_rows(weights, train), draw_seed(rng))
            scores[~train] = _scores(model, X[~train])
        probability = self.gives_risk
        if probability and weights is not None:
            observed_risk = float(np.average(y, weights=weights))
            self.log_odds_shift_ = level_for(finite_log_odds(scores, 1e-9), observed_risk, weights)
            scores = self._shift(scores)
        if probability:
            scores = finite_log_odds(scores, EDGE)
        (slope,), intercept = fit_blend(scores[:, None], y, weights=weights)
        risk = risk_threshold(expit(slope * scores + intercept), y, self.sensitivity, weights)
        # A score that carries no signal has a flat calibration, which could put the cut anywhere.
        cut = np.clip((logit(risk) - intercept) / slope, scores.min() - 1e-6, scores.max())
        self.threshold_ = float((expit(cut) - EDGE) / (1 - 2 * EDGE) if probability else cut)

    def _unfitted(self) -> BaseEstimator:
        return resolve_name(BASELINES[self.name])()

    @property
    def gives_risk(self) -> bool:
        return hasattr(self._unfitted(), "predict_proba")

    @property
    def holds_training_rows(self) -> Literal["yes", "no", "unknown"]:
        if self.name not in HOLD_TRAINING_ROWS:
            return "unknown"
        return "yes" if HOLD_TRAINING_ROWS[self.name] else "no"

    def linear_terms(self) -> tuple[float, np.ndarray]:
        """Of a linear model: the intercept, and each column's coefficient."""
        return self.model_.intercept_[0] + self.log_odds_shift_, self.model_.coef_[0]

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self._shift(_scores(self.model_, X))

    def _shift(self, scores: np.ndarray) -> np.ndarray:
        return expit(logit(scores) + self.log_odds_shift_) if self.log_odds_shift_ else scores

    @available_if(lambda self: self.gives_risk)
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._both_classes(X)


def _scores(model: BaseEstimator, X: np.ndarray) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1].astype(float)
    return model.decision_function(X)
