"""How often the intervals cover the truth, and how wide they are, in simulated cohorts.

The truth is how the logistic regression fitted on a whole cohort does on new patients. Over draws,
it is the mean for a model fitted on that many. A width is the intervals' mean width over that of
the central 95% of the errors. COHORTS=200 in the environment makes the run shorter, and
CASES=REGEX selects cases by name.
"""

import os
import re
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import expit

from hemobench.evaluation.comparisons import gain_of
from hemobench.evaluation.metrics import (
    AUC,
    BRIER,
    CALIBRATION_SLOPE,
    SENSITIVITY,
    applicable,
    net_benefit_at,
)
from hemobench.evaluation.performance import Design, measure
from hemobench.evaluation.weighted import Weighted
from hemobench.tuning.folds import assign_folds, hold_out

SHIFT = (0.9, 0.6, 0.5, 0.3, 0, 0)
NEW_PATIENTS = 20_000
DRAWN, POOL = (21, 30), 747
THRESHOLDS = (0.2,)
METRICS = applicable(is_risk=True, has_prevalence=False, thresholds=THRESHOLDS)


@dataclass(frozen=True)
class Case:
    patients: int
    repeats: int
    prevalence: float = 0.2
    folds: int = 5
    features: int = len(SHIFT)
    rows_each: int = 1
    test_share: float | None = None
    scored_on: str = "folds"
    """Or "external" patients, or the folds of each of some "draws", or the "rest" beside each."""
    signal: float = 1
    """A multiplier of the features' shifts."""
    comparators: tuple[str, ...] = ()
    """Keys of ``COMPARATORS``. With any, the gains over them are measured, and not the metrics."""
    is_stochastic: bool = False
    """Whether each fit uses two random features. The truth is then the mean over its seeds."""
    is_skewed: bool = False
    """Whether the only feature is a log-normal marker, which the model takes as linear."""


COMPARATORS = {
    "nested": [0, 1, 2, 3],
    "same signal": [0, 1, 2, 3, 4],
    "weak": [0, 4],
    "disjoint": [0, 2, 3, 4],
    "formula": [0, 1],
}
"""The columns of each comparator. The formula is not fitted, and lacks a third of the patients."""
FORMULA_WEIGHTS = (-1.8, 0.9)
GAIN_METRICS = [AUC, BRIER, SENSITIVITY, net_benefit_at(THRESHOLDS[0])]


SMALL = {"prevalence": 21 / 51, "folds": 10}
KINDS = {
    **{f"{size:,} patients": Case(size, 1) for size in (300, 750, 5000)},
    "51 patients": Case(51, 1, **SMALL),
    "51 patients, 28 features": Case(51, 1, features=28, **SMALL),
    "300 patients, 10 events": Case(300, 1, prevalence=1 / 30),
    "150 patients, 4 rows each": Case(150, 1, rows_each=4),
    "300 patients, 80-20": Case(300, 1, test_share=0.2),
}
CASES = {
    **{f"{name}, x{n}": replace(case, repeats=n) for name, case in KINDS.items() for n in (1, 5)},
    "100 external patients": Case(100, 1, scored_on="external"),
    "2 draws of 51": Case(POOL, 2, scored_on="draws", **SMALL),
    "2 draws of 51, the rest": Case(POOL, 2, scored_on="rest", **SMALL),
    "20 draws of 51": Case(POOL, 20, scored_on="draws", **SMALL),
    "20 draws of 51, the rest": Case(POOL, 20, scored_on="rest", **SMALL),
}
PAIRED = {"comparators": tuple(COMPARATORS)}
CASES |= {
    **{
        f"gain, {size} patients, x{n}": Case(size, n, **PAIRED)
        for size in (100, 300, 1500)
        for n in (1, 5)
    },
    "gain, 150 patients, 4 rows each": Case(150, 1, rows_each=4, **PAIRED),
    "gain, 300 patients, 80-20": Case(300, 5, test_share=0.2, **PAIRED),
    "gain, AUC near 1": Case(150, 1, signal=2.5, **PAIRED),
    "gain, 200 external patients": Case(200, 1, scored_on="external", **PAIRED),
    "gain, 10 draws of 51": Case(POOL, 10, scored_on="draws", **SMALL, **PAIRED),
    **{f"stochastic, x{n}": Case(1500, n, is_stochastic=True) for n in (1, 2, 5)},
    "stochastic gain, x2": Case(1500, 2, is_stochastic=True, comparators=("nested",)),
    **{f"skewed marker, x{n}": Case(349, n, is_skewed=True) for n in (1, 5)},
    "skewed marker, external": Case(349, 1, is_skewed=True, scored_on="external"),
}


def sample(case, patients, rng):
    """Features with a column of ones, outcomes, and each row's patient."""
    y = np.zeros(patients, int)
    while y.sum() < 5:  # hemobench takes no cohort with fewer events
        y = (rng.random(patients) < case.prevalence).astype(int)
    who, drift = np.repeat(np.arange(patients), case.rows_each), 0.4 * (case.rows_each > 1)
    noise = np.sqrt(1 - drift**2) * rng.normal(size=(patients, case.features))[who]
    noise += drift * rng.normal(size=noise.shape)
    shift = case.signal * np.pad(SHIFT, (0, case.features - len(SHIFT)))
    features = noise + np.outer(y[who], shift)
    if case.is_skewed:
        features = np.exp(features[:, :1]) / 3
    return np.column_stack([np.ones(len(who)), features]), y[who], who


def ridge_logistic(X, y):
    """By Newton's method, since the simulation fits thousands."""
    weights, penalty = np.zeros(X.shape[1]), np.diag([0.0] + [1] * (X.shape[1] - 1))
    for _ in range(7):
        p = expit(X @ weights)
        weights += np.linalg.solve(
            (X.T * p * (1 - p)) @ X + penalty, X.T @ (y - p) - penalty @ weights
        )
    return weights


def fit_columns(X, y, columns):
    weights = np.zeros(X.shape[1])
    weights[columns] = ridge_logistic(X[:, columns], y)
    return weights


def list_feature_pairs(case):
    return [[0, *pair] for pair in combinations(range(1, case.features + 1), 2)]


def fit_method(case, method, X, y, rng):
    """Return the coefficients of a comparator, or of the model if ``method`` is None."""
    if method == "formula":
        return np.pad(FORMULA_WEIGHTS, (0, X.shape[1] - len(FORMULA_WEIGHTS)))
    if method:
        return fit_columns(X, y, COMPARATORS[method])
    if case.is_stochastic:
        return fit_columns(X, y, rng.choice(list_feature_pairs(case)))
    return ridge_logistic(X, y)


def true_values(case, weights, new):
    X, y, _ = new
    risk = expit(X @ weights)
    scored = Weighted(y, 1 * (risk > case.prevalence), risk, np.ones((1, len(y))))
    return {m.key: m(scored)[0] for m in (GAIN_METRICS if case.comparators else METRICS)}


def compute_truth(case, method, X, y, new, rng):
    """Return the metrics in ``new`` patients of the method fitted on ``X`` and ``y``."""
    if method or not case.is_stochastic:
        return true_values(case, fit_method(case, method, X, y, rng), new)
    models = (fit_columns(X, y, columns) for columns in list_feature_pairs(case))
    return average_truths([true_values(case, model, new) for model in models])


def average_truths(truths):
    """Return each metric's mean, but the slope's median, which one flat model can't dominate."""
    by_metric = pd.DataFrame(truths).items()
    return {
        key: values.median() if key == CALIBRATION_SLOPE.key else values.mean()
        for key, values in by_metric
    }


def drawn(y, rng):
    sides = zip((1, 0), DRAWN, strict=True)
    return np.concatenate([rng.choice(np.flatnonzero(y == side), n, False) for side, n in sides])


def splits(case, y, who, rng):
    """The training and the test rows of each split of one repeat."""
    rows = drawn(y, rng) if case.scored_on in ("draws", "rest") else np.arange(len(y))
    if case.scored_on == "rest":
        return [(rows, np.setdiff1d(np.arange(len(y)), rows))]
    if case.test_share:
        tests = [hold_out(y, who, case.test_share, rng)]
    else:
        tests = assign_folds(y[rows], who[rows], case.folds, rng) == np.arange(case.folds)[:, None]
    return [(rows[~test], rows[test]) for test in tests]


def design_of(case, who):
    design = Design(
        None, thresholds=THRESHOLDS, patients=pd.Series(who), is_pipeline=case.is_stochastic
    )
    if case.scored_on == "external":
        return design
    if case.scored_on == "folds":
        share = case.test_share or 1 / case.folds
        return replace(design, overlap=share / (1 - share))
    design = replace(design, overlap=sum(DRAWN) / (POOL - sum(DRAWN)), fresh_draws=True)
    rest = case.scored_on == "rest"
    return replace(design, left_out=rest, case_mix=case.prevalence if rest else None)


def measure_method(case, method, cohort, training, keyed_splits, rng):
    """Return the held-out performance. The training rows of each split index ``training``."""
    (X, y, who), (training_X, training_y) = cohort, training
    columns = []
    for *keys, train, test in keyed_splits:
        model = fit_method(case, method, training_X[train], training_y[train], rng)
        columns.append(np.broadcast_arrays(*keys, test, X[test] @ model))
    repeat, fold, row, log_odds = map(np.concatenate, zip(*columns, strict=True))
    frame = pd.DataFrame({"repeat": repeat, "fold": fold, "row": row, "outcome": y[row]})
    risk, design = expit(log_odds), design_of(case, who)
    frame = frame.assign(score=risk, predicted=1 * (risk > case.prevalence), is_probability=True)
    if method == "formula":
        frame, design = frame[who[row] % 3 > 0], replace(design, refitting=1, is_formula=True)
    return measure(frame, design, only=GAIN_METRICS[1:] if case.comparators else ())


def simulate_cohort(case, rng):
    """Return each method's performance, and the features and outcomes of its final fit."""
    cohort = X, y, who = sample(case, case.patients, rng)
    if case.scored_on == "external":
        training = sample(case, 300, rng)[:2]
        keyed_splits = [(0, 0, slice(None), np.arange(len(y)))]
    else:
        training = X, y
        keyed_splits = [
            (repeat, fold, *split)
            for repeat in range(case.repeats)
            for fold, split in enumerate(splits(case, y, who, rng))
        ]
    by_method = {
        method: measure_method(case, method, cohort, training, keyed_splits, rng)
        for method in (None, *case.comparators)
    }
    return by_method, training


def truth_over_draws(case, method, new, rng):
    X, y, _ = sample(case, NEW_PATIENTS, rng)
    draws = (drawn(y, rng) for _ in range(400))
    return average_truths([compute_truth(case, method, X[i], y[i], new, rng) for i in draws])


def coverage(case, cohorts):
    """For each metric or gain, the share of the intervals that hold the truth, and their width."""
    rng, lines = np.random.default_rng(case.patients + case.repeats), []
    new = sample(replace(case, rows_each=1), max(NEW_PATIENTS, 20 * case.patients), rng)
    methods = (None, *case.comparators)
    over_draws = case.scored_on in ("draws", "rest") and {
        method: truth_over_draws(case, method, new, rng) for method in methods
    }
    for _ in range(cohorts):
        by_method, training = simulate_cohort(case, rng)
        truth = over_draws or {
            each: compute_truth(case, each, *training, new, rng) for each in methods
        }
        if not case.comparators:
            lines += [
                (key, truth[None][key], each) for key, each in by_method[None].estimates.items()
            ]
        for method, metric in product(case.comparators, GAIN_METRICS):
            true_gain = metric.direction * (truth[None][metric.key] - truth[method][metric.key])
            gain = gain_of(by_method[None], by_method[method], metric)
            lines.append((f"{metric.key} over {method}", true_gain, gain.estimate))
    return coverage_and_width(lines)


def coverage_and_width(found):
    """``found`` has a metric's key, its truth and its estimate, for each cohort and metric."""
    lines = [
        (key, mean - truth, low <= truth <= high, high - low)
        for key, truth, (mean, _, low, high) in found
        if np.isfinite(mean)
    ]
    by_metric = pd.DataFrame(lines, columns=["metric", "error", "held", "width"]).groupby("metric")
    errors = by_metric["error"].quantile(0.975) - by_metric["error"].quantile(0.025)
    return pd.DataFrame(
        {"coverage": by_metric["held"].mean(), "width": by_metric["width"].mean() / errors}
    )


def main():
    cases = {
        name: case for name, case in CASES.items() if re.search(os.environ.get("CASES", ""), name)
    }
    cohorts = [int(os.environ.get("COHORTS", 1000))] * len(cases)
    with ProcessPoolExecutor() as pool:
        for name, found in zip(cases, pool.map(coverage, cases.values(), cohorts), strict=True):
            main_keys = [AUC.key, BRIER.key, CALIBRATION_SLOPE.key]
            shown = [
                "{} {:.1%}, width {:.2f}".format(key, *found.loc[key])
                for key in (found.index if cases[name].comparators else main_keys)
            ]
            lowest = f"lowest {found['coverage'].min():.1%} ({found['coverage'].idxmin()})"
            print(f"{name}: {'; '.join(shown)}; {lowest}", flush=True)
