"""Scoring new patients with a saved model."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hemobench.config.outcome import Outcome
from hemobench.data.cells import as_typed
from hemobench.data.dictionary import Features
from hemobench.data.headers import names_an_id
from hemobench.data.reading import Status
from hemobench.data.summaries import summary_rows
from hemobench.data.table import Table
from hemobench.data.units import check_same_units
from hemobench.errors import InputError, listed
from hemobench.models.several import get_scorable_rows
from hemobench.own_code import blaming
from hemobench.saved.card import Card
from hemobench.saved.frame_reader import get_fitted_steps
from hemobench.saved.opening import SavedModel
from hemobench.stats.coherence import chosen, probabilities

FILLED_BUT_MISSING = (Status.UNREADABLE, Status.CODED_MISSING)
ROWS_AT_ONCE = 5_000
THREADS = 4
MAX_EXCESS_UNLISTED_SHARE = 0.1
SUMMARY = "this seems to be a row of means or totals, and no patient; "


@dataclass(frozen=True)
class Scored:
    """A table as a model has read it. Each part has every row."""

    table: Table
    features: Features
    refusals: pd.Series
    """Why a row has no prediction, or else empty."""
    score: pd.DataFrame
    call: pd.DataFrame
    """Both have a column for each question."""


def score_table(model: SavedModel, table: Table, confirmed: Collection[str] = ()) -> Scored:
    """``confirmed`` names the columns to accept although they seem to be in other units."""
    dictionary = model.card.dictionary
    features = dictionary.read(table)
    remedy = "name each such column with --confirm"
    check_same_units(table, features, model.card.quantiles, confirmed, remedy)

    refusals = _why_no_prediction(model, features.X)
    if table.reshaped:
        untested = table.reshaped.by_row["refusal"][table.rows]
        refusals = refusals.where(untested == "", untested)
    score, call = (each.reindex(table.rows) for each in _scored(model, features.X[refusals == ""]))
    return Scored(table, features, refusals, score, call.astype("Int64"))


def check_unlisted_categories(scored: Scored, card: Card, confirmed: Collection[str]) -> None:
    """Raise InputError if a column's share of unlisted values suggests other spellings."""
    for name, status in scored.features.statuses.drop(columns=confirmed, errors="ignore").items():
        line, is_unlisted = card.dictionary.columns[name], status == Status.UNLISTED
        training_share = card.shares.get(name, {}).get(str(line.unlisted), 0)
        if is_unlisted.mean() > training_share + MAX_EXCESS_UNLISTED_SHARE:
            first_row = scored.table.where(is_unlisted.idxmax())
            raise InputError(
                f"{is_unlisted.mean():.0%} of the column '{name}' matches none of the model's "
                f"categories, {listed(line.values)}, as in {first_row}. In training, "
                f"{training_share:.0%} was '{line.unlisted}'. Spell the cells as the model does "
                f"or, to count them as '{line.unlisted}', name the column with --confirm."
            )


def predict(model: SavedModel, table: Table, confirmed: Collection[str] = ()) -> pd.DataFrame:
    """One line for each row, in order, with its ids and a note of anything odd in it."""
    scored, card = score_table(model, table, confirmed), model.card
    table, features = scored.table, scored.features
    refusals = ("no prediction: " + scored.refusals + "; ").where(scored.refusals != "", "")
    note = refusals + np.where(summary_rows(table), SUMMARY, "") + _notes(features, card)
    results = _results(scored, card.outcome, model.pipeline[-1].gives_risk)
    results["note"] = note.str.removesuffix("; ")
    named = [*card.dictionary.ids, *(table.reshaped.keys if table.reshaped else ())]
    ids = [name for name in table.columns if name in named or names_an_id(name)]
    ids = [name for name in ids if name not in (*features.columns, *results)]
    out = pd.DataFrame({name: table.cells[name].map(as_typed) for name in ids} | results)
    return out.reset_index(drop="row" in out)


def _results(scored: Scored, outcome: Outcome | None, gives_risk: bool) -> dict[str, pd.Series]:
    kind, scores = "probability" if gives_risk else "score", scored.score.round(10)
    if not outcome or len(outcome.questions) == 1:
        return {kind: scores[0], "predicted": scored.call[0]}
    if not outcome.has_levels:
        parts = {kind: scores, "predicted": scored.call}
        return {
            f"{part}_{horizon:.10g}": columns[place]
            for part, columns in parts.items()
            for place, horizon in enumerate(outcome.horizon)
        }
    risks, calls = scored.score.to_numpy(), scored.call.fillna(0).to_numpy(int)
    places = pd.Series(chosen(risks, calls, outcome.kind, gives_risk), scores.index)
    names = outcome.levels if gives_risk else [each.name for each in outcome.questions]
    if gives_risk:
        scores = pd.DataFrame(probabilities(risks, outcome.kind).round(10), scores.index)
    predicted = places.map(dict(enumerate(outcome.levels))).where(scored.refusals == "")
    return {f"{kind}_{name}": scores[at] for at, name in enumerate(names)} | {
        "predicted": predicted
    }


def _why_no_prediction(model: SavedModel, X: pd.DataFrame) -> pd.Series:
    laboratory, is_scorable = model.card.dictionary.laboratory, get_scorable_rows(model.pipeline, X)
    reasons = {
        "the patient has no laboratory value": X[laboratory].isna().all(axis=1),
        "over half of the inputs are blank": X.isna().mean(axis=1) > 0.5,
        "the formula has a missing input or an undefined value": ~is_scorable,
    }
    return pd.Series(np.select(list(reasons.values()), list(reasons), ""), X.index, object)


def _scored(model: SavedModel, X: pd.DataFrame) -> list[pd.DataFrame]:
    """Each row's score and call. Code from outside the fixed list may not bear threads."""
    *steps, classifier = (step for _, step in get_fitted_steps(model.pipeline))

    def of_block(start: int) -> np.ndarray:
        prepared = X.iloc[start : start + ROWS_AT_ONCE]
        for step in steps:
            prepared = step.transform(prepared)
        scores = classifier.score_samples(prepared)
        return np.column_stack([scores, classifier.calls(prepared, scores)])

    with (
        blaming(f"Scoring with the model '{model.card.method}'"),
        ThreadPoolExecutor(1 if model.was_trusted else THREADS) as threads,
    ):
        blocks = list(threads.map(of_block, range(0, len(X), ROWS_AT_ONCE)))
    both = np.vstack(blocks or [np.empty((0, 2 * model.card.questions))])
    return [pd.DataFrame(half, X.index) for half in np.hsplit(both, 2)]


def _notes(features: Features, card: Card) -> pd.Series:
    """For each row, what was unreadable, what lies outside the training range, what was blank."""
    X = features.X
    notes, blank = np.full((2, len(X)), "", object)
    for name, status in features.statuses.items():
        line = card.dictionary.columns[name]
        is_category = line.type == "category"
        problem = "is not a category seen in training" if is_category else "is unreadable"
        notes[status == Status.UNREADABLE] += f"'{name}' {problem} and counts as missing; "
        notes[status == Status.UNLISTED] += (
            f"'{name}' was rare or unseen in training and counts as '{line.unlisted}'; "
        )
        notes[status == Status.CODED_MISSING] += (
            f"'{name}' has a value that the model takes as missing; "
        )
    for name, column in features.columns.items():
        if column.new_unit:
            notes[column.stated_unit] += f"'{name}' states a unit, and in training it had none; "
    for name, usual in card.quantiles.items():
        far = usual.far_outside(X[name])
        notes[far] += f"'{name}' is far outside the training range; "
        notes[usual.outside(X[name]) & ~far] += f"'{name}' is outside the training range; "
    for name, values in X.items():
        is_noted = name in features.statuses and features.statuses[name].isin(FILLED_BUT_MISSING)
        blank[values.isna() & np.logical_not(is_noted)] += f"'{name}', "
    blank_notes = [f"blank: {names.removesuffix(', ')}; " if names else "" for names in blank]
    return pd.Series(notes + np.array(blank_notes, object), X.index, object)
