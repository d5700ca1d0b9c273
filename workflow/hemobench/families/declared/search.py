"""Choosing a pipeline's settings by cross-validation within some rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from hemobench.evaluation.metrics import metric_called
from hemobench.evaluation.weighted import Weighted
from hemobench.families.declared.settings import CLASSIFIER, Pipeline
from hemobench.families.declared.steps import Search
from hemobench.stages.fitting import fit_settings
from hemobench.stages.parts import Part
from hemobench.stages.steps import through_step
from hemobench.tuning.folds import inner_folds


def held_out(prepared: Part, pipeline: Pipeline, seed: int) -> Weighted:
    """Fit the classifier on a part that has been through the steps, and score its test rows."""
    fitted, rows = fit_settings(prepared, pipeline, seed), prepared.test
    scores = fitted.scores(rows.X)
    (calls,), (score,) = fitted.calls(rows.X, scores), scores.values()
    return Weighted(
        rows.y, calls.astype(int), score, np.ones((1, len(rows))), follow_up=rows.follow_up
    )


class InnerSearch:
    """The best mean over the folds wins, and the first of those on a tie."""

    def __init__(self, search: Search, seed: int) -> None:
        self.pipeline = Pipeline(**search.pipeline).call(search.method)
        self.remaining, self.seed = search.remaining, seed

    def best_settings(self, part: Part) -> dict[str, dict[str, Any]]:
        rows, pipeline, rng = part.train, self.pipeline, np.random.default_rng(self.seed)
        grid = ParameterGrid(pipeline.search)
        candidates = [grid[at] for at in np.sort(rng.choice(len(grid), pipeline.candidates, False))]
        strata = rows.follow_up.strata if rows.follow_up else rows.y
        folds = inner_folds(strata, rows.groups, pipeline.search_folds, rng)
        shortfalls = np.zeros(len(candidates))
        for fold in () if folds is None else np.unique(folds):
            inner = Part(rows[folds != fold], rows[folds == fold], part.repeat, fold=int(fold))
            shortfalls += list(self._shortfalls(inner, candidates))
        self.best_ = candidates[int(shortfalls.round(12).argmin())]
        return pipeline.by_owner(self.best_)

    def _shortfalls(self, inner: Part, candidates: list[dict[str, Any]]) -> Iterator[float]:
        """Candidates that differ only in the classifier share their steps."""
        metric, steps = metric_called(self.pipeline.search_metric), self.pipeline.named_steps(None)
        prepared: dict[str, Part] = {}
        for tuned in map(self.pipeline.by_owner, candidates):
            if (key := repr(tuned | {CLASSIFIER: None})) not in prepared:
                prepared[key] = replace(inner, tuned=tuned)
                for name in self.remaining:
                    prepared[key] = through_step(prepared[key], name, steps[name], self.seed)
            (value,) = metric(
                held_out(replace(prepared[key], tuned=tuned), self.pipeline, self.seed)
            )
            yield metric.shortfall(value) if np.isfinite(value) else 1  # as if it had scored 0
