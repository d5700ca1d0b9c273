"""The variance of a held-out estimate, or of the difference between two on the same rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtri

from hemobench.evaluation.intervals import Variance, Z, corrected_error, half_width

DRAWS_ASSUMED = 4
MEDIANS_SD_PER_IQR = 1.253 / 1.349
"""For normal values, what the SD must be replaced by to give the error of their median."""
PIPELINE_ALPHA, DEFAULT_ALPHA = 0.05, 0.0001
"""The levels at which splits must vary more than their patients explain, to add that variance.

A false detection can double an interval's width, so only a declared pipeline gets the lenient one.
"""


@dataclass(frozen=True)
class RowIndex:
    """For each prediction, the index from 0 of its repeat, its split and its patient."""

    repeat: np.ndarray
    split: np.ndarray
    patient: np.ndarray

    def sum_squares_by_split(self, values: np.ndarray) -> np.ndarray:
        """Sum ``values`` within each patient of each split, and return each split's squares."""
        group_of_row, split_of_group = self._patient_splits
        return np.bincount(split_of_group, np.bincount(group_of_row, values) ** 2)

    @cached_property
    def _patient_splits(self) -> tuple[np.ndarray, np.ndarray]:
        patient_count = self.patient.max() + 1
        group_of_row, groups = pd.factorize(self.split * patient_count + self.patient)
        return group_of_row, groups // patient_count


@dataclass(frozen=True)
class Linearization:
    """A metric's values in each repeat and split, and each prediction's influence on its repeat."""

    index: RowIndex
    by_repeat: np.ndarray
    by_split: np.ndarray
    influence: np.ndarray

    def __sub__(self, other: Linearization) -> Linearization:
        return Linearization(
            self.index,
            self.by_repeat - other.by_repeat,
            self.by_split - other.by_split,
            self.influence - other.influence,
        )

    def fill_undefined(self, value: float) -> Linearization:
        """Return a linearization in which each undefined repeat has this value."""
        is_undefined = np.isnan(self.by_repeat)
        if not is_undefined.any():
            return self
        return replace(self, by_repeat=np.where(is_undefined, value, self.by_repeat))

    def select_repeats(self, is_selected: np.ndarray) -> Linearization:
        """Return a copy in which the other repeats are undefined."""
        return replace(self, by_repeat=np.where(is_selected, self.by_repeat, np.nan))

    @cached_property
    def patient_variance(self) -> Variance:
        """The sum of squares of the patients' mean influences over the defined repeats."""
        is_defined = np.isfinite(self.by_repeat)
        influence = np.where(is_defined[self.index.repeat], self.influence, 0)
        by_patient = np.bincount(self.index.patient, influence)
        return Variance.of_patients(by_patient / max(is_defined.sum(), 1))

    def estimate_fit_variance(self, refitting: float, alpha: float) -> Variance:
        """Return the variance of the mean that is due to randomness in the fits themselves.

        That is the variance between splits beyond what their patients explain. It is near zero
        for most methods and noisy, so it counts only if a chi-squared test detects it.
        """
        is_defined = np.isfinite(self.by_split)
        if (split_count := is_defined.sum()) < 2:
            return Variance(0, 0)
        squares, freedom = self.index.sum_squares_by_split(self.influence), split_count - 1
        folds_per_repeat = len(self.by_split) / len(self.by_repeat)
        expected = refitting * folds_per_repeat**2 * squares[is_defined].mean()
        observed = self.by_split[is_defined].var(ddof=1)
        if observed * freedom <= expected * chdtri(freedom, alpha):
            return Variance(0, 0)
        return Variance((observed - expected) / split_count, freedom)


def estimate_split_variance(
    metric: Linearization, refitting: float, may_be_stochastic: bool
) -> Variance:
    """Return the variance over splits of one cohort: from its patients, and from the fits."""
    from_patients = metric.patient_variance.times(refitting)
    alpha = PIPELINE_ALPHA if may_be_stochastic else DEFAULT_ALPHA
    from_fits = metric.estimate_fit_variance(refitting, alpha)
    widening = (half_width(np.array(1), np.array(max(from_fits.freedom, 1) + 1)) / Z) ** 2
    return Variance(from_patients.value + widening * from_fits.value, from_patients.freedom)


def estimate_draw_variance(
    metric: Linearization, refitting: float, overlap: float, *, left_out: bool, of_median: bool
) -> Variance:
    """Return the variance over fresh draws: from who was tested, and from who was trained on."""
    values = pd.Series(metric.by_repeat)
    spread, draw_count = values.var(), values.count()
    if of_median and draw_count > 3:
        low, high = values.quantile([0.25, 0.75])
        spread = (MEDIANS_SD_PER_IQR * (high - low)) ** 2
        metric = metric.select_repeats(values.between(low, high).to_numpy())
    tested = metric.patient_variance.times(refitting)
    if draw_count < 2:
        return tested
    # A few draws say little of their spread, so it is drawn towards that of one draw's patients.
    expected = tested.value / (overlap if left_out else 1 / draw_count + overlap)
    spread = np.average([spread, expected], weights=[draw_count - 1, DRAWS_ASSUMED])
    error = corrected_error(spread, np.array(draw_count), overlap)
    drawn = float(half_width(error, np.array(draw_count + DRAWS_ASSUMED)) / Z) ** 2
    # A draw's own folds test the patients that it trains on, so their part is in its spread.
    value = drawn + tested.value if left_out else max(drawn, tested.value)
    return Variance(value, len(metric.influence))
