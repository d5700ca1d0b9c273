"""One method's metrics by split and by repeat, with intervals, from its predictions alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hemobench.evaluation.intervals import Count, Variance, interval, refitting_factor
from hemobench.evaluation.metrics import AUC, Metric, Mix, applicable, keys
from hemobench.evaluation.variance import (
    Linearization,
    RowIndex,
    estimate_draw_variance,
    estimate_split_variance,
)
from hemobench.evaluation.weighted import Weighted
from hemobench.stats.censoring import FollowUp


@dataclass(frozen=True)
class Design:
    """How a set of predictions was made, which decides their intervals."""

    overlap: float | None
    """Test rows over training rows, where the splits share patients. None for one external set."""
    leaky: bool = False
    fresh_draws: bool = False
    """Whether each repeat trains on patients of its own."""
    left_out: bool = False
    """Whether each draw is scored on the rest of the cohort, who are nearly the same each time."""
    case_mix: float | None = None
    """A share of positives to weight the rows to."""
    prevalence: float | None = None
    """One at which to give predictive values."""
    thresholds: tuple[float, ...] = ()
    """Risks at which to give net benefit."""
    patients: pd.Series | None = None
    """Each row's patient, by row. Without it, each row is a patient."""
    refitting: float | None = None
    """The ``refitting_factor`` if it is known, as for a formula or a subgroup."""
    is_published_risk: bool = False
    """Whether the method is a 'risk' formula, whose risks of 0 and 1 are exact."""
    is_formula: bool = False
    """Whether the method is a published formula, which scores only rows with all its inputs."""
    is_pipeline: bool = False
    """Whether the config declares the method, whose fits may then vary at random by any amount."""

    def estimate_variance(
        self, metric: Linearization, refitting: float, *, of_median: bool = False
    ) -> Variance:
        if not self.fresh_draws:
            may_be_stochastic = self.is_pipeline and not self.is_formula
            return estimate_split_variance(metric, refitting, may_be_stochastic)
        return estimate_draw_variance(
            metric, refitting, self.overlap or 1, left_out=self.left_out, of_median=of_median
        )


class Estimate(NamedTuple):
    """The mean and SD over repeats, and a 95% interval."""

    mean: float = np.nan
    sd: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan


@dataclass(frozen=True)
class Performance:
    """The frames have a column for each metric's key. The first two are indexed by repeat."""

    by_split: pd.DataFrame
    by_repeat: pd.DataFrame
    estimates: dict[str, Estimate]
    counts: dict[str, Count]
    design: Design
    mix: Mix
    refitting: float
    rows: pd.DataFrame
    """The predictions in order of repeat, with each one's case weight and patient."""
    _subsets: dict[bytes, Performance] = field(default_factory=dict, repr=False)
    _linearizations: dict[str, Linearization] = field(default_factory=dict, repr=False)

    def __getitem__(self, metric: Metric) -> Estimate:
        return self.estimates.get(metric.key, Estimate())

    def as_judged(self, metric: Metric) -> Estimate:
        """Calling every patient the same leaves some metrics undefined. Here that is chance."""
        if not (metric.needs_both_calls and metric.key in self.estimates):
            return self[metric]
        filled = self.by_repeat[metric.key].fillna(metric.chance(self.mix))
        mean, _, low, high = self[metric]
        if np.isnan(mean):
            mean = low = high = np.nan if self.design.leaky else filled.mean()
        shift = filled.mean() - mean
        low, high = np.clip([low + shift, high + shift], metric.low, metric.high)
        return Estimate(filled.mean(), filled.std(), low, high)

    @property
    def gives_risk(self) -> bool:
        return bool(self.rows["is_probability"].iloc[0])

    @property
    def has_net_benefit(self) -> bool:
        """Whether it gives risks, or is a rule with a published threshold."""
        return self.gives_risk or self.design.is_formula

    @property
    def patient_count(self) -> int:
        return self.rows["patient"].nunique()

    @cached_property
    def test_rows(self) -> np.ndarray:
        """The repeat, fold, row and outcome of each prediction."""
        return self.rows[["repeat", "fold", "row", "outcome"]].to_numpy()

    def select_rows(self, mask: np.ndarray) -> Performance:
        """Return the performance in the ``rows`` that ``mask`` selects."""
        if mask.all():
            return self
        if (key := np.packbits(mask).tobytes()) not in self._subsets:
            self._subsets[key] = measure(self.rows[mask], self.design_to_remeasure)
        return self._subsets[key]

    def linearize(self, metric: Metric) -> Linearization:
        if metric.key not in self._linearizations:
            self._linearizations[metric.key] = _linearize(
                metric, *self._repeats_and_index, self.by_split, self.by_repeat
            )
        return self._linearizations[metric.key]

    @cached_property
    def _repeats_and_index(self) -> tuple[list[_Repeat], RowIndex]:
        return list(_repeats(self.rows, self.design)), _index_rows(self.rows)

    @property
    def design_to_remeasure(self) -> Design:
        """For some of these predictions, or other calls: the same refitting factor."""
        return replace(self.design, refitting=self.refitting)

    @property
    def by_unit(self) -> pd.DataFrame:
        """What the corrected tests count: the splits, or else whole draws."""
        return self.by_repeat if self.design.fresh_draws else self.by_split


class MethodKey(NamedTuple):
    protocol: str
    scheme: str
    method: str


PerformanceByMethod = dict[MethodKey, Performance]


class _Repeat(NamedTuple):
    number: int
    pooled: Weighted
    fold: np.ndarray


def measure(predictions: pd.DataFrame, design: Design, only: Sequence[Metric] = ()) -> Performance:
    """``predictions`` is one method's, with the columns of ``ScoredSplits.predictions``."""
    predictions = predictions.select_dtypes(["number", bool]).sort_values("repeat", kind="stable")
    is_risk, follow_up = predictions["is_probability"].iloc[0], FollowUp.among(predictions)
    thresholds = design.thresholds if is_risk or design.is_formula else ()
    metrics = applicable(is_risk, design.prevalence is not None, thresholds, bool(follow_up))
    metrics = list(dict.fromkeys([AUC, *only])) if only else metrics
    weight = _case_weights(predictions["outcome"].to_numpy(), design)
    rows = predictions.assign(weight=weight, patient=patients_of(predictions["row"], design))
    repeats, index = list(_repeats(rows, design)), _index_rows(rows)
    by_split, by_repeat = _over_repeats(repeats, metrics)

    refitting = _refitting(rows, by_repeat[AUC.key].mean(), design)
    counts, estimates = _counts(rows, metrics, design), {}
    for metric in metrics:
        values = _defined(by_repeat[metric.key])
        centre = values.median() if by_median(metric, design) else values.mean()
        bounds = (np.nan, np.nan)
        if len(values) and not design.leaky:
            linearized = _linearize(metric, repeats, index, by_split, by_repeat)
            variance = design.estimate_variance(
                linearized, refitting, of_median=by_median(metric, design)
            )
            bounds = interval(metric, centre, variance, counts[metric.key])
            if metric.skew_margins and not design.fresh_draws:
                defined = (each.pooled for each in repeats if each.number in values.index)
                margins = [metric.skew_margins(each, bounds[1] - centre) for each in defined]
                bounds = tuple(centre + np.mean(margins, axis=0))
        estimates[metric.key] = Estimate(centre, values.std(), *bounds)

    in_all = follow_up.weights if follow_up else weight
    return Performance(
        by_split=by_split,
        by_repeat=by_repeat,
        estimates=estimates,
        counts=counts,
        design=design,
        mix=Mix(*np.average(rows[["outcome", "predicted"]], axis=0, weights=in_all)),
        refitting=refitting,
        rows=rows,
    )


def by_median(metric: Metric, design: Design) -> bool:
    """Whether an estimate's ``mean`` is the median, since one small draw could rule a mean."""
    return metric.has_wild_values and design.fresh_draws


def _defined(values: pd.Series) -> pd.Series:
    """None of them if most are undefined: the few that are left would be the odd ones."""
    return values.dropna() if 2 * values.count() >= len(values) else values.head(0)


def patients_of(row: pd.Series, design: Design) -> np.ndarray:
    """Numbered from 0. A leaky protocol's rows may be invented, and get no interval."""
    return pd.factorize(row if design.patients is None or design.leaky else design.patients[row])[0]


def _case_weights(y: np.ndarray, design: Design) -> np.ndarray:
    if (mix := design.case_mix) is None:
        return np.ones(len(y))
    return np.where(y, mix / y.mean(), (1 - mix) / (1 - y.mean()))


def _weighted(rows: pd.DataFrame, weights: np.ndarray, design: Design) -> Weighted:
    y, predicted, score = (rows[name].to_numpy() for name in ("outcome", "predicted", "score"))
    prevalence, is_risk = design.prevalence or np.nan, bool(rows["is_probability"].iloc[0])
    follow_up = FollowUp.among(rows)
    return Weighted(
        y, predicted, score, weights, prevalence, follow_up, is_risk, design.is_published_risk
    )


def _repeats(rows: pd.DataFrame, design: Design) -> Iterator[_Repeat]:
    for number, its_rows in rows.groupby("repeat"):
        pooled = _weighted(its_rows, its_rows["weight"].to_numpy()[None], design)
        yield _Repeat(number, pooled, its_rows["fold"].to_numpy())


def _over_repeats(repeats: list[_Repeat], metrics: list[Metric]) -> tuple[pd.DataFrame, ...]:
    """The metrics of each split, and of each repeat."""
    per_fold = [metric for metric in metrics if not metric.needs_whole_repeat]
    splits, repeat_of_split, pooled_values = [], [], {}
    for number, pooled, fold in repeats:
        folds = pooled.under((fold == np.unique(fold)[:, None]) * pooled.counts)
        splits.append(np.column_stack([metric(folds) for metric in per_fold]))
        repeat_of_split += [number] * len(folds.counts)
        pooled_values[number] = {metric.key: metric(pooled)[0] for metric in metrics}

    by_split = pd.DataFrame(np.vstack(splits), repeat_of_split, keys(per_fold))
    by_repeat = pd.DataFrame.from_dict(pooled_values, orient="index")
    averaged = keys(metric for metric in metrics if metric.averages_folds)
    by_repeat[averaged] = by_split[averaged].groupby(level=0).mean()
    return by_split, by_repeat


def _refitting(rows: pd.DataFrame, auc: float, design: Design) -> float:
    if design.overlap is None or design.left_out:
        return 1
    share, patients = rows["outcome"].mean(), rows["patient"].nunique()
    return design.refitting or refitting_factor(auc, share * patients, (1 - share) * patients)


def _counts(rows: pd.DataFrame, metrics: list[Metric], design: Design) -> dict[str, Count]:
    """Each row counts once in all, and then each patient does."""
    shares = [1 / rows.groupby(key)[key].transform("size") for key in ("row", "patient")]
    counted = _weighted(rows, np.array(shares), design)
    if counted.follow_up:
        counted = replace(counted, counts=counted.counts * counted.follow_up.known, follow_up=None)
    confusion = counted.confusion
    return {metric.key: Count(*metric.rests_on(confusion)) for metric in metrics}


def _index_rows(rows: pd.DataFrame) -> RowIndex:
    repeat, split = (rows.groupby(by).ngroup().to_numpy() for by in ("repeat", ["repeat", "fold"]))
    return RowIndex(repeat, split, rows["patient"].to_numpy())


def _linearize(
    metric: Metric,
    repeats: list[_Repeat],
    index: RowIndex,
    by_split: pd.DataFrame,
    by_repeat: pd.DataFrame,
) -> Linearization:
    influence = np.concatenate([metric.influence(each.pooled, each.fold) for each in repeats])
    influence, repeat_values = np.where(np.isfinite(influence), influence, 0), by_repeat[metric.key]
    if metric.averages_folds:
        split_values = by_split[metric.key].to_numpy()
    else:  # A pooled metric has a pseudo-value for each split.
        deviations = np.bincount(index.split, influence) * len(by_split) / len(by_repeat)
        split_values = repeat_values[by_split.index].to_numpy() + deviations
    return Linearization(index, repeat_values.to_numpy(), split_values, influence)
