"""A model for each of an outcome's questions, with their risks made to agree."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from hemobench.config.outcome import Kind
from hemobench.stats.coherence import coherent


def get_scorable_rows(pipeline: Pipeline, X: pd.DataFrame) -> np.ndarray:
    """Return the mask of the rows of ``X`` that ``pipeline`` scores: a formula needs its inputs."""
    masks = [step.get_row_mask(X) for _, step in pipeline.steps if hasattr(step, "get_row_mask")]
    return np.all([np.ones(len(X), bool), *masks], axis=0)


class _Several(BaseEstimator):
    """Its scores and its calls have a column for each question."""

    gives_risk: bool
    threshold_: np.ndarray

    def fit(self, X: Any, y: Any) -> None:
        raise NotImplementedError("Its parts are fitted one by one.")

    def get_row_mask(self, X: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError

    def calls(self, X: Any, scores: np.ndarray) -> np.ndarray:
        return scores > self.threshold_


class SeveralQuestions(_Several):
    """Each pipeline is fitted already, and takes the rows as they were read."""

    def __init__(self, pipelines: list[Pipeline], kind: str) -> None:
        self.pipelines = pipelines
        self.kind = kind
        self.gives_risk = pipelines[0][-1].gives_risk
        self.holds_training_rows = pipelines[0][-1].holds_training_rows
        self.threshold_ = np.array([each[-1].threshold_ for each in pipelines])

    def get_row_mask(self, X: pd.DataFrame) -> np.ndarray:
        return get_scorable_rows(self.pipelines[0], X)

    def score_samples(self, X: pd.DataFrame) -> np.ndarray:
        scores = np.column_stack([each.score_samples(X) for each in self.pipelines])
        return coherent(scores, Kind(self.kind)) if self.gives_risk else scores


class SeveralRecalibrated(_Several):
    """``lines`` recalibrates each question of a frozen model."""

    gives_risk = True

    def __init__(self, classifier: _Several, lines: list[Any], kind: str) -> None:
        self.classifier = classifier
        self.lines = lines
        self.kind = kind
        self.threshold_ = np.array([line.threshold_ for line in lines])

    def get_row_mask(self, X: pd.DataFrame) -> np.ndarray:
        return self.classifier.get_row_mask(X)

    def risks(self, scores: np.ndarray) -> np.ndarray:
        risks = [line.risks(column) for line, column in zip(self.lines, scores.T, strict=True)]
        return coherent(np.column_stack(risks), Kind(self.kind))

    def score_samples(self, X: pd.DataFrame) -> np.ndarray:
        return self.risks(self.classifier.score_samples(X))
