"""A penalised Cox model of how censoring depends on the predictors."""

import numpy as np
lazy import pandas as pd
lazy from scipy.special import ndtri

from hemobench.stats.partial_likelihood import RiskSets, fit_cox_coefficients

MIN_CENSORED_ROWS = 10
SIGNIFICANCE = 0.025
"""Of each of the two tests for dependent censoring: by single terms, and by all the others."""
MAX_SELECTED_TERMS = 10
MAX_POOLED_TERMS = 200
"""Past this many terms, their joint test has no power, and only the selected ones are used."""
PRIOR_VARIANCES = np.geomspace(1e-4, 1, 25)
"""The candidates for the prior variance of a log hazard ratio, whose inverse is the penalty."""
TAIL_PROBABILITY = 0.01
QUADRATIC_SCALE = 0.35
"""Scaling a term down raises its penalty, so curvature needs more evidence than a trend."""


def estimate_censoring_log_hazard(
    X: pd.DataFrame, fitted_rows: np.ndarray, risk_sets: RiskSets
) -> np.ndarray:
    """Return each row's log hazard ratio for censoring, from a fit to ``fitted_rows`` alone.

    ``risk_sets`` holds those rows, which must be independent, with censoring as the event.
    """
    if risk_sets.event.sum() < MIN_CENSORED_ROWS:
        return np.zeros(len(X))
    terms = _build_terms(X)
    terms -= terms[fitted_rows].mean(axis=0)
    return terms @ _fit_coefficients(terms[fitted_rows], risk_sets)


def _fit_coefficients(terms: np.ndarray, risk_sets: RiskSets) -> np.ndarray:
    """Return the log hazard ratio of each term.

    Terms that pass a Bonferroni-corrected score test are selected one at a time, and get a ridge
    penalty of 1. The others share a penalty that is chosen by empirical Bayes. Without evidence of
    either kind, every coefficient is 0.
    """
    coefficients, prior_variances = np.zeros((2, terms.shape[1]))
    critical_value = ndtri(SIGNIFICANCE / 2 / terms.shape[1]) ** 2
    for _ in range(MAX_SELECTED_TERMS):
        score, residuals = _compute_score(
            terms, prior_variances > 0, terms @ coefficients, risk_sets
        )
        chi_squared = score**2 / ((residuals**2).sum(axis=0) + 1) * (prior_variances == 0)
        if chi_squared.max() < critical_value:
            break
        prior_variances[chi_squared.argmax()] = 1
        coefficients = _fit_ridge(terms, prior_variances, risk_sets)

    is_pooled = prior_variances == 0
    if is_pooled.sum() <= MAX_POOLED_TERMS:
        variance = _estimate_prior_variance(score[is_pooled], residuals[:, is_pooled])
        if variance:
            return _fit_ridge(terms, np.where(is_pooled, variance, 1), risk_sets)
    return coefficients


def _compute_score(
    terms: np.ndarray, is_selected: np.ndarray, log_hazard: np.ndarray, risk_sets: RiskSets
) -> tuple[np.ndarray, np.ndarray]:
    """Return each term's score given the selected ones, and a square root of their information."""
    _, expected_events = risk_sets.compute_likelihood(log_hazard)
    row_scale = np.sqrt(expected_events)[:, None]
    basis, _ = np.linalg.qr(np.hstack([row_scale, row_scale * terms[:, is_selected]]))
    scaled = row_scale * terms
    return (risk_sets.event - expected_events) @ terms, scaled - basis @ (basis.T @ scaled)


def _estimate_prior_variance(score: np.ndarray, information_root: np.ndarray) -> float:
    """Maximise the marginal likelihood's quadratic approximation, or return 0 if it is flat."""
    information, directions = np.linalg.eigh(information_root.T @ information_root)
    inflation = 1 + np.outer(PRIOR_VARIANCES, information)
    fit = np.outer(PRIOR_VARIANCES, (score @ directions) ** 2) / inflation
    likelihood_ratios = (fit - np.log(inflation)).sum(axis=1)
    # A variance of 0 lies on the boundary, which makes the test one-sided.
    is_significant = likelihood_ratios.max() > ndtri(SIGNIFICANCE) ** 2
    return float(PRIOR_VARIANCES[likelihood_ratios.argmax()]) if is_significant else 0


def _fit_ridge(terms: np.ndarray, prior_variances: np.ndarray, risk_sets: RiskSets) -> np.ndarray:
    coefficients, is_used = np.zeros(terms.shape[1]), prior_variances > 0
    scale = np.sqrt(prior_variances[is_used])
    scaled_coefficients = fit_cox_coefficients(terms[:, is_used] * scale, risk_sets, penalty=1)
    coefficients[is_used] = scale * scaled_coefficients
    return coefficients


def _build_terms(X: pd.DataFrame) -> np.ndarray:
    """Return the normal scores of each number, category and missing indicator, and squares."""
    numbers = X.select_dtypes("number").astype(float)
    others = X.drop(columns=numbers.columns)
    indicators = [X.isna().loc[:, X.isna().any()].to_numpy()]
    if not others.empty:
        indicators.append(pd.get_dummies(others).to_numpy())
    number_scores = _compute_normal_scores(numbers)
    is_continuous = numbers.nunique().to_numpy() > 2
    indicator_scores = _compute_normal_scores(pd.DataFrame(np.hstack(indicators)))
    squares = QUADRATIC_SCALE * number_scores[:, is_continuous] ** 2
    return np.hstack([number_scores, indicator_scores, squares])


def _compute_normal_scores(values: pd.DataFrame) -> np.ndarray:
    """Map each column's ranks to normal quantiles, and a missing value to 0."""
    quantiles = ((values.rank() - 0.5) / values.count()).fillna(0.5).to_numpy(float)
    return ndtri(quantiles.clip(TAIL_PROBABILITY, 1 - TAIL_PROBABILITY))
