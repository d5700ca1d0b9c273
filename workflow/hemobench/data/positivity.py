"""The positivity check: every kind of patient must be able to reach the horizon uncensored."""

import numpy as np
import pandas as pd
lazy from scipy.special import pdtrc

from hemobench.data.answers import Answers
from hemobench.stats.censoring import FollowUp

MAX_SHARE_BELOW = {0.05: 0.08, 0.005: 0.03}
"""For each probability of remaining uncensored, the largest share of rows that may be below it."""
MIN_AFFECTED_PATIENTS = 10
TAIL_SHARE = 0.1
"""A number's subgroups are its lowest and its highest values, each this share of the rows."""
SIGNIFICANCE = 0.001
MAX_UNRESOLVED_SHARE = 0.1
"""A subgroup needs no row at the horizon if at most this share is event-free at its last time."""


def find_positivity_violation(answers: Answers, patient_ids: pd.Series) -> str | None:
    """Return a message if some rows are almost surely censored before the horizon."""
    follow_up = answers.follow_up
    assert follow_up and answers.predictors is not None
    X = answers.predictors.loc[answers.value.index]
    is_affected = _find_unlikely_rows(follow_up, patient_ids)
    if not is_affected.any():
        is_affected = _find_unobserved_subgroup(follow_up, X, patient_ids)
    if not is_affected.any():
        return None
    patients = "The patients"
    if not is_affected.all():
        column_name = _find_associated_column(X, pd.Series(is_affected, X.index))
        patients = f"{is_affected.mean():.0%} of the patients, set apart by '{column_name}',"
    return (
        f"Positivity fails at the horizon of {answers.outcome.duration(follow_up.horizon)}. "
        f"{patients} almost never reach it uncensored, so their risk can't be estimated. If their "
        "follow-up ends in a competing event, such as death, declare it under 'competing' "
        "(--competing). Otherwise take a shorter horizon."
    )


def _find_unlikely_rows(follow_up: FollowUp, patient_ids: pd.Series) -> np.ndarray:
    """Mark the rows that the censoring model puts below a probability, if there are too many."""
    for min_probability, max_share in MAX_SHARE_BELOW.items():
        is_below = follow_up.uncensored_probability < min_probability
        if is_below.mean() > max_share and patient_ids[is_below].nunique() >= MIN_AFFECTED_PATIENTS:
            return is_below
    return np.zeros(len(follow_up.time), bool)


def _find_unobserved_subgroup(
    follow_up: FollowUp, X: pd.DataFrame, patient_ids: pd.Series
) -> np.ndarray:
    """Mark a subgroup in which no row reaches the horizon, because of excess censoring.

    This finds what proportional hazards miss, such as a site that closed early.
    """
    numbers = X.select_dtypes("number")
    low, high = numbers.quantile(TAIL_SHARE), numbers.quantile(1 - TAIL_SHARE)
    masks = [numbers <= low, numbers >= high, X.isna()]
    masks += [pd.get_dummies(X[name]) for name in X.columns.drop(numbers.columns)]
    subgroups = np.hstack(masks)
    rows = follow_up.find_baseline_rows(patient_ids.to_numpy())
    baseline = follow_up[rows]
    observed = subgroups[rows][~baseline.known].sum(axis=0)
    is_candidate = observed >= MIN_AFFECTED_PATIENTS
    is_candidate &= ~subgroups[follow_up.time >= follow_up.horizon].any(axis=0)
    for index in np.flatnonzero(is_candidate):
        is_member = subgroups[rows, index]
        expected = baseline.compute_expected_censorings() @ is_member
        is_significant = pdtrc(observed[index] - 1, expected) < SIGNIFICANCE / len(observed)
        if (
            is_significant
            and _estimate_event_free_share(baseline[is_member]) > MAX_UNRESOLVED_SHARE
        ):
            return subgroups[:, index]
    return np.zeros(len(X), bool)


def _estimate_event_free_share(follow_up: FollowUp) -> float:
    """Return Kaplan-Meier's probability of no event of any kind, at the last observed time."""
    has_any_event = follow_up.event | follow_up.is_competing
    all_cause = FollowUp.from_times(follow_up.time, has_any_event, follow_up.horizon)
    return 1 - all_cause.risk_by(np.array([follow_up.horizon]))[0]


def _find_associated_column(X: pd.DataFrame, is_affected: pd.Series) -> str:
    """Return the column whose quintiles or categories explain the most of ``is_affected``."""

    def compute_explained_variance(column_name: str) -> float:
        values = X[column_name]
        if pd.api.types.is_numeric_dtype(values):
            values = (values.rank(pct=True) * 5).clip(upper=4.5) // 1
        return is_affected.groupby(values, dropna=False).transform("mean").var()

    return max(X.columns, key=compute_explained_variance)
