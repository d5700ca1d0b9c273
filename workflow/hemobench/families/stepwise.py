"""The search that ``bedside``, ``panel`` and the simple comparators share, on a part's rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from hemobench.models.additive import AdditiveLogistic, Scale, Terms, evened_by_patient, scales_of
from hemobench.models.calibration import TRUST_IN_LOG_ODDS, fit_blend, risk_threshold
from hemobench.models.preprocessing import Encoder
from hemobench.models.stepwise import ForwardSearch, Rung
from hemobench.registry import KERNEL_ROWS
from hemobench.stages.fitting import Training
from hemobench.tuning.folds import inner_folds, subsample

INNER_FOLDS = 5


@dataclass(frozen=True)
class Candidates:
    always: list[str]
    tests: dict[str, list[str]]
    """The features that come with each test."""
    costs: dict[str, float]
    most: int
    curves: bool = True
    ends_with_all: bool = False
    least_evidence: float = -np.inf

    @classmethod
    def alone(cls, X: pd.DataFrame, most: int, **more: Any) -> Self:
        """Each feature that varies and that most rows have, if there are any such."""
        usable = [
            name
            for name, values in X.items()
            if values.count() >= len(X) / 2 and values.nunique() > 1
        ]
        return cls([], {name: [name] for name in usable or X}, {}, most, **more)

    def features(self, tests: list[str]) -> list[str]:
        return [*self.always, *(name for test in tests for name in self.tests[test])]


@dataclass(frozen=True)
class Ladder:
    """The model after each test is added. It holds no training row."""

    encoder: Encoder
    scales: list[Scale]
    rungs: list[Rung]
    names: list[str]

    def tests(self, rung: int) -> list[str]:
        return [self.names[at] for at in self.rungs[rung].tests]

    def log_odds(self, X: pd.DataFrame) -> np.ndarray:
        values = Terms.of(self.encoder.transform(X), self.scales).values
        return np.array([rung.log_odds(values) for rung in self.rungs])


class Stepwise:
    """A search on the training rows, and the same search in each of their inner folds."""

    def __init__(self, training: Training, candidates: Candidates) -> None:
        self.training, self.candidates = training, candidates
        rng, names = np.random.default_rng(training.seed), list(candidates.tests)
        train = training.part.train
        known = np.flatnonzero(train.weights)
        sample = known[subsample(train.y[known], KERNEL_ROWS, rng)]
        rows, self.weights = train[sample], train.weights[sample]
        encoder = Encoder().fit(rows.X[candidates.features(names)])
        X = encoder.transform(rows.X)
        scales = scales_of(X, rows.groups, encoder.sources_, candidates.curves)
        terms = Terms.of(X, scales)
        feature = pd.Index(encoder.sources_)[terms.column]
        search = ForwardSearch(
            terms,
            self.weights * evened_by_patient(rows.groups),
            always=np.flatnonzero(feature.isin(candidates.always)),
            tests=[np.flatnonzero(feature.isin(each)) for each in candidates.tests.values()],
            costs=np.array([candidates.costs.get(name, 1) for name in names]),
            most=candidates.most,
            ends_with_all=candidates.ends_with_all,
            least_evidence=candidates.least_evidence,
        )
        everyone, folds = np.arange(len(rows)), inner_folds(rows.y, rows.groups, INNER_FOLDS, rng)
        self.ladder = Ladder(encoder, scales, list(search.rungs(everyone, rows.y)), names)
        self.y = rows.y
        # With one patient in a class nothing can be held out, and the rows score themselves.
        self.out_of_fold = (
            self.ladder.log_odds(rows.X)
            if folds is None
            else search.out_of_fold(everyone, rows.y, folds)
        )

    def model(self, rung: int) -> tuple[Encoder, AdditiveLogistic]:
        """Refitted on every row, and shrunk by as much as the inner folds found it too bold."""
        train, log_odds = self.training.part.train, self.out_of_fold[rung]
        (slope,), level = fit_blend(
            log_odds[:, None], self.y, TRUST_IN_LOG_ODDS, weights=self.weights
        )
        threshold = float(np.average(train.y, weights=train.weights))
        if sensitivity := self.training.sensitivity:
            threshold = risk_threshold(
                expit(level + slope * log_odds), self.y, sensitivity, self.weights
            )
        encoder = Encoder().fit(train.X[self.candidates.features(self.ladder.tests(rung))])
        model = AdditiveLogistic(
            encoder.sources_,
            curves=self.candidates.curves,
            shrinkage=float(slope),
            threshold=threshold,
        )
        return encoder, model.fit(
            encoder.transform(train.X), train.y, train.groups, follow_up=train.follow_up
        )
