"""Who is called positive at a threshold, with the counts and the likelihood ratios."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hemobench.evaluation.curves import weights_of
from hemobench.evaluation.metrics import NPV, PPV, SENSITIVITY, SPECIFICITY
from hemobench.evaluation.performance import Estimate, Performance, measure
from hemobench.evaluation.weighted import Weighted

SHARES = [SENSITIVITY, SPECIFICITY, PPV, NPV]


class AtThreshold(NamedTuple):
    counts: np.ndarray
    """By outcome and then by label: the weighted mean over repeats."""
    estimates: dict[str, Estimate]
    """By name. Each is the value that ``counts`` gives."""


def at_threshold(rows: pd.DataFrame, performance: Performance, risk: float | None) -> AtThreshold:
    """With no ``risk``, the calls are the method's own."""
    if risk is not None:
        rows = rows.assign(predicted=1 * (rows["score"] >= risk))
    measured = measure(rows, performance.design_to_remeasure, only=SHARES)
    counts = _count_cells(measured.rows)
    y, predicted = np.divmod(np.arange(4), 2)
    table = Weighted(y, predicted, predicted, counts.reshape(1, 4))
    shares = {metric: _recentre(measured[metric], metric(table)[0]) for metric in SHARES}
    sensitivity, specificity = shares[SENSITIVITY], shares[SPECIFICITY]
    estimates = {metric.name: estimate for metric, estimate in shares.items()} | {
        "positive likelihood ratio": ratio_of(sensitivity, _complement(specificity)),
        "negative likelihood ratio": ratio_of(_complement(sensitivity), specificity),
    }
    return AtThreshold(counts, estimates)


def _count_cells(rows: pd.DataFrame) -> np.ndarray:
    weights = weights_of(rows) * rows["weight"]
    cells = np.bincount(2 * rows["outcome"] + rows["predicted"], weights, minlength=4)
    return cells.reshape(2, 2) / rows["repeat"].nunique()


def _recentre(estimate: Estimate, value: float) -> Estimate:
    """Return ``estimate`` with ``value`` as its mean, and its interval extended to contain that."""
    if np.isnan(value):
        return Estimate()
    low, high = np.minimum(estimate.ci_low, value), np.maximum(estimate.ci_high, value)
    return Estimate(value, estimate.sd, low, high)


def _complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.mean, share.sd, 1 - share.ci_high, 1 - share.ci_low)


def ratio_of(top: Estimate, bottom: Estimate) -> Estimate:
    """Of two independent shares, with an interval from theirs (Zou and Donner 2008).

    It is undefined if either is zero.
    """
    if not (top.mean > 1e-12 and bottom.mean > 1e-12):
        return Estimate()
    ratio = top.mean / bottom.mean
    down = np.hypot(np.log(top.ci_low / top.mean), np.log(bottom.ci_high / bottom.mean))
    up = np.hypot(np.log(top.ci_high / top.mean), np.log(bottom.ci_low / bottom.mean))
    return Estimate(ratio, np.nan, ratio * np.exp(-down), ratio * np.exp(up))
