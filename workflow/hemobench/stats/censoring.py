"""A time to an event as a binary target, by inverse probability of censoring weights (IPCW).

A row censored before the horizon has an unknown target and weight 0. Each other row is weighted by
one over its probability of remaining uncensored (Graf et al. 1999). A competing event before the
horizon is a known non-event, so the weighted mean of the target is the cumulative incidence.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd

from hemobench.stats.censoring_model import estimate_censoring_log_hazard
from hemobench.stats.partial_likelihood import RiskSets, to_hazard_ratios

MAX_WEIGHT = 50
"""Weights that depend on the predictors are truncated here."""
_ROW_FIELDS = ("time", "event", "is_competing", "censoring_log_hazard")

Weights = np.ndarray | None
"""A weight for each row, or None where all count the same."""


def of_rows(weights: Weights, which: np.ndarray) -> Weights:
    return None if weights is None else weights[which]


def or_ones(weights: Weights, rows: int) -> np.ndarray:
    return np.ones(rows) if weights is None else weights


@dataclass(frozen=True)
class FollowUp:
    """Some rows' times to an event. The baseline hazard of censoring comes from these alone."""

    time: np.ndarray
    event: np.ndarray
    """True if the time ended in the event of interest."""
    horizon: float
    is_competing: np.ndarray
    """True if the time ended in a competing event."""
    censoring_log_hazard: np.ndarray
    """Each row's log hazard ratio for censoring. With all 0, the weights are Kaplan-Meier's."""

    @classmethod
    def from_times(
        cls,
        time: np.ndarray,
        event: np.ndarray,
        horizon: float,
        is_competing: np.ndarray | None = None,
    ) -> FollowUp:
        """Build a follow-up whose censoring is independent of the predictors."""
        if is_competing is None:
            is_competing = np.zeros(len(time), bool)
        return cls(time, event, horizon, is_competing, np.zeros(len(time)))

    def fit_censoring_model(
        self, X: pd.DataFrame, patient_ids: np.ndarray | None = None
    ) -> FollowUp:
        """Return a copy whose weights depend on the predictors ``X`` of these rows."""
        rows = np.arange(len(X)) if patient_ids is None else self.find_baseline_rows(patient_ids)
        log_hazard = estimate_censoring_log_hazard(X, rows, self[rows]._censoring_sets)
        return replace(self, censoring_log_hazard=log_hazard)

    def find_baseline_rows(self, patient_ids: np.ndarray) -> np.ndarray:
        """Return the index of each patient's earliest row, which has their longest follow-up."""
        order = np.argsort(-self.time, kind="stable")
        return np.sort(order[np.unique(patient_ids[order], return_index=True)[1]])

    def compute_expected_censorings(self) -> np.ndarray:
        """Return each row's expected count of censorings, if all rows had the same hazard."""
        return self._censoring_sets.compute_likelihood(np.zeros(len(self.time)))[1]

    def __getitem__(self, rows: np.ndarray) -> FollowUp:
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROW_FIELDS})

    def columns(self) -> dict[str, Any]:
        """As a table of predictions holds it."""
        return {name: getattr(self, name) for name in (*_ROW_FIELDS, "horizon")}

    @classmethod
    def among(cls, rows: pd.DataFrame) -> FollowUp | None:
        if "horizon" not in rows:
            return None
        arrays = {name: rows[name].to_numpy() for name in _ROW_FIELDS}
        return cls(horizon=rows["horizon"].iloc[0], **arrays)

    @property
    def y(self) -> np.ndarray:
        """1 for an event by the horizon. A 0 means none only where it is ``known``."""
        return (self.event & (self.time <= self.horizon)).astype(int)

    @property
    def competes_by_horizon(self) -> np.ndarray:
        return self.is_competing & (self.time <= self.horizon)

    @property
    def known(self) -> np.ndarray:
        return self.event | self.is_competing | (self.time >= self.horizon)

    @property
    def strata(self) -> np.ndarray:
        """0 for no event by the horizon, 1 for one, and 2 for censored before it."""
        return np.where(self.known, self.y, 2)

    @property
    def has_dependent_censoring(self) -> bool:
        return bool(self.censoring_log_hazard.any())

    @cached_property
    def weights(self) -> np.ndarray:
        """One over the probability of being uncensored, or 0 if censored before the horizon.

        With independent censoring, the weighted share of events is the Aalen-Johansen estimate,
        which is Kaplan-Meier's if no event competes.

        >>> FollowUp.from_times(np.array([1, 2, 3, 5]), np.arange(4) % 2 == 0, 4).weights
        array([1. , 0. , 1.5, 1.5])
        """
        log_weights = self._hazard_ratios * self._cumulative_hazard[self._survived_set_count]
        if not self.has_dependent_censoring:
            return self.known * np.exp(log_weights)
        weights = self.known * np.exp(log_weights.clip(max=np.log(MAX_WEIGHT)))
        # If the longest follow-up is censored, no row inherits its weight, as in Kaplan-Meier's.
        return weights / weights.mean() if np.isfinite(self._cumulative_hazard[-1]) else weights

    @property
    def fitting_weights(self) -> np.ndarray:
        """Those of the known rows average 1, so that a penalty meets no more rows than it has."""
        return self.weights * self.known.mean()

    @property
    def uncensored_probability(self) -> np.ndarray:
        """Each row's probability of reaching the horizon uncensored, if it has no event."""
        return np.exp(-self._hazard_ratios * self._cumulative_hazard[-1])

    def risk_by(self, times: np.ndarray) -> np.ndarray:
        """Return the cumulative incidence of the event at ``times``, up to the horizon."""
        order = np.argsort(self.time)
        events = np.append(0, (self.weights * self.y)[order].cumsum())
        return events[np.searchsorted(self.time[order], times, "right")] / len(self.time)

    def estimate_median_follow_up(self) -> float | None:
        """Return the reverse Kaplan-Meier median, or None if it is not reached."""
        is_censored = ~(self.event | self.is_competing)
        risk_sets = RiskSets(self.time, is_censored)
        hazard = risk_sets.event_counts / risk_sets.sum_at_risk(np.ones(len(self.time)))
        times = risk_sets.event_times[np.cumprod(1 - hazard) <= 0.5 + 1e-12]
        return float(times[0]) if times.size else None

    def allowing_for_weights(self, influence: np.ndarray) -> np.ndarray:
        """Add each row's influence on the baseline hazard of censoring to its ``influence``.

        Without that term, an interval would be too wide.
        """
        risk_sets, is_censored, ratios = self._censoring_sets, ~self.known, self._hazard_ratios
        censored, remaining = self._hazard_totals
        # A censored row has weight 0, and so no influence to count in its own risk set.
        later_influence = risk_sets.sum_at_risk(influence * ratios)
        transferred = np.append(0, later_influence / np.where(remaining > 0, remaining, np.inf))
        hazard = np.append(0, risk_sets.event_counts / (censored + remaining))
        expected = ratios * (transferred * hazard).cumsum()[risk_sets.set_count]
        return influence + is_censored * transferred[risk_sets.set_count] - expected

    @cached_property
    def _censoring_sets(self) -> RiskSets:
        """Censoring before the horizon as the event. At a tied time, it follows any true event."""
        ranks = np.unique(self.time, return_inverse=True)[1]
        return RiskSets(2 * ranks + ~self.known, ~self.known)

    @property
    def _survived_set_count(self) -> np.ndarray:
        return self._censoring_sets.set_count - ~self.known

    @cached_property
    def _hazard_ratios(self) -> np.ndarray:
        return to_hazard_ratios(self.censoring_log_hazard)

    @cached_property
    def _hazard_totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The summed hazard ratios of the rows censored at each time, and of those that remain."""
        censored = self._censoring_sets.sum_over_events(self._hazard_ratios)
        return censored, self._censoring_sets.sum_at_risk(self._hazard_ratios) - censored

    @cached_property
    def _cumulative_hazard(self) -> np.ndarray:
        """The baseline hazard of censoring, after none and then each of the censoring times.

        It is the continuous limit of Efron's, which for equal ratios is exactly Kaplan-Meier's.
        """
        censored, remaining = self._hazard_totals
        mean_ratio = censored / self._censoring_sets.event_counts
        with np.errstate(divide="ignore"):
            return np.append(0, (np.log1p(censored / remaining) / mean_ratio).cumsum())
