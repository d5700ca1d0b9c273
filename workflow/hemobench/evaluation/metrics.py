"""Every metric, as one record. Other code asks a record, and never spells a metric's key."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from math import inf, isfinite, nan
from typing import NamedTuple

import numpy as np

from hemobench.errors import InputError, listed
from hemobench.evaluation import influence
from hemobench.evaluation.weighted import Confusion, Weighted, profile_slope_margins
from hemobench.stats.ranking import harrells_pairs, weighted_aucs


class Mix(NamedTuple):
    """The shares of some rows that are positive, and that are called positive."""

    prevalence: float
    called: float


@dataclass(frozen=True)
class Metric:
    key: str
    """Its name in files for programs."""
    name: str
    """Its name for people."""
    formula: Callable[[Weighted], np.ndarray]
    chance: Callable[[Mix], float] = lambda mix: 0.5
    """What guessing can score."""
    low: float = 0
    high: float = 1
    ideal: float = 1
    """Nearer to this is better."""
    rests_on: Callable[[Confusion], np.ndarray] = lambda c: np.minimum(c.positives, c.negatives)
    """How many predictions it rests on, for Wilson's interval."""
    is_proportion: bool = False
    """Whether it is a plain share of those predictions, for which Wilson's is the narrowest."""
    counts_patients: bool = False
    """Whether it is a count over the number of patients, which one more patient could raise."""
    needs_both_calls: bool = False
    """Whether it can be undefined because every row is called the same."""
    needs_risk: bool = False
    needs_prevalence: bool = False
    needs_follow_up: bool = False
    allows_for_censoring: bool = False
    """Whether its influence has that on the censoring weights in it already, or needs none."""
    averages_folds: bool = False
    """Whether a repeat's value is the mean over its folds. Otherwise it pools them."""
    needs_whole_repeat: bool = False
    """Whether one fold is too small for it."""
    has_wild_values: bool = False
    """Whether a model fitted on a few patients can give it any value at all."""
    influence_of_scores: influence.Influence | None = None
    """For a metric that depends on more than the confusion matrix."""
    skew_margins: Callable[[Weighted, float], np.ndarray] | None = None
    """Turns a symmetric margin of error into the signed distances to the two limits."""
    other_names: tuple[str, ...] = ()
    """What papers also call it."""

    @np.errstate(divide="ignore", invalid="ignore")
    def __call__(self, predictions: Weighted) -> np.ndarray:
        """A value for each weighting. An undefined one is NaN, never 0."""
        return self.formula(predictions)

    @np.errstate(all="ignore")
    def influence(self, predictions: Weighted, fold: np.ndarray) -> np.ndarray:
        if self.influence_of_scores:
            found = self.influence_of_scores(predictions, fold)
        else:
            found = influence.on_counts(self.formula, predictions)
        if predictions.follow_up and not self.allows_for_censoring:
            return predictions.follow_up.allowing_for_weights(found)
        return found

    @property
    def direction(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if the best lies within its range."""
        return (self.ideal == self.high) - (self.ideal == self.low)

    @property
    def chance_follows_calls(self) -> bool:
        """Whether guessing can score anything, by calling more or fewer rows positive."""
        return abs(self.chance(Mix(0.5, 0)) - self.chance(Mix(0.5, 1))) > 0

    @property
    def is_bounded(self) -> bool:
        return isfinite(self.high - self.low)

    def shortfall(self, value: float) -> float:
        """How far a value is from perfect. An undefined value is furthest."""
        return abs(value - self.ideal) if isfinite(value) else inf


def _accuracy(w: Weighted) -> np.ndarray:
    return (w.confusion.tp + w.confusion.tn) / w.confusion.total


def _f1(w: Weighted) -> np.ndarray:
    return 2 * w.confusion.tp / (w.confusion.positives + w.confusion.called_positive)


def _sensitivity(w: Weighted) -> np.ndarray:
    return w.confusion.tp / w.confusion.positives


def _specificity(w: Weighted) -> np.ndarray:
    return w.confusion.tn / w.confusion.negatives


def _mcc(w: Weighted) -> np.ndarray:
    c = w.confusion
    margins = c.called_positive * c.positives * c.negatives * c.called_negative
    return (c.tp * c.tn - c.fp * c.fn) / np.sqrt(margins)


def _ppv_at_prevalence(w: Weighted) -> np.ndarray:
    found = _sensitivity(w) * w.prevalence
    return found / (found + (1 - _specificity(w)) * (1 - w.prevalence))


def _npv_at_prevalence(w: Weighted) -> np.ndarray:
    cleared = _specificity(w) * (1 - w.prevalence)
    return cleared / (cleared + (1 - _sensitivity(w)) * w.prevalence)


def _concordance(w: Weighted) -> np.ndarray:
    """Harrell's, up to the horizon. It counts the pairs that can be compared, with no weights."""
    assert w.follow_up
    concordant, every = harrells_pairs(w.follow_up, w.score, w.counts).sum(axis=2)
    return concordant / every


def _brier(w: Weighted) -> np.ndarray:
    return w.weights @ (w.score - w.y) ** 2 / w.weights.sum(axis=1)


def _no_level(mix: Mix) -> float:
    return nan


ACCURACY = Metric(
    "accuracy",
    "accuracy",
    _accuracy,
    chance=lambda mix: max(mix.prevalence, 1 - mix.prevalence),
    rests_on=lambda c: c.total,
    is_proportion=True,
)
F1 = Metric(
    "f1",
    "F1",
    _f1,
    chance=lambda mix: 2 * mix.prevalence / (1 + mix.prevalence),
    other_names=("F1 score", "F-measure"),
)
G_MEAN = Metric("g_mean", "G-mean", lambda w: np.sqrt(_sensitivity(w) * _specificity(w)))
MCC = Metric("mcc", "MCC", _mcc, chance=lambda mix: 0, low=-1, needs_both_calls=True)
SENSITIVITY = Metric(
    "sensitivity",
    "sensitivity",
    _sensitivity,
    chance=lambda mix: mix.called,
    rests_on=lambda c: c.positives,
    is_proportion=True,
    other_names=("recall",),
)
SPECIFICITY = Metric(
    "specificity",
    "specificity",
    _specificity,
    chance=lambda mix: 1 - mix.called,
    rests_on=lambda c: c.negatives,
    is_proportion=True,
)
PPV = Metric(
    "ppv",
    "PPV",
    lambda w: w.confusion.tp / w.confusion.called_positive,
    chance=lambda mix: mix.prevalence,
    rests_on=lambda c: c.called_positive,
    is_proportion=True,
    needs_both_calls=True,
    other_names=("precision",),
)
NPV = Metric(
    "npv",
    "NPV",
    lambda w: w.confusion.tn / w.confusion.called_negative,
    chance=lambda mix: 1 - mix.prevalence,
    rests_on=lambda c: c.called_negative,
    is_proportion=True,
    needs_both_calls=True,
)
AUC_FROM_LABELS = Metric(
    "auc_labels",
    "AUC from labels",
    lambda w: (_sensitivity(w) + _specificity(w)) / 2,
    averages_folds=True,
    other_names=("balanced accuracy",),
)
PPV_AT_PREVALENCE = Metric(
    "ppv_at_prevalence",
    "PPV at that prevalence",
    _ppv_at_prevalence,
    chance=_no_level,
    needs_prevalence=True,
)
NPV_AT_PREVALENCE = Metric(
    "npv_at_prevalence",
    "NPV at that prevalence",
    _npv_at_prevalence,
    chance=_no_level,
    needs_prevalence=True,
)
AUC = Metric(
    "auc",
    "AUC",
    lambda w: weighted_aucs(w.y, w.score, w.weights),
    averages_folds=True,
    influence_of_scores=influence.on_auc,
    other_names=("ROC AUC", "AUROC", "c-statistic"),
)
CONCORDANCE = Metric(
    "concordance",
    "concordance",
    _concordance,
    averages_folds=True,
    needs_follow_up=True,
    allows_for_censoring=True,
    influence_of_scores=influence.on_concordance,
    other_names=("Harrell's C", "C-index"),
)
BRIER = Metric(
    "brier",
    "Brier score",
    _brier,
    chance=lambda mix: mix.prevalence * (1 - mix.prevalence),
    ideal=0,
    rests_on=lambda c: c.total,
    needs_risk=True,
    influence_of_scores=influence.on_brier,
)
CALIBRATION_SLOPE = Metric(
    "calibration_slope",
    "calibration slope",
    lambda w: w.calibration.slope,
    chance=_no_level,
    low=-inf,
    high=inf,
    needs_risk=True,
    needs_whole_repeat=True,
    has_wild_values=True,
    influence_of_scores=influence.on_slope,
    skew_margins=profile_slope_margins,
)
CALIBRATION_INTERCEPT = Metric(
    "calibration_intercept",
    "calibration intercept",
    lambda w: w.calibration.intercept,
    chance=_no_level,
    low=-inf,
    high=inf,
    ideal=0,
    needs_risk=True,
    needs_whole_repeat=True,
    influence_of_scores=influence.on_intercept,
)
OBSERVED_OVER_EXPECTED = Metric(
    "observed_over_expected",
    "observed over expected",
    lambda w: (w.weights @ w.y) / (w.counts @ w.score),
    allows_for_censoring=True,
    chance=_no_level,
    high=inf,
    needs_risk=True,
    needs_whole_repeat=True,
    influence_of_scores=influence.on_observed_over_expected,
    other_names=("O/E",),
)

METRICS = {metric.key: metric for metric in list(globals().values()) if isinstance(metric, Metric)}
"""Every record above, in that order."""

# These are of all an outcome's questions at once, so ``agreement.py`` works them out.
KAPPA = replace(MCC, key="kappa", name="kappa")
WEIGHTED_KAPPA = replace(MCC, key="weighted_kappa", name="weighted kappa")


@cache
def net_benefit_at(threshold: float) -> Metric:
    """Of acting on each patient whose risk is at least this (Vickers and Elkin 2006).

    A rule gives no risk, so it acts on its own positives at every threshold.
    """
    odds = threshold / (1 - threshold)

    def benefits(w: Weighted) -> np.ndarray:
        is_treated = w.score >= threshold if w.is_risk else w.predicted
        return is_treated * np.where(w.y, 1, -odds)

    return Metric(
        f"net_benefit_{threshold:g}",
        f"net benefit at {100 * threshold:.3g}%",
        lambda w: w.weights @ benefits(w) / w.weights.sum(axis=1),
        chance=lambda mix: max(0, (mix.prevalence - threshold) / (1 - threshold)),
        low=-odds,
        rests_on=lambda c: c.total,
        counts_patients=True,
        influence_of_scores=lambda w, fold: influence.on_mean(benefits(w), w),
    )


def thresholds_around(prevalence: float) -> tuple[float, ...]:
    """At half its odds, at it, and at twice its odds.

    >>> thresholds_around(0.2)
    (0.11, 0.2, 0.33)
    """
    odds = (factor * prevalence / (1 - prevalence) for factor in (0.5, 1, 2))
    return tuple(dict.fromkeys(min(0.99, float(f"{each / (1 + each):.2g}")) for each in odds))


def metric_called(text: str) -> Metric:
    """By its key or any of its names, in any case.

    >>> metric_called("roc_auc").key, metric_called("Recall").key
    ('auc', 'sensitivity')
    """
    for metric in METRICS.values():
        if _plain(text) in map(_plain, (metric.key, metric.name, *metric.other_names)):
            return metric
    raise InputError(f"'{text}' is not a metric. Choose from {listed(METRICS, len(METRICS))}.")


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def applicable(
    is_risk: bool,
    has_prevalence: bool,
    thresholds: Iterable[float] = (),
    is_follow_up: bool = False,
) -> list[Metric]:
    return [
        metric
        for metric in (*METRICS.values(), *map(net_benefit_at, thresholds))
        if (is_risk or not metric.needs_risk)
        and (has_prevalence or not metric.needs_prevalence)
        and (is_follow_up or not metric.needs_follow_up)
    ]


def keys(metrics: Iterable[Metric]) -> list[str]:
    return [metric.key for metric in metrics]
