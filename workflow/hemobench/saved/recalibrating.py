"""Models that are made from another's scores, and not from training rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from hemobench.config.dictionary import Column
from hemobench.config.outcome import Outcome
from hemobench.data.answers import Answers
from hemobench.data.decimals import only_mark_in
from hemobench.data.dictionary import Dictionary
from hemobench.data.table import Table
from hemobench.errors import InputError
from hemobench.models.preprocessing import Encoder
from hemobench.models.recalibrated import GivenRisk, Recalibrated
from hemobench.models.several import SeveralRecalibrated
from hemobench.saved.card import Card
from hemobench.saved.opening import SavedModel

RECALIBRATED = ", recalibrated"


def model_of_risks(table: Table, name: str) -> SavedModel:
    """A stand-in for the model that a column of risks came from. It has no threshold of its own."""
    table.require([name])
    if table[name].kind != "number":
        raise InputError(
            f"The column '{name}' holds no risks, since it is not a column of numbers."
        )
    in_cells = bool((table[name].unit == "%").any())
    is_percent = in_cells or "%" in name or table.units.get(name) == "%"
    dictionary = Dictionary(
        columns={name: Column(type="number", unit="%" if is_percent else None)},
        features=[name],
        laboratory=[name],
        decimal=table.decimal or only_mark_in(table),
    )
    risks = dictionary.read(table, training=True).X
    whole = 100 if is_percent else 1
    if is_percent and not in_cells and risks[name].max() <= 1:
        raise InputError(
            f"The header '{name}' says %, but no risk is over 1. If 0.5 means 50%, take the % out "
            "of the header. If it means 0.5%, divide the column by 100 as well."
        )
    if (wrong := (risks[name] < 0) | (risks[name] > whole)).any():
        raise InputError(
            f"A risk lies from 0 to {whole}, but '{name}' is outside that in "
            f"{table.where(wrong.idxmax())}. Blank any code for a missing value. If these are "
            "percentages, put a % in the column's header."
        )
    steps = [
        ("encode", Encoder().fit(pd.DataFrame({name: [0.0]}))),
        ("classify", GivenRisk(whole, 0.5)),
    ]
    card = Card(
        method=name, threshold=0.5, holds_training_rows="no", dictionary=dictionary, quantiles={}
    )
    return SavedModel(Pipeline(steps), card)


def recalibration(
    classifier: Any,
    scores: np.ndarray,
    answers: Answers,
    thresholds: np.ndarray,
    is_a_risk_to_act_on: bool,
) -> Recalibrated | SeveralRecalibrated:
    """``scores`` has a column for each question."""
    lines = []
    for each, score, threshold in zip(answers.to_each_question, scores.T, thresholds, strict=True):
        weights = each.follow_up.fitting_weights if each.follow_up else None
        line, y = Recalibrated(classifier), each.y.to_numpy()
        lines.append(line.fit_scores(score, y, float(threshold), is_a_risk_to_act_on, weights))
    return SeveralRecalibrated(classifier, lines, classifier.kind) if lines[1:] else lines[0]


def recalibrated(
    model: SavedModel, fitted: Recalibrated | SeveralRecalibrated, outcome: Outcome
) -> SavedModel:
    """A new model, which shares the original's fitted parts and changes none of them."""
    *steps, (name, _) = model.pipeline.steps
    threshold = np.asarray(fitted.threshold_).tolist()
    changes = {"method": model.card.method + RECALIBRATED, "threshold": threshold}
    if model.card.outcome and not outcome.has_levels:  # Its risks are now of this outcome.
        changes |= {"outcome": outcome, "question": outcome.in_words()}
    card = Card(**model.card.model_dump(exclude={"format", "written_by"}) | changes)
    return replace(model, pipeline=Pipeline([*steps, (name, fitted)]), card=card)
