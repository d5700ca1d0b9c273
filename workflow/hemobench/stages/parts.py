"""What passes from stage to stage."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hemobench.data.cohort import Cohort
from hemobench.stats.censoring import FollowUp


@dataclass(frozen=True)
class Rows:
    """Some rows, with each one's id in the cohort (0 if it is synthetic) and its patient group."""

    X: pd.DataFrame
    y: np.ndarray
    ids: np.ndarray
    groups: np.ndarray
    follow_up: FollowUp | None = None
    strata: np.ndarray | None = None
    """The whole outcome, by which every question gets the same folds. Resampled rows have none."""

    @classmethod
    def of(cls, cohort: Cohort, mask: pd.Series) -> Rows:
        X, answers, groups = cohort.X[mask], cohort.answers[mask], cohort.groups[mask].to_numpy()
        y, ids = answers.y.to_numpy(), X.index.to_numpy()
        return cls(X.reset_index(drop=True), y, ids, groups, answers.follow_up, answers.strata)

    def __getitem__(self, which: np.ndarray) -> Rows:
        return Rows(
            self.X.iloc[which].reset_index(drop=True),
            self.y[which],
            self.ids[which],
            self.groups[which],
            self.follow_up[which] if self.follow_up else None,
            None if self.strata is None else self.strata[which],
        )

    def refit_censoring_model(self) -> Rows:
        """Return a copy whose censoring weights depend on these rows alone."""
        if not self.follow_up:
            return self
        return replace(self, follow_up=self.follow_up.fit_censoring_model(self.X, self.groups))

    @property
    def weights(self) -> np.ndarray:
        """The inverse probability of censoring weights, or ones if nothing is censored."""
        return self.follow_up.fitting_weights if self.follow_up else np.ones(len(self))

    @property
    def has_both_outcomes(self) -> bool:
        return len(set(self.y[self.weights > 0])) == 2

    def __len__(self) -> int:
        return len(self.y)


@dataclass(frozen=True)
class Part:
    """Training rows, held-out rows, and the steps fitted so far.

    Before the split, every row of the cohort or the draw counts as a training row.
    """

    train: Rows
    test: Rows
    repeat: int
    scheme: str = ""
    fold: int = 0
    question: int = 0
    laboratory: tuple[str, ...] = ()
    """The features that are laboratory tests."""
    steps: dict[str, Any] = field(default_factory=dict)
    """The fitted transformers, in order."""
    tuned: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The settings that a search has chosen for later steps and for the fit, by name."""
    log: tuple[NamedTuple, ...] = ()
    """What the report should know of the steps so far."""

    def seed(self, seed: int, step: str) -> int:
        return derive_seed(seed, step, self.scheme, self.repeat, self.fold)


def derive_seed(*keys: object) -> int:
    """A seed that depends on its keys alone, and so not on batch size, cores or job order."""
    return int.from_bytes(hashlib.sha256(repr(keys).encode()).digest()[:4]) >> 1
