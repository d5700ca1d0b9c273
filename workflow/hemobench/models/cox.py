"""Cause-specific Cox models, combined into the cumulative incidence of an event at the horizon."""

from typing import Any

import numpy as np
from scipy.special import exprel

from hemobench.models.base import BinaryClassifier
from hemobench.models.calibration import risk_threshold
from hemobench.stats.censoring import FollowUp
from hemobench.stats.partial_likelihood import RiskSets, fit_cox_coefficients, to_hazard_ratios

INTERVAL_COUNT = 20
"""With competing events, the two baseline hazards are proportional within this many intervals."""


class CoxRisk(BinaryClassifier):
    """Ridge Cox regression with Efron's ties and baseline hazard.

    It is fitted on the whole follow-up, past the horizon too, and needs no censoring weights.

    Attributes
    ----------
    coef_, competing_coef_ : the log hazard ratios of the event, and of any competing event
    hazard_ : the event's cumulative baseline hazard at the horizon
    interval_hazards_ : with competing events, each cause's baseline hazard in each interval
    """

    gives_risk = True
    holds_training_rows = "no"
    random_state = 0
    competing_coef_: np.ndarray | None = None

    def __init__(self, penalty: float = 1.0, *, sensitivity: float | None = None) -> None:
        self.penalty = penalty
        self.sensitivity = sensitivity

    def _fit_follow_up(
        self, X: np.ndarray, follow_up: FollowUp, groups: np.ndarray, rng: Any
    ) -> None:
        self.centre_ = X.mean(axis=0)
        self.coef_, hazard = self._fit_cause(X, follow_up, follow_up.event)
        self.hazard_, self.competing_coef_ = float(hazard[-1]), None
        if follow_up.competes_by_horizon.any():
            self.competing_coef_, competing = self._fit_cause(X, follow_up, follow_up.is_competing)
            self.interval_hazards_ = _split_into_intervals(hazard, competing)
        self.threshold_ = risk_threshold(
            self._score(X), follow_up.y, self.sensitivity, follow_up.weights
        )

    def _fit_cause(
        self, X: np.ndarray, follow_up: FollowUp, has_cause: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients, and the cumulative baseline hazard up to the horizon.

        The hazard starts at 0, and has a further value for each distinct time of any row.
        """
        risk_sets = RiskSets(follow_up.time, has_cause)
        coefficients = fit_cox_coefficients(X - self.centre_, risk_sets, self.penalty)
        increments = risk_sets.compute_baseline_hazard(self._get_hazard_ratios(X, coefficients))
        times = np.append(-np.inf, np.unique(follow_up.time.clip(max=follow_up.horizon)))
        cumulative = np.append(0, increments.cumsum())
        return coefficients, cumulative[np.searchsorted(risk_sets.event_times, times, "right")]

    def _get_hazard_ratios(self, X: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return to_hazard_ratios((X - self.centre_) @ coefficients)

    def _score(self, X: np.ndarray) -> np.ndarray:
        ratios = self._get_hazard_ratios(X, self.coef_)
        if self.competing_coef_ is None:
            return -np.expm1(-self.hazard_ * ratios)
        competing_ratios = self._get_hazard_ratios(X, self.competing_coef_)
        incidence, event_free = np.zeros(len(X)), np.ones(len(X))
        for baseline, competing_baseline in self.interval_hazards_:
            total = baseline * ratios + competing_baseline * competing_ratios
            incidence += event_free * baseline * ratios * exprel(-total)
            event_free *= np.exp(-total)
        return incidence.clip(max=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._both_classes(X)


def _split_into_intervals(hazard: np.ndarray, competing_hazard: np.ndarray) -> np.ndarray:
    """Return two cumulative hazards' increments over intervals of equal relative hazard.

    A saved model thereby holds no patient's time, and no single risk set's total.
    """
    progress = (hazard / hazard[-1] + competing_hazard / competing_hazard[-1]) / 2
    edges = np.linspace(0, 1, INTERVAL_COUNT + 1)
    at_edges = [np.interp(edges, progress, cause) for cause in (hazard, competing_hazard)]
    return np.diff(at_edges).T
