"""Running one step of a chain: any scikit-learn transformer or imbalanced-learn sampler.

It is fitted on a part's training rows, labels included. Held-out rows are only transformed.
A step with ``get_row_mask`` drops the training and held-out rows that it cannot transform.
A search is a step too, which changes no row and chooses the settings of those after it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from hemobench.config.component import Step
from hemobench.config.outcome import CANT_WEIGH
from hemobench.config.stage import StepStage
from hemobench.errors import InputError
from hemobench.stages.facts import ExcludedRows
from hemobench.stages.parts import Part, Rows


def run_step(parts: Iterable[Part], stage: StepStage) -> Iterator[Part]:
    step = stage.step
    return (through_step(part, stage.name, step, stage.seed, **stage.options) for part in parts)


def through_step(part: Part, name: str, step: Step, seed: int, **options: Any) -> Part:
    step = step.with_settings(part.tuned.get(name, {})).call(name)
    estimator = step.build(part.seed(seed, name), **options)
    done = apply_step(part, name, estimator)
    return replace(done, log=(*done.log, *step.account(estimator)))


def apply_step(part: Part, name: str, estimator: Any) -> Part:
    if hasattr(estimator, "best_settings"):
        return replace(part, tuned=estimator.best_settings(part))
    if hasattr(estimator, "fit_resample"):
        if part.train.follow_up:
            raise InputError(f"The step '{name}' changes the rows, and {CANT_WEIGH}.")
        return replace(part, train=_resampled(part.train, estimator))
    train, test = part.train, part.test
    if hasattr(estimator, "set_output"):
        estimator.set_output(transform="pandas")
    groups = {"groups": train.groups} if has_fit_parameter(estimator, "groups") else {}
    y = None if train.follow_up else train.y  # A step would take the censored for negatives.
    train = replace(train, X=pd.DataFrame(estimator.fit_transform(train.X, y, **groups)))
    if hasattr(estimator, "get_row_mask"):
        train = train[estimator.get_row_mask(part.train.X)]
        test = test[estimator.get_row_mask(test.X)]
        if excluded_count := len(part.test) - len(test):
            part = replace(part, log=(*part.log, ExcludedRows(excluded_count)))
    if len(test):
        test = replace(test, X=pd.DataFrame(estimator.transform(test.X)))
    return replace(part, train=train, test=test, steps=part.steps | {name: estimator})


def _resampled(rows: Rows, sampler: Any) -> Rows:
    """A copied row stays its patient's. An invented row is a patient of its own."""
    X, y = sampler.fit_resample(rows.X, rows.y)
    source = getattr(sampler, "sample_indices_", None)
    if source is None:
        source = _sources(_fingerprints(rows.X, rows.y), _fingerprints(X, y))
    is_real = source >= 0
    unused_groups = min(rows.groups.min(), 0) - 1 - np.arange(len(y))
    ids = np.where(is_real, rows.ids[source], 0)
    groups = np.where(is_real, rows.groups[source], unused_groups)
    return Rows(X.reset_index(drop=True), np.asarray(y), ids, groups)


def _fingerprints(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    numbers = X.astype(dict.fromkeys(X.select_dtypes("number"), float))
    return pd.util.hash_pandas_object(numbers.set_axis(np.asarray(y, int)), index=True).to_numpy()


def _sources(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Each row's earlier position, or -1. Rows that were equal are matched in turn."""
    positions = defaultdict(list)
    for position, fingerprint in enumerate(before):
        positions[fingerprint].append(position)
    turns = {fingerprint: cycle(equal) for fingerprint, equal in positions.items()}
    return np.array([next(turns[each]) if each in turns else -1 for each in after])
