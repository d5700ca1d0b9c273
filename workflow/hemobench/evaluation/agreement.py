"""How well the grade or class that a method chooses agrees with the true one."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from hemobench.config.outcome import Kind, Outcome
from hemobench.evaluation.intervals import Count, Variance, interval
from hemobench.evaluation.metrics import ACCURACY, KAPPA, WEIGHTED_KAPPA, Metric
from hemobench.evaluation.performance import Design, Estimate, patients_of
from hemobench.stats.coherence import chosen


@dataclass(frozen=True)
class Agreement:
    confusion: np.ndarray
    """The mean over repeats, with a row for each true value and a column for each chosen one."""
    estimates: dict[str, Estimate]

    @property
    def by_metric(self) -> dict[Metric, Estimate]:
        metrics = (ACCURACY, KAPPA, WEIGHTED_KAPPA)
        return {each: self.estimates[each.key] for each in metrics if each.key in self.estimates}


def side_by_side(by_question: list[pd.DataFrame], column: str) -> np.ndarray:
    return np.column_stack([rows[column] for rows in by_question])


def have_the_same_rows(by_question: list[pd.DataFrame]) -> bool:
    """They don't where a leaky protocol has resampled the rows before splitting them."""
    first, *others = (rows[["repeat", "fold", "row"]].to_numpy() for rows in by_question)
    return bool(first[:, -1].all()) and all(np.array_equal(first, each) for each in others)


def agreement(
    by_question: list[pd.DataFrame], outcome: Outcome, design: Design, refitting: float = 1
) -> Agreement:
    """``by_question`` has one method's predictions of the same rows for each question."""
    y, scores, calls = map(partial(side_by_side, by_question), ("outcome", "score", "predicted"))
    rows, size = by_question[0], len(outcome.levels)
    true = chosen(y, y, outcome.kind, are_risks=False)
    called = chosen(scores, calls, outcome.kind, rows["is_probability"].iloc[0])
    repeats, patients = rows.groupby("repeat").indices.values(), patients_of(rows["row"], design)
    apart = abs(np.arange(size) - np.arange(size)[:, None])
    measures = {ACCURACY: partial(_accuracy, apart == 0)}
    if outcome.kind == Kind.GRADES:
        measures[WEIGHTED_KAPPA] = partial(_kappa, apart**2)
    else:
        measures[KAPPA] = partial(_kappa, apart > 0)
    estimates = {}
    for metric, measure in measures.items():
        values, influence = np.empty(len(repeats)), np.empty(len(rows))
        for place, its in enumerate(repeats):
            values[place], influence[its] = measure(true[its], called[its])
        tested = Variance.of_patients(np.bincount(patients, influence) / len(repeats))
        variance = tested.times(refitting)
        count = Count(rows["row"].nunique(), patients.max() + 1)
        bounds = () if design.leaky else interval(metric, values.mean(), variance, count)
        estimates[metric.key] = Estimate(values.mean(), pd.Series(values).std(), *bounds)
    confusion = np.bincount(true * size + called, minlength=size**2).reshape(size, size)
    return Agreement(confusion / len(repeats), estimates)


def _accuracy(
    is_right: np.ndarray, true: np.ndarray, called: np.ndarray
) -> tuple[float, np.ndarray]:
    right = is_right[true, called]
    return right.mean(), (right - right.mean()) / len(right)


def _kappa(cost: np.ndarray, true: np.ndarray, called: np.ndarray) -> tuple[float, np.ndarray]:
    """Cohen's, for these costs of disagreeing, and each row's influence on it."""
    truths, calls = (np.bincount(each, minlength=len(cost)) / len(each) for each in (true, called))
    observed, expected = cost[true, called].mean(), truths @ cost @ calls
    on_observed = cost[true, called] - observed
    on_expected = (cost @ calls)[true] + (truths @ cost)[called] - 2 * expected
    influence = (observed * on_expected / expected - on_observed) / expected / len(true)
    return 1 - observed / expected, influence
