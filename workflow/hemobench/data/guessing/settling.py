"""Completing a cohort's config from its training table, so that nothing is left to guess."""

from typing import Any

import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.config.dictionary import Column
from hemobench.data.dates import holds_dates
from hemobench.data.guessing.lines import completed, guess_line, how_to_read
from hemobench.data.guessing.roles import RESERVED, RESERVED_NAME
from hemobench.data.patients.finding import find_patient, typed_once
from hemobench.data.patients.grouping import join_groups
from hemobench.data.patients.survey import Survey, id_keys
from hemobench.data.table import Table
from hemobench.errors import InputError


def with_patient(config: CohortConfig, survey: Survey) -> CohortConfig:
    """A config with no dictionary gets its patient, and what blank ids mean, from the table."""
    if config.columns is not None or config.reshape:
        return config
    found: dict[str, Any] = {}
    site = config.external.column if config.external else None
    if not (patient := config.patient) and not config.different_patients:
        patient = found["patient"] = find_patient(survey, [*config.exclude, *filter(None, [site])])
    if patient in survey.keys and not config.blank_ids and (once := typed_once(survey, patient)):
        found |= {"blank_ids": "above", "fill_down": [name for name in once if name != patient]}
    return config.model_copy(update=found)


def patient_line(given: CohortConfig, found: CohortConfig) -> Column:
    """The line of the patient's id, with a doubt for whatever was guessed of it."""
    guesses = []
    if found.patient != given.patient:
        guesses.append("taken as the patient's id")
    if found.blank_ids != given.blank_ids:
        guesses.append("a blank taken as the patient above")
    earlier = given.lines.get(str(found.patient), Column())
    return Column(
        role="id", reason="is the patient's id", doubt="; ".join(guesses) or earlier.doubt
    )


def with_dictionary(
    config: CohortConfig, survey: Survey, y: pd.Series, id_line: Column
) -> CohortConfig:
    """Give every column and ratio a whole line. What the config says already stands."""
    table, given = survey.table, config.lines
    ids = join_groups(id_keys(table[config.patient])) if config.patient else table.rows
    patients = pd.Series(ids, table.rows)

    def first_line(name: str) -> Column:
        if name in given:
            return given[name]
        if name == config.time and not holds_dates(table, name):
            return how_to_read(table, name, "number")
        if name not in survey.keys:
            return Column(type="number")  # a ratio
        if config.columns is not None and name not in (config.features or ()):
            return Column(role="ignore", reason="is not in the dictionary")
        return guess_line(table, name, survey.shapes[name], y, patients, name in config.categorical)

    lines = {}
    for name in (*survey.keys, *config.ratios):
        line = id_line if name == config.patient else _with_role(name, first_line(name), config)
        lines[name] = _with_type(table, name, line, config)
    if config.cutoff is not None:
        line = given.get(config.outcome) or how_to_read(table, config.outcome, "number")
        lines[config.outcome] = line.changed(role="ignore", reason="is the outcome")
    for name, reason in table.reshaped.set_aside.items() if table.reshaped else ():
        lines.setdefault(name, given.get(name, Column(role="ignore", reason=reason)))
    _check_ratios(lines, config)
    if not any(line.role == "feature" for line in lines.values()):
        raise InputError(f"No column of '{table.name}' can be a feature.")
    return config.model_copy(update={"columns": lines})


def _with_role(name: str, line: Column, config: CohortConfig) -> Column:
    """The config's other keys overrule a line's role. A feature keeps any reason against it."""
    if config.external and name == config.external.column:
        return line.changed(role="ignore", reason="marks the external patients", doubt=None)
    if name == config.time or name in (config.reshape.ends if config.reshape else ()):
        doubt = line.doubt if line.type == "number" else None
        what = "the outcome came" if name == config.time else "the stay or the follow-up ended"
        return line.changed(role="ignore", reason=f"says when {what}", doubt=doubt)
    if name == config.index:
        return line.changed(role="ignore", reason="is the index time", doubt=None)
    if name in config.late_columns:
        return line.changed(role="ignore", reason="is known only after the outcome", doubt=None)
    if name in config.exclude:
        role = "id" if line.role == "id" else "ignore"
        return line.changed(role=role, reason="is left out on request", doubt=None)
    if config.features and name in config.features and line.role != "feature":
        line = line.changed(role="feature", reason=line.why_left_out, doubt=None)
    elif config.features and name not in config.features and line.role == "feature":
        line = line.changed(role="ignore", reason="is not listed under 'features'", doubt=None)
    if line.role == "feature" and name in RESERVED:
        raise InputError(f"'{name}' can't be a feature: it {RESERVED_NAME}.")
    return line


def _with_type(table: Table, name: str, line: Column, config: CohortConfig) -> Column:
    """Say how to read each column that is used, where its line doesn't."""
    is_part = any(name in parts for parts in config.ratios.values())
    if name not in table.cells:
        return line.changed(type=line.type or "number")
    if line.role != "feature" and not is_part and name not in config.late_columns:
        return line
    if name in config.categorical and line.type != "category":
        line = line.changed(type="category", unit=None, convert={}, flags=[], numbers={})
    return completed(table, name, line)


def _check_ratios(lines: dict[str, Column], config: CohortConfig) -> None:
    for name, parts in config.ratios.items():
        if lines[name].type != "number":
            raise InputError(f"The ratio '{name}' must have the type 'number'.")
        for part in parts:
            if part in (config.outcome, config.time):
                raise InputError(f"The ratio '{name}' can't use '{part}', which is the outcome.")
            if part not in lines or not all(map(str.isdecimal, lines[part].values)):
                raise InputError(f"The ratio '{name}' can't use '{part}', which is no measurement.")
