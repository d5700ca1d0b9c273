"""From a table as it stands to the rows that have an outcome, and a config with no guess left."""

from dataclasses import dataclass

import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.config.outcome import Outcome
from hemobench.config.reshape import Reshape
from hemobench.data.answers import Answers
from hemobench.data.competing import (
    check_competing_events_exist,
    find_undeclared_competing_events,
    ignore_competing_columns,
    read_competing_events,
)
from hemobench.data.competing_times import infer_competing_times, resolve_first_events
from hemobench.data.guessing.settling import patient_line, with_dictionary, with_patient
from hemobench.data.keeping import not_kept
from hemobench.data.long_tables import refuse_long_tables
from hemobench.data.notes import EXCLUSION
from hemobench.data.outcome import BLANK, LEFT_OUT, PAST_A_LIMIT, read_outcome, with_negative
from hemobench.data.patients.blanks import fill_blank_ids, has_no_id
from hemobench.data.patients.survey import Survey
from hemobench.data.public_config import restore_withheld_outcomes
from hemobench.data.summaries import summary_rows
from hemobench.data.table import Table
from hemobench.data.timing import endings_of, times_of, with_time_unit
from hemobench.errors import InputError


@dataclass(frozen=True)
class Labelled:
    """The rows of a table that have an outcome."""

    survey: Survey
    answers: Answers
    flow: list[tuple[str, int]]
    whole: Table
    """With the rows that have none."""

    @property
    def table(self) -> Table:
        return self.survey.table


def settle(
    table: Table, config: CohortConfig, *, is_draft: bool = False
) -> tuple[Labelled, CohortConfig]:
    """Infer, from the training table, whatever the config leaves open.

    With is_draft, the config may still leave competing events undeclared.
    """
    given, reshaped = config, table.reshaped
    config = config.model_copy(update=reshaped.settled) if reshaped else config
    unused = [name for name, line in config.lines.items() if reshaped and line.role != "feature"]
    absent = {*unused} - {*config.named_by_keys}
    table.require([name for name in config.named_columns if name not in absent])
    config = restore_withheld_outcomes(config, table)
    patients = _without_summaries(table)
    survey = Survey(patients, config.outcome)
    found = with_time_unit(with_negative(with_patient(config, survey), patients), patients)
    check_competing_events_exist(patients, found)
    found = infer_competing_times(found, patients)
    labelled = label_table(table, found, survey, is_draft=is_draft)
    had_it = labelled.answers.value.clip(upper=1)
    found = with_dictionary(found, labelled.survey, had_it, patient_line(given, found))
    return labelled, ignore_competing_columns(found, labelled.table, had_it == 1, given)


def _without_summaries(table: Table) -> Table:
    return table if table.reshaped else table.only(~summary_rows(table))


def label_table(
    whole: Table, config: CohortConfig, survey: Survey | None = None, *, is_draft: bool = False
) -> Labelled:
    """``survey`` is that of the table's rows less its summaries, if it has been made already."""
    whole.require(list(filter(None, [config.outcome, config.patient, config.time])))
    whole.require(config.competing_columns)
    table = survey.table if survey else _without_summaries(whole)
    filled = fill_blank_ids(table, config.patient, config.blank_ids, config.fill_down)
    if survey is None or filled is not table:
        survey = Survey(filled, config.outcome)
    if whole.reshaped:
        source = f"{whole.reshaped.rows_are.capitalize()} in the source"
        flow = [*whole.reshaped.flow, (source, len(whole.rows))]
    else:
        refuse_long_tables(survey, config)
        flow = [("Rows in the source", len(whole.rows))]
    if summaries := len(whole.rows) - len(table.rows):
        flow.append((f"{EXCLUSION}a row of means, totals or the like", summaries))
    value = read_outcome(filled, config)
    time = times_of(filled, config) if config.horizon else None
    is_competing = None
    if time is not None and config.has_competing_events:
        events = read_competing_events(filled, config, value)
        value, time, is_competing = resolve_first_events(filled, config, value, time, events)
    kept = leave_out(_reasons_to_leave_out(filled, value, time, config), flow)
    if not kept.any():
        wanted = "meets 'keep' and has an outcome" if config.keep else "can be analysed"
        why = " ".join(f"{step} ({rows:,})." for step, rows in flow if step.startswith("Left out"))
        raise InputError(f"No row of '{whole.name}' {wanted}. {why}")
    if not kept.all():
        survey = Survey(filled.only(kept), config.outcome)
    problem = find_undeclared_competing_events(survey.table, config, value[kept] == 1)
    if problem and not is_draft:
        raise InputError(problem)
    answers = Answers(Outcome.among(dict(config)), value, time, is_competing=is_competing)
    return Labelled(survey, answers[kept], flow, whole)


def _reasons_to_leave_out(
    table: Table, value: pd.Series, time: pd.Series | None, config: CohortConfig
) -> dict[str, pd.Series]:
    other = "outcome not listed" if config.has_levels else "outcome neither positive nor negative"
    reasons = {"no outcome": value == BLANK, other: value == LEFT_OUT}
    reasons["a limit that could lie on either side of the cut-off"] = value == PAST_A_LIMIT
    if config.patient and config.blank_ids == "leave_out":
        reasons["no patient id"] = has_no_id(table, config.patient)
    refusals = table.reshaped.by_row["refusal"][table.rows] if table.reshaped else pd.Series()
    untested = {reason: refusals == reason for reason in refusals.unique() if reason}
    if time is not None:
        reasons["no follow-up time"] = time.isna()
    if config.horizon or not config.is_leaky:
        ending = (config.reshape or Reshape()).endings_in_words(config.time)
        has_ended = endings_of(table, config) < 0
        if time is not None:
            has_ended |= time < 0  # A competing event may have a time of its own.
        reasons[f"{ending} before the window's end"] = has_ended
    return untested | not_kept(table, config) | reasons


def leave_out(reasons: dict[str, pd.Series], flow: list[tuple[str, int]]) -> pd.Series:
    """Mark the rows that no reason applies to, and add the others' counts to the flow."""
    kept = pd.Series(True, next(iter(reasons.values())).index)
    for reason, dropped in reasons.items():
        if count := int((kept & dropped).sum()):
            flow.append((EXCLUSION + reason, count))
        kept &= ~dropped
    return kept
