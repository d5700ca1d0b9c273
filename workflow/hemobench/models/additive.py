"""A penalised logistic regression that can be printed: each input adds a line or a curve."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from hemobench.models.base import BinaryClassifier, sorted_values
from hemobench.models.calibration import level_for
from hemobench.stats.censoring import Weights, or_ones
from hemobench.stats.extremes import inner_limits

LINE_PENALTY, CURVE_PENALTY = 2.0, 16.0
"""One over the prior variance of a coefficient, for an input in standard deviations."""
TAIL = 0.01
SKEWED = 1.0
FEWEST_FOR_A_CURVE = 6
DECIMALS = 4
NEWTON_STEPS = 25


class Scale(NamedTuple):
    """How an input becomes z: held within limits, logged if it is skewed, and standardised."""

    usual: float
    """What a gap takes."""
    low: float
    high: float
    log_shift: float
    """Added before the logarithm. NaN if none is taken."""
    centre: float
    spread: float
    may_curve: bool

    @property
    def digits(self) -> int:
        return _digits(self.low, self.high)

    def z(self, values: np.ndarray) -> np.ndarray:
        held = np.where(np.isnan(values), self.usual, values).clip(self.low, self.high)
        evened = held if np.isnan(self.log_shift) else np.log(held + self.log_shift)
        return (evened - self.centre) / self.spread


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def _digits(low: float, high: float) -> int:
    """Enough to tell values between the limits apart, as for a pH or a specific gravity."""
    largest = max(abs(low), abs(high))
    return 3 + int(np.log10(largest / (high - low)) + 0.5) if high > low else 3


def scale_of(values: np.ndarray, patients: np.ndarray) -> Scale:
    """Its numbers are rounded, so that the printed equation is the model itself."""
    seen = sorted_values(values)
    distinct, middle = 1 + np.count_nonzero(np.diff(seen)), seen[(seen.size - 1) // 2]
    low, high = seen[[0, -1]] if distinct <= 2 else inner_limits(values, patients, TAIL)
    if low == high:
        return Scale(rounded(low), rounded(low), rounded(low), np.nan, rounded(low), 1, False)
    if seen[0] == 0 and seen[-1] == 1 and distinct == 2:
        return Scale(middle, 0, 1, np.nan, 0, 1, False)
    digits = _digits(low, high)
    low, middle, high = (rounded(each, digits) for each in (low, np.clip(middle, low, high), high))
    held, shift = seen.clip(low, high), np.nan
    if low >= 0 and distinct > 2 and _skew(held) > SKEWED:
        shift = 0 if low > 0 else rounded(np.quantile(held[held > 0], 0.1), 1)
        held = np.log(held + shift)
    centre, spread = rounded(held.mean(), digits + 1), rounded(held.std())
    return Scale(middle, low, high, shift, centre, spread, bool(distinct >= FEWEST_FOR_A_CURVE))


def _skew(values: np.ndarray) -> float:
    centred = values - values.mean()
    return float(centred**2 @ centred / len(values) / centred.std() ** 3)


def scales_of(X: np.ndarray, groups: np.ndarray, inputs: list[str], curves: bool) -> list[Scale]:
    """``inputs`` names each column's input. A category's gap takes its commonest value."""
    _, patients = np.unique(groups, return_inverse=True)
    scales = [scale_of(column, patients) for column in X.T]
    for name in (name for name in dict.fromkeys(inputs) if inputs.count(name) > 1):
        columns = [at for at, each in enumerate(inputs) if each == name]
        commonest = columns[int(np.nansum(X[:, columns], axis=0).argmax())]
        for at in columns:
            scales[at] = scales[at]._replace(usual=float(at == commonest))
    return scales if curves else [scale._replace(may_curve=False) for scale in scales]


def standardised(X: np.ndarray, scales: list[Scale]) -> np.ndarray:
    """A row of z for each column."""
    return np.array([scale.z(values) for scale, values in zip(scales, X.T, strict=True)])


class Terms(NamedTuple):
    """The columns of a regression: each input's z, and then z² for each that may curve."""

    values: np.ndarray
    column: np.ndarray
    """Which column of the inputs each comes from."""
    penalty: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, scales: list[Scale]) -> Terms:
        z = standardised(X, scales)
        curved = np.flatnonzero([scale.may_curve for scale in scales])
        return cls(
            np.vstack([z, z[curved] ** 2]).T,
            np.append(np.arange(len(z)), curved),
            np.repeat([LINE_PENALTY, CURVE_PENALTY], [len(z), len(curved)]),
        )


def ridge_logistic(
    design: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    penalty: np.ndarray,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """By Newton's method. The design's first column is ones, and its penalty should be 0.

    ``counts`` is each row's weight. scikit-learn takes ten times as long on a small table, and a
    search fits thousands.
    """
    weights = np.zeros(design.shape[1])
    weights[0] = logit(counts @ y / counts.sum())
    if start is not None:
        weights[: start.size] = start
    for _ in range(NEWTON_STEPS):
        risk = expit(design @ weights)
        gradient = design.T @ (counts * (y - risk)) - penalty * weights
        root = design * np.sqrt(counts * risk * (1 - risk))[:, None]
        step = _solved(root, penalty + 1e-3, gradient)
        longest = abs(step).max()
        weights += step / max(1, longest)
        if longest < 1e-3:
            break
    return weights


def _solved(root: np.ndarray, diagonal: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve (root' root + diagonal) x = right. A wide table takes Woodbury's identity."""
    rows, terms = root.shape
    if terms <= rows:
        return np.linalg.solve(root.T @ root + np.diag(diagonal), right)
    scaled = root / diagonal
    return (
        right / diagonal - np.linalg.solve(scaled @ root.T + np.eye(rows), scaled @ right) @ scaled
    )


def evened_by_patient(groups: np.ndarray) -> np.ndarray:
    """Row weights by which no patient counts for more rows than the median patient has.

    >>> evened_by_patient(np.array([1, 2, 3, 3, 3, 3])).tolist()
    [1.0, 1.0, 0.25, 0.25, 0.25, 0.25]
    """
    _, patient, rows = np.unique(groups, return_inverse=True, return_counts=True)
    return np.minimum(1, np.median(rows) / rows[patient])


def with_ones(values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(values)), values])


class AdditiveLogistic(BinaryClassifier):
    """Ridge logistic regression on each input's z, and on z² where it may curve.

    Parameters
    ----------
    inputs : the input that each column comes from. A category has several columns.
    shrinkage : what the coefficients are multiplied by, to undo the optimism of choosing inputs
    threshold : the risk above which a patient is called positive

    Attributes
    ----------
    scales_ : a row for each column, with the fields of :class:`Scale`
    intercept_, lines_, curves_ : the intercept, and each column's coefficients of z and z²
    """

    _allow_nan = True
    gives_risk = True
    holds_training_rows = "no"
    random_state = 0

    def __init__(
        self, inputs: list[str], *, curves: bool, shrinkage: float = 1, threshold: float = 0.5
    ) -> None:
        self.inputs = inputs
        self.curves = curves
        self.shrinkage = shrinkage
        self.threshold = threshold

    @property
    def scales(self) -> list[Scale]:
        return [Scale(*row) for row in self.scales_.tolist()]

    def _fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: Any, weights: Weights = None
    ) -> None:
        self.scales_ = np.array(scales_of(X, groups, self.inputs, self.curves), float)
        terms, counts = Terms.of(X, self.scales), or_ones(weights, len(y))
        evened = counts * evened_by_patient(groups)
        fitted = ridge_logistic(with_ones(terms.values), y, evened, np.append(0, terms.penalty))
        shrunk = (self.shrinkage * fitted[1:]).round(DECIMALS)
        self.lines_, self.curves_ = shrunk[: X.shape[1]], np.zeros(X.shape[1])
        self.curves_[terms.column[X.shape[1] :]] = shrunk[X.shape[1] :]
        level = level_for(terms.values @ shrunk, counts @ y / counts.sum(), weights)
        self.intercept_ = round(level, DECIMALS)
        self.threshold_ = self.threshold

    def _score(self, X: np.ndarray) -> np.ndarray:
        z = standardised(X, self.scales).T
        return expit(self.intercept_ + (self.lines_ * z + self.curves_ * z**2).sum(axis=1))
