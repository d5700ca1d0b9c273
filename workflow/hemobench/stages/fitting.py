"""Fitting a family once on a part, so that all its methods are scored from that fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from hemobench.config.component import BaseFamily
from hemobench.config.stage import FitStage
from hemobench.models.preprocessing import Encoder
from hemobench.stages.parts import Part, Rows


@dataclass(frozen=True)
class Training:
    """What a family's ``fit`` is given."""

    part: Part
    encoder: Encoder
    seed: int
    sensitivity: float | None

    def fit(self, model: Any) -> Any:
        rows = self.part.train
        followed = {"follow_up": rows.follow_up} if rows.follow_up else {}
        return model.fit(self._encoded, rows.y, groups=rows.groups, **followed)

    @cached_property
    def _encoded(self) -> np.ndarray:
        return self.encoder.transform(self.part.train.X)


@dataclass(frozen=True)
class FittedFamily:
    encoder: Encoder
    models: dict[str, Any]
    """Each method's classifier."""
    log: Sequence[NamedTuple] = ()
    """What the report should know of this fit. Records of one type become one table."""

    def scores(self, X: pd.DataFrame) -> dict[str, np.ndarray]:
        encoded = self.encoder.transform(X)
        return {method: model.score_samples(encoded) for method, model in self.models.items()}

    def calls(self, X: pd.DataFrame, scores: dict[str, np.ndarray]) -> list[np.ndarray]:
        """Which rows each method calls positive, given their scores."""
        encoded = self.encoder.transform(X)
        return [self.models[method].calls(encoded, each) for method, each in scores.items()]

    def held_out_log(self, rows: Rows) -> list[NamedTuple]:
        """What else the report should know of how it does on the test rows."""
        return []

    def pipeline(self, part: Part, method: str) -> Pipeline:
        """One method with the steps before it, ready for raw rows."""
        steps = [*part.steps.items(), ("encode", self.encoder), ("classify", self.models[method])]
        return Pipeline(steps)


def fit_family(part: Part, stage: FitStage) -> FittedFamily:
    """Fit a family on a part's training rows."""
    return fit_settings(part, stage.family, part.seed(stage.seed, stage.name), stage.sensitivity)


def fit_settings(
    part: Part, family: BaseFamily, seed: int, sensitivity: float | None = None
) -> FittedFamily:
    encoder = Encoder(gaps=family.takes_gaps).fit(part.train.X)
    fitting: Any = family.module("fitting")
    return fitting.fit(family, Training(part, encoder, seed, sensitivity))
