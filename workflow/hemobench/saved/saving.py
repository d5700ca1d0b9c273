"""Saving the models that were fitted on the whole cohort."""

import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import skops.io
from sklearn.pipeline import Pipeline

from hemobench.config.dictionary import Column
from hemobench.config.writing import question_in
from hemobench.data.cohort import Cohort
from hemobench.data.dictionary import Dictionary
from hemobench.data.units import ranges_of
from hemobench.errors import InputError
from hemobench.files import replacing
from hemobench.models.preprocessing import Encoder, Imputer, SomeColumns
from hemobench.models.several import SeveralQuestions, get_scorable_rows
from hemobench.own_code import blaming
from hemobench.saved.card import Card
from hemobench.saved.contents import Pickled, add_own_code, infer_holds_training_rows
from hemobench.saved.equation import logistic_equation
from hemobench.saved.frame_reader import get_fitted_steps, prepend_reader
from hemobench.saved.listing import SavedMethod, SavedModels
from hemobench.saved.opening import SavedModel, load_model
from hemobench.stages.fitting import FittedFamily
from hemobench.stages.parts import Part
from hemobench.stages.scored import by_kind

ROWS_RESCORED = 50


def save_models(
    fits: Iterable[tuple[Part, FittedFamily]],
    methods: list[str],
    equation_method: str | None,
    cohort: Cohort,
    folder: Path,
    declared: Collection[str] = (),
) -> SavedModels:
    """A ``declared`` method may hold anything. If it can't be saved, its audit still stands."""
    fits = list(fits)
    logs = by_kind(record for _, each in fits for record in each.log)
    by_question: dict[str, list[Pipeline]] = {}
    for part, fitted in fits:
        for name in fitted.models:
            by_question.setdefault(name, []).append(fitted.pipeline(part, name))
    pipelines = {name: _as_one(each, cohort) for name, each in by_question.items()}
    saved, unsaved = [], {}
    for method in methods:
        try:
            path, is_declared = folder / f"{method}.skops", method in declared
            saved.append(save_model(pipelines[method], method, cohort, path, is_declared))
        except InputError as error:
            if method not in declared:
                raise
            unsaved[method] = str(error)
    equation = logistic_equation(pipelines[equation_method]) if equation_method else None
    return SavedModels(saved, unsaved, logs, equation)


def _as_one(by_question: list[Pipeline], cohort: Cohort) -> Pipeline:
    if len(by_question) == 1:
        return by_question[0]
    several = SeveralQuestions(by_question, str(cohort.outcome.kind))
    inputs = (name for each in by_question for name in _inputs_of(each, cohort))
    return Pipeline([("columns", SomeColumns(list(dict.fromkeys(inputs)))), ("classify", several)])


def _inputs_of(pipeline: Pipeline, cohort: Cohort) -> list[str]:
    return getattr(pipeline[0], "inputs_", list(cohort.X))


def _as_the_model_reads(pipeline: Pipeline, cohort: Cohort) -> tuple[Dictionary, pd.DataFrame]:
    """Return the model's dictionary, without rare values, and its training values.

    A category that the model takes as missing is missing in both.
    """
    dictionary = cohort.dictionary.only(_inputs_of(pipeline, cohort))
    X = cohort.X.loc[cohort.in_main_file, dictionary.features]
    lines = {name: Column(**line) for name, line in cohort.public_config["columns"].items()}
    first = pipeline[0].encoder_ if isinstance(pipeline[0], Imputer) else pipeline[0]
    for name, known in first.levels_.items() if isinstance(first, Encoder) else ():
        if 0 < len(known) < len(lines[name].values):
            lines[name], X[name] = lines[name].with_only(known), X[name].cat.set_categories(known)
    return dictionary.model_copy(update={"columns": lines}), X


def _one_or_each(values: Any) -> float | list[float]:
    return np.squeeze(values).tolist()


def save_model(
    pipeline: Pipeline, method: str, cohort: Cohort, path: Path, is_declared: bool = False
) -> SavedMethod:
    dictionary, X = _as_the_model_reads(pipeline, cohort)
    answers, classifier = cohort.answers[cohort.in_main_file], pipeline[-1]
    once_each = X[~cohort.groups[X.index].duplicated()]
    card = Card(
        method=method,
        threshold=_one_or_each(classifier.threshold_),
        holds_training_rows=infer_holds_training_rows(pipeline, classifier.holds_training_rows),
        dictionary=dictionary,
        quantiles=ranges_of(X, cohort.groups),
        question=question_in(cohort.public_config),
        outcome=cohort.outcome,
        patients=cohort.groups[cohort.in_main_file].nunique(),
        prevalence=_one_or_each([each.prevalence for each in answers.to_each_question]),
        missing=once_each.isna().mean().to_dict(),
        shares={
            name: values.value_counts(normalize=True).fillna(0).to_dict()
            for name, values in once_each.select_dtypes("category").items()
        },
    )
    reopened = write_checked(pipeline, card, X, path, is_declared)
    holds_rows = reopened.card.holds_training_rows
    return SavedMethod(
        method,
        classifier.gives_risk,
        np.ravel(card.threshold).tolist(),
        holds_rows,
        reopened.was_trusted,
    )


def write_checked(
    pipeline: Pipeline, card: Card, X: pd.DataFrame, path: Path, may_need_trust: bool
) -> SavedModel:
    rows = X[get_scorable_rows(pipeline, X)].head(ROWS_RESCORED)
    try:
        return _write_and_reopen(pipeline, card, rows, path, may_need_trust)
    except InputError:
        if not may_need_trust:
            raise
        return _write_and_reopen(pipeline, card, rows, path, trust=True, pickled=True)


def _write_and_reopen(
    pipeline: Pipeline,
    card: Card,
    rows: pd.DataFrame,
    path: Path,
    trust: bool,
    pickled: bool = False,
) -> SavedModel:
    """The file is kept only if it opens again and gives the same scores."""
    with replacing(path) as draft, blaming(f"Saving '{card.method}'"):
        steps = get_fitted_steps(pipeline)
        _write([(name, Pickled(step) if pickled else step) for name, step in steps], card, draft)
        reopened = load_model(draft, trust)
        before = Pipeline(steps).score_samples(rows)
        after = Pipeline(get_fitted_steps(reopened.pipeline)).score_samples(rows)
        if not np.allclose(before, after, rtol=0, atol=1e-9):
            raise InputError(
                f"'{card.method}' can't be saved: its file gives other scores than it does."
            )
    return reopened


def _write(steps: list[tuple[str, Any]], card: Card, path: Path) -> None:
    pipeline = Pipeline(prepend_reader(steps, card.dictionary))
    pipeline.hemobench_ = card.stored()
    skops.io.dump(pipeline, path, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    add_own_code(path)
