"""Scoring a part's held-out rows with a fitted family."""

import numpy as np
import pandas as pd

from hemobench.stages.fitting import FittedFamily
from hemobench.stages.parts import Part
from hemobench.stages.scored import ScoredSplits, by_kind


def score_part(part: Part, fitted: FittedFamily) -> ScoredSplits:
    """Every method's predictions."""
    keys = {"repeat": part.repeat, "fold": part.fold, "question": part.question}
    if not len(part.test):  # No held-out row has all of a formula's inputs.
        return ScoredSplits(pd.DataFrame(), by_kind(part.log)).keyed(**keys)
    by_method, models, rows = fitted.scores(part.test.X), fitted.models.values(), len(part.test)
    scores = np.concatenate(list(by_method.values()))
    predictions = {
        "method": np.repeat(list(by_method), rows),
        "row": np.tile(part.test.ids, len(models)),
        "outcome": np.tile(part.test.y, len(models)),
        "predicted": np.concatenate(fitted.calls(part.test.X, by_method)).astype(int),
        "score": scores,
        "is_probability": np.repeat([model.gives_risk for model in models], rows),
        "threshold": np.repeat([model.threshold_ for model in models], rows),
    }
    if follow_up := part.test.follow_up:
        predictions |= follow_up[np.tile(np.arange(rows), len(models))].columns()
    logs = by_kind([*part.log, *fitted.log, *fitted.held_out_log(part.test)])
    return ScoredSplits(pd.DataFrame(predictions), logs).keyed(**keys)
