"""A cohort: the rows and features that a study uses, with an account of what was left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from hemobench.config.cohort import CohortConfig, External
from hemobench.config.outcome import Outcome
from hemobench.data.answers import Answers
from hemobench.data.cells import label
from hemobench.data.dates import read_dates
from hemobench.data.dictionary import Dictionary, Features
from hemobench.data.giveaways import giveaways, refuse_restatements
from hemobench.data.keeping import column_of
from hemobench.data.notes import EXCLUSION, Note, cell_notes
from hemobench.data.often_tested import most_rows_of, rows_that_count, sway_notes
from hemobench.data.outcome import unassigned
from hemobench.data.patients.grouping import Patients, group_patients
from hemobench.data.patients.overlap import join_files
from hemobench.data.preparing import Labelled, label_table, leave_out, settle
from hemobench.data.privacy import with_rare_pooled
from hemobench.data.public_config import public_config
from hemobench.data.table import Table
from hemobench.data.timing import timing_notes
from hemobench.data.units import check_one_unit, check_same_units, ranges_of
from hemobench.errors import InputError, nearest
from hemobench.wording import counted


@dataclass
class Cohort:
    """Patients, indexed by row. The rows of a second file are numbered on from the first's."""

    X: pd.DataFrame
    late: pd.DataFrame
    """The columns known only after the outcome, in the first file's rows."""
    answers: Answers
    groups: pd.Series
    """Rows of one patient, and copies of one row, share a number."""
    in_main_file: pd.Series
    """False for the rows of a second file, which are for external validation alone."""
    external: pd.Series
    """Whether a row is held out in the scheme 'external'."""
    dictionary: Dictionary
    public_config: dict[str, Any]
    """The config with its dictionary, as it may be published."""
    private_outcome: Outcome
    """With any value that too few patients share, for a message to the user."""
    patients_in_doubt: bool
    """Whether the config has overruled signs that one patient is in several groups."""
    flow: list[tuple[str, int]]
    notes: list[Note]

    @property
    def y(self) -> pd.Series:
        return self.answers.y

    @property
    def outcome(self) -> Outcome:
        """As it may be published."""
        return self.answers.outcome

    def asking(self, question: int) -> Cohort:
        return replace(self, answers=replace(self.answers, asked=question))

    def frame(self) -> pd.DataFrame:
        """What ``cohort.csv`` holds."""
        rows = pd.concat([self.answers.frame(), self.X], axis=1)
        return rows[self.in_main_file].reset_index()

    @property
    def unseen(self) -> pd.Series:
        """The external rows of patients who have no row on the training side."""
        return self.external & ~self.groups.isin(self.groups[~self.external])

    @property
    def repeated_rows(self) -> int:
        """How many belong to an earlier row's patient, or copy one."""
        return int(self.groups[self.in_main_file].duplicated().sum())

    @property
    def warnings(self) -> list[str]:
        """The notes of what may make the results look better than they are."""
        return [note.text for note in self.notes if note.warning]

    @property
    def left_out(self) -> dict[str, str]:
        """Why each other column is no feature."""
        lines = self.dictionary.columns.items()
        return {name: line.why_left_out for name, line in lines if line.role != "feature"}


@dataclass(frozen=True)
class _Usable:
    X: pd.DataFrame
    flow: list[tuple[str, int]]
    notes: list[Note]


def build_cohort(tables: list[Table], config: CohortConfig) -> Cohort:
    """Read the tables by the dictionary, group each patient's rows, and check for leaks."""
    first, config = settle(tables[0], config)
    for table in tables[1:]:
        table.respell(first.table.columns)
    files = [first, *(label_table(table, config) for table in tables[1:])]
    for file in files:
        if problem := unassigned(file.table, config):
            raise InputError(problem)
    patients = _patients(files, config)
    answers = Answers.join([file.answers for file in files])
    groups = pd.Series(patients.groups, answers.value.index)
    dictionary, pooling = _with_rare_pooled(
        Dictionary.of(config, first.table), first, config, groups
    )
    external = pd.Series(~groups.index.isin(first.table.rows), groups.index)
    if config.external and config.external.column:
        external = _held_out(first.table, config.external)
    usable = _read(files, dictionary, config, groups)
    most_rows = most_rows_of(pd.concat(groups[each.X.index] for each in usable))
    usable = [_as_often_as_wanted(each, groups, most_rows, config) for each in usable]

    X = pd.concat(each.X for each in usable)
    in_main_file = pd.Series(X.index.isin(first.table.rows), X.index)
    public = public_config(
        config.model_copy(update={"columns": dictionary.columns}), first.whole, groups, tables[1:]
    )
    patient_ids = pd.Series(pd.factorize(groups[X.index])[0], X.index)
    answers = replace(
        answers[X.index], outcome=Outcome.among(public), predictors=X, patient_ids=patient_ids
    )
    if answers.value[in_main_file].nunique() < 2 and not config.horizon:
        raise InputError("Only one outcome is left among the rows that have enough values.")
    if config.cutoff is not None:
        measured = column_of(first.table, config.outcome, config, "number").values
        refuse_restatements(X, measured, config.outcome)

    notes = [
        *timing_notes(first.table, first.answers, config),
        *_against_advice(dictionary, X),
        *giveaways(X[in_main_file], answers[in_main_file]),
        *patients.notes,
        *pooling,
    ]
    notes += [note for each in usable for note in each.notes]
    notes += _repeats(pd.Series(patients.by_id, groups.index)[X.index], groups[X.index])

    cohort = Cohort(
        X=X,
        late=_late_columns(first.table, dictionary, config, groups[usable[0].X.index]),
        answers=answers,
        groups=patient_ids,
        in_main_file=in_main_file,
        external=external.loc[X.index],
        dictionary=dictionary,
        public_config=public,
        private_outcome=first.answers.outcome,
        patients_in_doubt=patients.in_doubt,
        flow=usable[0].flow + answers[in_main_file].counts(),
        notes=notes,
    )
    if config.external:
        notes += _unscored(cohort, [line for each in usable[1:] for line in each.flow])
    notes += _sway(cohort, most_rows, config.often_tested)
    return cohort


def _patients(files: list[Labelled], config: CohortConfig) -> Patients:
    ours, *theirs = (group_patients(file.survey, config) for file in files)
    return join_files(files[0].table, ours, files[1].table, theirs[0], config) if theirs else ours


def _with_rare_pooled(
    dictionary: Dictionary, first: Labelled, config: CohortConfig, groups: pd.Series
) -> tuple[Dictionary, list[Note]]:
    """Put together the categories that too few of the patients to be analysed share."""
    if not any(dictionary.levels.values()):
        return dictionary, []
    X = _usable(first, dictionary.read(first.table, training=True), dictionary, config, []).X
    lines, notes = dict(dictionary.columns), []
    for name, values in X.select_dtypes("category").items():
        lines[name] = with_rare_pooled(lines[name], values, groups[X.index])
        if count := len(set(values.dropna()) - lines[name].values.keys()):
            fate = (
                "missing" if lines[name].missing != dictionary.columns[name].missing else "'other'"
            )
            rare = counted(count, "value")
            notes.append(Note(f"'{name}': {rare} of under five patients counted as {fate}."))
    return dictionary.model_copy(update={"columns": lines}), notes


def _read(
    files: list[Labelled], dictionary: Dictionary, config: CohortConfig, groups: pd.Series
) -> list[_Usable]:
    """Each file's rows by the dictionary, once its units have been checked."""
    first, *others = files
    features = dictionary.read(first.table, training=True)
    notes = check_one_unit(first.table, features, dictionary, config.confirm)
    usable = [_usable(first, features, dictionary, config, notes)]
    for second in others:
        features = dictionary.read(second.table)
        remedy = "list each such column under the cohort's 'confirm'"
        ranges = ranges_of(usable[0].X, groups)
        check_same_units(second.table, features, ranges, config.confirm, remedy)
        usable.append(_usable(second, features, dictionary, config, []))
    return usable


def _usable(
    file: Labelled,
    features: Features,
    dictionary: Dictionary,
    config: CohortConfig,
    notes: list[Note],
) -> _Usable:
    X, flow = features.X, list(file.flow)
    reasons = {
        "no laboratory value": X[dictionary.laboratory].isna().all(axis=1),
        f"fewer than {config.min_features} features": X.count(axis=1) < config.min_features,
    }
    kept = leave_out(reasons, flow)
    of_cells = cell_notes(file.table, features.statuses[kept])
    return _Usable(X[kept], flow, [*notes, *map(Note, file.table.notes), *of_cells])


def _as_often_as_wanted(
    file: _Usable, groups: pd.Series, most_rows: int, config: CohortConfig
) -> _Usable:
    flow = list(file.flow)
    kept = rows_that_count(groups[file.X.index], most_rows, config.often_tested, flow)
    return _Usable(file.X[kept], flow, file.notes)


def _sway(cohort: Cohort, most_rows: int, choice: str | None) -> Iterator[Note]:
    """The external patients are scored by themselves, so fewer rows can sway them."""
    for rows, who in ((cohort.in_main_file, "patient"), (cohort.unseen, "external patient")):
        yield from sway_notes(cohort.answers[rows], cohort.groups[rows], most_rows, choice, who)


def _late_columns(
    table: Table, dictionary: Dictionary, config: CohortConfig, groups: pd.Series
) -> pd.DataFrame:
    """They are read as features would be, but have no say in which rows are analysed."""
    if not config.late_columns:
        return pd.DataFrame(index=groups.index)
    late = dictionary.model_copy(update={"features": config.late_columns}, deep=True)
    X = late.read(table, training=True).X.reindex(groups.index)
    for name, values in X.select_dtypes("category").items():
        late.columns[name] = with_rare_pooled(late.columns[name], values, groups)
    return late.read(table, training=True).X.reindex(groups.index)


def _against_advice(dictionary: Dictionary, X: pd.DataFrame) -> list[Note]:
    """Warn of each feature whose line gives a reason to leave it out. A constant is harmless."""
    reasons = {name: dictionary.columns[name].reason for name in dictionary.features}
    return [
        Note(f"'{name}' is used as a feature, although it {reason}.", warning=True)
        for name, reason in reasons.items()
        if reason and X[name].nunique() > 1
    ]


def _repeats(by_id: pd.Series, groups: pd.Series) -> Iterator[Note]:
    if again := by_id.duplicated().sum():
        whose = f"{counted(again, 'row', 'is', 'are')} of a patient with an earlier row"
        yield Note(f"{whose}. A patient's rows stay on one side of every split.")
    if len(copies := groups.index[groups.duplicated() & ~by_id.duplicated()]):
        yield Note(
            f"{counted(len(copies), 'row', 'has', 'have')} the same results as an earlier row, "
            f"starting with row {copies[0]}. Such rows count as one patient, and no split parts "
            "them."
        )


def _unscored(cohort: Cohort, second_flow: list[tuple[str, int]]) -> list[Note]:
    if not cohort.unseen.any():
        raise InputError("'external' holds out no patient who is not also in the training rows.")
    notes = []
    if count := (cohort.external & ~cohort.unseen).sum():
        notes.append(
            Note(
                f"{counted(count, 'external row', 'is', 'are')} not scored, for a patient in "
                "training."
            )
        )
    if left_out := [
        f"{step.removeprefix(EXCLUSION)} ({count:,})"
        for step, count in second_flow
        if step.startswith(EXCLUSION)
    ]:
        notes.append(Note(f"Left out of the second file: {'; '.join(left_out)}."))
    return notes


def _held_out(table: Table, external: External) -> pd.Series:
    column = str(external.column)
    if external.after:
        return read_dates(table, column, external.day_first) > pd.Timestamp(external.after)
    sites = table.labels(column)
    for site in map(label, external.values):
        if not (sites == site).any():
            hint = nearest(site, sites.dropna().unique())
            raise InputError(f"The column '{column}' has no site '{site}'. {hint}")
    return sites.isin(map(label, external.values))
