from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hemobench.data.privacy import telling_cells
from hemobench.families.bedside.settings import METHOD, Bedside, Category, Intercept, Term
from hemobench.families.stepwise import Candidates, Stepwise
from hemobench.models.additive import AdditiveLogistic, rounded
from hemobench.models.preprocessing import Encoder
from hemobench.stages.fitting import FittedFamily, Training

LEAST_EVIDENCE = -2.0
"""As a log Bayes factor: an input is left out if the odds against it are over 7 to 1."""


def fit(settings: Bedside, training: Training) -> FittedFamily:
    training = _without_telling_cells(training)
    X = training.part.train.X
    candidates = Candidates.alone(X, settings.max_inputs, least_evidence=LEAST_EVIDENCE)
    encoder, model = Stepwise(training, candidates).model(rung=-1)
    log: list[NamedTuple] = [
        Intercept(model.intercept_),
        *_terms(encoder, model, encoder.transform(X)),
        *(Category(name, level) for name, levels in encoder.levels_.items() for level in levels),
    ]
    return FittedFamily(encoder, {METHOD: model}, log)


def _without_telling_cells(training: Training) -> Training:
    """They become gaps. To leave their terms out would not do, since the others' sum tells them."""
    rows = training.part.train
    with_an_outcome = pd.Series(rows.groups).where(rows.weights > 0)
    X = rows.X.mask(telling_cells(rows.X, with_an_outcome))
    return replace(training, part=replace(training.part, train=replace(rows, X=X)))


def _terms(encoder: Encoder, model: AdditiveLogistic, X: np.ndarray) -> Iterator[Term]:
    for at, (name, scale) in enumerate(zip(encoder.sources_, model.scales, strict=True)):
        level = encoder.names_[at].removeprefix(f"{name}=") if name in encoder.levels_ else None
        seen = X[~np.isnan(X[:, at]), at].clip(scale.low, scale.high)
        quartiles = np.quantile(seen if seen.size else scale.usual, [0.25, 0.75])
        lower, upper = (rounded(each, scale.digits) for each in quartiles)
        yield Term(name, level, *scale, model.lines_[at], model.curves_[at], lower, upper)
