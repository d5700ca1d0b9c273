"""Ridge Cox regression, with Efron's method for tied event times."""

import numpy as np
lazy from scipy.optimize import minimize

MAX_LOG_HAZARD_RATIO = 50


class RiskSets:
    """The rows at risk at each distinct event time. A row censored at that time is among them."""

    def __init__(self, time: np.ndarray, event: np.ndarray) -> None:
        self.event = event
        self.event_times, self.event_counts = np.unique(time[event], return_counts=True)
        self.set_count = np.searchsorted(self.event_times, time, "right")
        """For each row, the number of risk sets that it belongs to."""
        self._set_of_event = np.repeat(np.arange(len(self.event_times)), self.event_counts)
        first_tie = (self.event_counts.cumsum() - self.event_counts)[self._set_of_event]
        tie_rank = np.arange(event.sum()) - first_tie
        self._tie_fraction = tie_rank / self.event_counts[self._set_of_event]

    def sum_at_risk(self, values: np.ndarray) -> np.ndarray:
        """Sum ``values`` over the rows at risk at each event time."""
        totals = np.bincount(self.set_count, values, len(self.event_times) + 1)
        return totals[:0:-1].cumsum()[::-1]

    def sum_over_events(self, values: np.ndarray) -> np.ndarray:
        """Sum ``values`` over the rows that have the event at each event time."""
        indexes = self.set_count[self.event] - 1
        return np.bincount(indexes, values[self.event], len(self.event_times))

    def compute_baseline_hazard(self, hazard_ratios: np.ndarray) -> np.ndarray:
        """Return Efron's increment of the cumulative baseline hazard at each event time."""
        return np.bincount(self._set_of_event, 1 / self._compute_denominators(hazard_ratios))

    def compute_likelihood(self, log_hazard_ratios: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the log partial likelihood, and each row's expected number of events."""
        hazard_ratios = to_hazard_ratios(log_hazard_ratios)
        denominators = self._compute_denominators(hazard_ratios)
        hazard = np.append(0, np.bincount(self._set_of_event, 1 / denominators))
        tied = np.append(0, np.bincount(self._set_of_event, self._tie_fraction / denominators))
        exposure = hazard.cumsum()[self.set_count] - self.event * tied[self.set_count]
        log_likelihood = np.log(hazard_ratios[self.event]).sum() - np.log(denominators).sum()
        return log_likelihood, hazard_ratios * exposure

    def _compute_denominators(self, hazard_ratios: np.ndarray) -> np.ndarray:
        """Return, for each event, the risk set's total less a fraction of the tied events'."""
        at_risk = self.sum_at_risk(hazard_ratios)[self._set_of_event]
        tied = self.sum_over_events(hazard_ratios)[self._set_of_event]
        return at_risk - self._tie_fraction * tied


def to_hazard_ratios(log_hazard_ratios: np.ndarray) -> np.ndarray:
    return np.exp(log_hazard_ratios.clip(-MAX_LOG_HAZARD_RATIO, MAX_LOG_HAZARD_RATIO))


def fit_cox_coefficients(X: np.ndarray, risk_sets: RiskSets, penalty: float) -> np.ndarray:
    """Maximise the log partial likelihood less ``penalty / 2`` times the squared coefficients.

    The columns of ``X`` should be centred.
    """
    # L-BFGS converges fastest where the curvature is about 1 in each direction.
    scale = 1 / np.sqrt(risk_sets.event.sum() * X.var(axis=0) + penalty)

    def compute_loss(scaled_coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = scaled_coefficients * scale
        log_likelihood, expected_events = risk_sets.compute_likelihood(X @ coefficients)
        gradient = penalty * coefficients - (risk_sets.event - expected_events) @ X
        return penalty * coefficients @ coefficients / 2 - log_likelihood, scale * gradient

    start, options = np.zeros(X.shape[1]), {"gtol": 1e-3, "ftol": 1e-12}
    return minimize(compute_loss, start, jac=True, method="L-BFGS-B", options=options).x * scale
