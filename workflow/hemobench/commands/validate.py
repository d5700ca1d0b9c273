"""``hemobench validate``: judge a frozen model, or a column of its risks, on new patients."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from hemobench.commands.new_patients import read_new_patients
from hemobench.commands.options import WAYS_TO_ASK, conditions_in, outcome_in, parse_subgroups
from hemobench.commands.outcome_compatibility import get_competing_event_notes, resolve_outcome
from hemobench.config.base import tidy
from hemobench.config.cohort import CohortConfig, Reading
from hemobench.config.load import parsed
from hemobench.config.writing import question_in
from hemobench.data.dictionary import Dictionary
from hemobench.data.keeping import not_kept
from hemobench.data.preparing import leave_out
from hemobench.data.table import Table
from hemobench.data.training_match import CLOSE_SIZE, is_training_table
from hemobench.errors import InputError
from hemobench.evaluation import validation
from hemobench.files import MANUSCRIPT, keep_if_edited
from hemobench.reporting.validation.findings import outcomes, recalibration
from hemobench.reporting.validation.page import write_validation
from hemobench.saved.card import Card
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import score_table
from hemobench.saved.recalibrating import model_of_risks
from hemobench.saved.saving import write_checked

MODEL = "recalibrated.skops"
OUTPUTS = ("report.html", MANUSCRIPT, "tables", "figures", MODEL)
SIGN_OF_A_VALIDATION = "tables/recalibration*.csv"


def validate(
    file: Path,
    folder: Path,
    model: Path | None,
    risk: str | None,
    *,
    threshold: float | None,
    subgroups: list[str],
    trust: bool,
    keep: list[str],
    **given: Any,
) -> None:
    _refuse_to_overwrite(folder, [file, *filter(None, [model, given["outcomes"]])])
    saved = load_model(model, trust) if model else None
    card = saved.card if saved else None
    name = tidy(risk)
    only_risks = Dictionary(columns={}, features=[name], laboratory=[name])
    given = _with_the_models_outcome(given, card)
    table = read_new_patients(file, card.dictionary if card else only_risks, given)
    config = _config(table, card, given | {"keep": conditions_in(keep)})
    kept, left_out = _restricted(table, config)
    saved = saved or model_of_risks(kept, name)
    scored = score_table(saved, kept, config.confirm)
    usual_id = saved.card.dictionary.patient
    patient = config.patient or (usual_id if usual_id in kept.cells else None)
    wishes = validation.Wishes(
        threshold, parse_subgroups(subgroups, kept), bool(model), config.confirm, left_out
    )
    done = validation.validate(
        saved, scored, config.model_copy(update={"patient": patient, "keep": {}}), wishes
    )
    _check_patients_are_new(saved.card, done[0].patients, table, file)
    # The validations of all targets share this list.
    done[0].patients.notes.extend(
        get_competing_event_notes(saved.card.outcome, done[0].patients.answers.outcome)
    )
    settled = done[0].patients.public_config | {"keep": config.keep}
    outcome = outcomes(done[0], question_in(settled))
    print(*table.notes, _write(done, outcome, folder), sep="\n")
    print(f"The report: {folder / 'report.html'}")
    if done[0].can_be_recalibrated:
        print(f"The recalibrated model: {folder / MODEL}")
        if saved.card.holds_training_rows != "no":
            print("It contains the original model, so treat it as patient data too.")
    else:
        print(*recalibration(done[0]))


def _with_the_models_outcome(given: dict[str, Any], card: Card | None) -> dict[str, Any]:
    """Its grades, classes or cut-off, unless they are given. A horizon is in the table's unit."""
    if any(given[key] for key in WAYS_TO_ASK):
        return given
    fitted = card.outcome if card else None
    if fitted and fitted.has_levels:
        return given | {fitted.kind: ",".join(fitted.levels)}
    if fitted and fitted.cutoff is not None:
        return given | {"cutoff": str(fitted.cutoff_limit)}
    raise InputError("Say which value of the outcome is positive, with --positive.")


def _config(table: Table, card: Card | None, given: dict[str, Any]) -> CohortConfig:
    keys = ["keep", "patient", "index", "confirm", "blank_ids", "every_row", "often_tested"]
    keys += Reading.model_fields
    settings = {key: given[key] for key in keys if given[key]} | outcome_in(given, table)
    settled = table.reshaped.settled if table.reshaped else {}
    config = parsed(CohortConfig, {"file": table.name} | settings | settled)
    if table.reshaped and config.every_row and not config.index:
        raise InputError(
            "By the model's own window, or by the options given, each patient's results become "
            "one row. So --every-row has nothing to keep: leave it out."
        )
    if not (card and card.outcome) and len(config.questions) > 1:
        raise InputError(
            "One column of risks answers one question: name --positive, or one horizon."
        )
    return resolve_outcome(config, table, card, given["model_time_unit"]) if card else config


def _matches_training_statistics(
    card: Card, X: pd.DataFrame, groups: pd.Series, prevalence: float | None = None
) -> bool:
    first_rows = X.loc[groups.drop_duplicates().index]
    proportions = [(share, first_rows[name].isna().mean()) for name, share in card.missing.items()]
    for name, shares in card.shares.items():
        observed_shares = first_rows[name].value_counts(normalize=True)
        # The first category's share follows from the others'.
        proportions += [(shares[level], observed_shares.get(level, 0)) for level in [*shares][1:]]
    if card.prevalence is not None and prevalence is not None:
        proportions.append((np.ravel(card.prevalence)[0], prevalence))
    return is_training_table(X, groups, card.quantiles, proportions, card.patients)


def _is_training_subset(card: Card, patients: validation.NewPatients, table: Table) -> bool:
    """Return whether table, before --keep and the exclusions, is the training table.

    It is not if the excluded patients could be the whole training set, as in a pooled table.
    """
    groups, id_column = table.rows.to_series(), patients.config.patient
    if id_column:
        groups = table.labels(id_column).fillna("row " + groups.astype(str))
    excluded_count = groups.nunique() - patients.groups.nunique()
    if not (card.patients and 0 < excluded_count < (1 - CLOSE_SIZE) * card.patients):
        return False
    try:
        X = card.dictionary.read(table).X
    except InputError:  # The training table was readable, so the excluded rows are not from it.
        return False
    return _matches_training_statistics(card, X, groups)


def _check_patients_are_new(
    card: Card, patients: validation.NewPatients, table: Table, file: Path
) -> None:
    """Raise InputError if the analysed patients, or the whole table, are the training table."""
    prevalence = patients.answers.prevalence
    is_match = _matches_training_statistics(card, patients.X, patients.groups, prevalence)
    if is_match or _is_training_subset(card, patients, table):
        raise InputError(
            f"'{file.name}' is the model's training table, or nearly so: its patients match the "
            "model's stored statistics more closely than new patients could. The results "
            "would be optimistic. Validate on patients whom the model was not fitted on. For "
            "these patients, the study's own report has the cross-validated performance."
        )


def _restricted(table: Table, config: CohortConfig) -> tuple[Table, list[tuple[str, int]]]:
    """This comes first, so that the units that are checked are those of the rows that count."""
    flow: list[tuple[str, int]] = []
    if config.keep:
        table = table.only(leave_out(not_kept(table, config), flow))
        if not len(table.rows):
            raise InputError(f"No row of '{table.name}' meets --keep.")
    return table, flow


def _write(each: list[validation.Validation], outcome: str, folder: Path) -> str:
    """Nothing is replaced until all is ready, and then only what a validation wrote."""
    done = each[0]
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".draft-") as name:
        draft, model = Path(name), done.recalibrated
        said = write_validation(each, outcome, draft)
        if done.can_be_recalibrated:
            write_checked(
                model.pipeline, model.card, done.patients.X, draft / MODEL, model.was_trusted
            )
        if kept := keep_if_edited(folder / MANUSCRIPT):
            said += f"\n{kept}"
        for file in _earlier_files(folder):
            file.unlink(missing_ok=True)
        for file in [file for file in draft.rglob("*") if file.is_file()]:
            (target := folder / file.relative_to(draft)).parent.mkdir(exist_ok=True)
            file.replace(target)
    return said


def _earlier_files(folder: Path) -> Iterator[Path]:
    yield folder / MODEL
    for kind, suffixes in (("tables", (".csv", ".tex")), ("figures", (".png", ".pdf"))):
        captions = folder / kind / "captions.txt"
        names = (
            re.findall(r"(?m)^(\w+): ", captions.read_text("utf-8")) if captions.exists() else []
        )
        yield from (folder / kind / f"{name}{suffix}" for name in names for suffix in suffixes)


def _refuse_to_overwrite(folder: Path, inputs: list[Path]) -> None:
    outputs = [(folder / name).resolve() for name in OUTPUTS]
    for path in inputs:
        if any(path.resolve().is_relative_to(output) for output in outputs):
            raise InputError(f"The results would overwrite '{path}'. Choose another --dir.")
    taken = [output.name for output in outputs if output.exists()]
    if taken and not any(folder.glob(SIGN_OF_A_VALIDATION)):
        raise InputError(
            f"'{folder}' has '{taken[0]}' already. Only an earlier validation is replaced, so "
            "choose another --dir."
        )
