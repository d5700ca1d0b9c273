"""Turn out-of-fold scores into a risk and a threshold."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from hemobench.stats.censoring import Weights, or_ones

MIN_WEIGHT = 1e-3
AGREEMENT = 5.0
"""How hard the members' weights are pulled to their mean, against the summed log loss."""
TRUST_IN_LOG_ODDS = 2.0
"""On the same scale, how hard their sum is pulled: a prior with an SD of 0.5."""


def fit_blend(
    scores: np.ndarray,
    y: np.ndarray,
    trust: float = 0,
    expected_sum: float = 1,
    *,
    weights: Weights = None,
) -> tuple[np.ndarray, float]:
    """Fit ``risk = expit(scores @ weights + intercept)``, with a column for each member.

    The weights are positive, and near each other unless the data insist. The targets are Platt's,
    which keep them finite when the classes separate. With one column, this is Platt scaling.

    For scores that are log odds already, ``trust`` pulls the weights' sum to ``expected_sum``. That
    takes the place of Platt's targets, which would make a small cohort's risks too timid.
    """
    counts = or_ones(weights, len(y))
    positives, negatives = counts @ y, counts @ (1 - y)
    platts = np.where(y, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    target = y if trust else platts
    centre = scores.mean(axis=0)
    centred, members = scores - centre, scores.shape[1]

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        z, apart = centred @ theta[1:] + theta[0], theta[1:] - theta[1:].mean()
        residual = counts * (expit(z) - target)
        value = (counts * (np.logaddexp(0, z) - target * z)).sum() + AGREEMENT * apart @ apart
        excess = theta[1:].sum() - expected_sum
        slopes = residual @ centred + 2 * AGREEMENT * apart + 2 * trust * excess
        return value + trust * excess**2, np.append(residual.sum(), slopes)

    start = np.append(logit(np.average(y, weights=weights)), np.full(members, 1 / members))
    bounds = [(None, None)] + [(MIN_WEIGHT, None)] * members
    theta = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return theta[1:], float(theta[0] - centre @ theta[1:])


def finite_log_odds(risks: np.ndarray, edge: float | np.ndarray) -> np.ndarray:
    """Of risks that are first squeezed to lie at least ``edge`` from 0 and 1."""
    return logit(edge + (1 - 2 * edge) * risks)


def level_for(log_odds: np.ndarray, risk: float, weights: Weights = None) -> float:
    """The intercept at which the mean risk is this."""
    reach = abs(log_odds).max() + 40
    return brentq(
        lambda level: np.average(expit(level + log_odds), weights=weights) - risk, -reach, reach
    )


def risk_threshold(
    risk: np.ndarray, y: np.ndarray, sensitivity: float | None, weights: Weights = None
) -> float:
    """The risk above which a patient is called positive, from calibrated out-of-fold risks.

    Sensitivity plus specificity is greatest where the risk equals the prevalence, and that point
    is steadier than the best one on a ragged ROC curve. For a named sensitivity the threshold is
    just under the k-th lowest of the n positives' risks: a new positive falls below that with
    chance k / (n + 1).

    >>> risk, y = np.arange(1, 21) / 21, np.array([0] + [1] * 19)
    >>> int((risk[1:] > risk_threshold(risk, y, sensitivity=0.9)).sum())
    18
    """
    if sensitivity is None:
        return float(np.average(y, weights=weights))
    counts = or_ones(weights, len(y))[y == 1]
    order = np.argsort(risk[y == 1])
    places = (counts / counts.mean())[order].cumsum()
    k = np.searchsorted(places, (1 - sensitivity) * (places.size + 1) + 1e-9, "right")
    return float(risk[y == 1][order][max(k, 1) - 1] * (1 - 1e-9))
