"""Judging a frozen model on new patients, with none of the data that it was developed on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.config.outcome import Outcome
from hemobench.data.answers import Answers
from hemobench.data.enough import FEWEST, require_enough
from hemobench.data.notes import Note
from hemobench.data.often_tested import most_rows_of, rows_that_count, sway_notes
from hemobench.data.outcome import unassigned
from hemobench.data.patients.grouping import group_patients
from hemobench.data.preparing import leave_out, settle
from hemobench.data.public_config import public_config
from hemobench.data.reading import Status
from hemobench.data.rows import subgroups_of
from hemobench.data.timing import timing_notes
from hemobench.errors import InputError, listed
from hemobench.evaluation.agreement import Agreement, agreement
from hemobench.evaluation.metrics import AUC, thresholds_around
from hemobench.evaluation.performance import Design, Performance, measure
from hemobench.evaluation.subgroups import subgroup_table
from hemobench.saved.opening import SavedModel
from hemobench.saved.predicting import Scored, check_unlisted_categories
from hemobench.saved.recalibrating import recalibrated, recalibration
from hemobench.tuning.folds import assign_folds

MOST_UNREADABLE = 0.1
FOLDS, REPEATS = 10, 5
"""Of the recalibration's cross-validation."""


@dataclass(frozen=True)
class Wishes:
    """What the user asks of a validation."""

    threshold: float | None
    """A risk at which one would act, in place of the model's own."""
    subgroups: dict[str, list[float] | None]
    has_model: bool
    """False if only its risks were given."""
    confirmed: list[str]
    not_kept: list[tuple[str, int]]
    """The rows that were left out before any was scored, for the flow."""


@dataclass(frozen=True)
class NewPatients:
    """Those with an outcome and a prediction, by row."""

    X: pd.DataFrame
    answers: Answers
    groups: pd.Series
    first_rows: pd.Index
    """Of each patient, as the model's card has them."""
    flow: list[tuple[str, int]]
    in_doubt: bool
    """Whether there are signs that one patient is in several groups."""
    unreadable: pd.Series
    """For each column, how many cells the model could not read."""
    taken_as_missing: pd.Series
    """And the share of patients with a code for missing, or a category rare in training."""
    notes: list[Note]
    config: CohortConfig
    """As it was settled for their table."""
    public_config: dict[str, Any]
    """And less any text that too few of them share."""

    @property
    def y(self) -> pd.Series:
        return self.answers.y


@dataclass(frozen=True)
class Validation:
    """Of one question."""

    model: SavedModel
    wishes: Wishes
    patients: NewPatients
    threshold: float
    predictions: pd.DataFrame
    performance: Performance
    subgroups: pd.DataFrame
    recalibrated: SavedModel
    refitted: Performance
    """The recalibrated model's on the rows that it was fitted on."""
    cross_validated: Performance
    """The recalibration's on rows that it was not."""

    can_be_recalibrated: bool
    """A model that orders these patients no better than guessing has nothing to keep."""
    agreement: Agreement | None
    """Of all the grades or classes."""

    @property
    def gives_risk(self) -> bool:
        return self.model.pipeline[-1].gives_risk


def new_patients(scored: Scored, config: CohortConfig, wishes: Wishes) -> NewPatients:
    """A patient who recurs unnamed only narrows the intervals, which a warning can say."""
    features = {"features": list(scored.features.columns)}
    labelled, config = settle(scored.table, config.model_copy(update=features))
    if problem := unassigned(labelled.table, config):
        options = f"--{config.kind}" if config.has_levels else "--positive, --negative"
        raise InputError(f"{problem} Here those are {options} and --leave-out.")
    lenient = {"different_patients": True, "blank_ids": config.blank_ids or "separate"}
    found = group_patients(labelled.survey, config.model_copy(update=lenient))

    unreadable = (scored.features.statuses.loc[labelled.table.rows] == Status.UNREADABLE).sum()
    _refuse_unread_columns(
        scored, unreadable.drop(wishes.confirmed, errors="ignore") / len(labelled.table.rows)
    )

    flow = list(labelled.flow)
    at = len(scored.table.reshaped.flow) if scored.table.reshaped else 0
    source, rows = flow[at]
    flow[at : at + 1] = [(source, rows + sum(n for _, n in wishes.not_kept)), *wishes.not_kept]
    refusals = scored.refusals[labelled.table.rows]
    reasons = {reason: refusals == reason for reason in scored.refusals.unique() if reason}
    kept = leave_out(reasons, flow) if reasons else refusals == ""
    answers, groups = labelled.answers[kept], pd.Series(found.groups, labelled.table.rows)[kept]
    most_rows = most_rows_of(groups)
    kept = rows_that_count(groups, most_rows, config.often_tested, flow)
    groups = groups[kept]
    answers = replace(answers[kept], predictors=scored.features.X, patient_ids=groups)
    require_enough(answers, groups, FEWEST)
    how = "give --often-tested {}"
    notes = sway_notes(answers, groups, most_rows, config.often_tested, how=how)
    first_rows = groups.drop_duplicates().index
    remedy = "name that column with --when. To keep them all, give --every-row"
    public = public_config(config, scored.table, groups)
    answers = replace(answers, outcome=Outcome.among(public))
    return NewPatients(
        X=scored.features.X.loc[groups.index],
        answers=answers,
        groups=groups,
        first_rows=first_rows,
        flow=flow + answers.counts(),
        in_doubt=found.in_doubt,
        unreadable=unreadable[unreadable > 0],
        taken_as_missing=(scored.features.statuses.loc[first_rows] == Status.CODED_MISSING).mean(),
        notes=[*timing_notes(labelled.table, labelled.answers, config, remedy), *notes],
        config=config,
        public_config=public,
    )


def _refuse_unread_columns(scored: Scored, shares: pd.Series) -> None:
    """The model would be blamed for what it was never given."""
    for name, share in shares[shares > MOST_UNREADABLE].items():
        values = scored.features.columns[name].values
        is_category = isinstance(values.dtype, pd.CategoricalDtype)
        known = listed(values.cat.categories) if is_category else "numbers"
        first = scored.table.where((scored.features.statuses[name] == Status.UNREADABLE).idxmax())
        raise InputError(
            f"The model can't read {share:.0%} of the column '{name}', as in {first}. It knows "
            f"{known}. Write the cells that way or, to count them as missing, name the column "
            "with --confirm."
        )


def validate(
    model: SavedModel, scored: Scored, config: CohortConfig, wishes: Wishes
) -> list[Validation]:
    gives_risk = model.pipeline[-1].gives_risk
    if wishes.threshold and not gives_risk:
        raise InputError(
            f"{model.card.method} gives a score and not a risk, so it takes no --threshold. "
            "Validate it without, and then use the recalibrated model, which gives one."
        )
    check_unlisted_categories(scored, model.card, wishes.confirmed)
    patients = new_patients(scored, config, wishes)
    answers, rows = patients.answers, patients.groups.index
    scores, each_question = scored.score.loc[rows].to_numpy(), answers.to_each_question
    given = wishes.threshold or (None if wishes.has_model else answers.prevalence)
    calls = scores >= given if given else scored.call.loc[rows].to_numpy(bool)
    thresholds = np.broadcast_to(given or model.card.threshold, len(each_question))
    recalibrate = partial(
        recalibration,
        model.pipeline[-1],
        thresholds=thresholds,
        is_a_risk_to_act_on=bool(wishes.threshold),
    )
    updated = recalibrate(scores, answers)
    as_it_is = _predictions(answers, scores, calls, gives_risk)
    refitted = _recalibrated_predictions(updated, answers, scores)
    held_out = list(_cross_validated(recalibrate, patients, scores))
    designs = [_design(each, patients, wishes) for each in each_question]
    performances = list(map(measure, as_it_is, designs, strict=True))
    labels = {
        name: subgroups_of(
            lambda: scored.table, patients.X, patients.groups, model.card.dictionary, name, cuts
        )
        for name, cuts in wishes.subgroups.items()
    }
    agreed = agreement(as_it_is, answers.outcome, designs[0]) if config.has_levels else None
    new_model = recalibrated(model, updated, answers.outcome)
    return [
        Validation(
            model=model,
            wishes=wishes,
            patients=replace(patients, answers=each_question[at]),
            threshold=float(thresholds[at]),
            predictions=as_it_is[at],
            performance=performances[at],
            subgroups=subgroup_table(as_it_is[at], labels, design),
            recalibrated=new_model,
            refitted=measure(refitted[at], design),
            cross_validated=measure(
                pd.concat(split[at] for split in held_out),
                replace(design, overlap=1 / (FOLDS - 1), refitting=1),
            ),
            can_be_recalibrated=all(each[AUC].mean > 0.5 for each in performances),
            agreement=agreed,
        )
        for at, design in enumerate(designs)
    ]


def _design(answers: Answers, patients: NewPatients, wishes: Wishes) -> Design:
    acting = (wishes.threshold,) if wishes.threshold else thresholds_around(answers.prevalence)
    return Design(None, patients=patients.groups, thresholds=acting)


def _predictions(
    answers: Answers, scores: np.ndarray, calls: np.ndarray, gives_risk: bool
) -> list[pd.DataFrame]:
    """For each question, which is a column of the scores."""
    return [
        pd.DataFrame({"row": each.y.index, "outcome": each.y.to_numpy(), "score": score})
        .assign(predicted=1 * call, is_probability=gives_risk, repeat=0, fold=0)
        .assign(**each.follow_up.columns() if each.follow_up else {})
        for each, score, call in zip(answers.to_each_question, scores.T, calls.T, strict=True)
    ]


def _recalibrated_predictions(
    fitted: Any, answers: Answers, scores: np.ndarray
) -> list[pd.DataFrame]:
    risks = fitted.risks(scores)
    return _predictions(answers, risks, risks > fitted.threshold_, gives_risk=True)


def _cross_validated(
    recalibrate: Callable[..., Any], patients: NewPatients, scores: np.ndarray
) -> Iterator[list[pd.DataFrame]]:
    """Yield each repeat's out-of-fold predictions of all the rows, for each question."""
    answers = patients.answers
    for repeat in range(REPEATS):
        folds = assign_folds(answers.strata, patients.groups.to_numpy(), FOLDS, seed=repeat)
        risks, calls = np.empty(scores.shape), np.empty(scores.shape, bool)
        for fold in np.unique(folds):
            test = folds == fold
            fitted = recalibrate(scores[~test], answers[~test])
            risks[test] = fitted.risks(scores[test])
            calls[test] = risks[test] > fitted.threshold_
        by_question = _predictions(answers, risks, calls, gives_risk=True)
        yield [rows.assign(repeat=repeat, fold=folds) for rows in by_question]
