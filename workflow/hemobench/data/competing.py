"""Reading the competing events of a time-to-event outcome, and finding undeclared ones."""

import shlex
from collections.abc import Iterator

import numpy as np
import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.config.competing import ANY_VALUE, NO_COMPETING_EVENTS
from hemobench.config.writing import as_yaml
from hemobench.data.cells import label, meaning, word
from hemobench.data.death_columns import (
    find_death_columns,
    get_status_key,
    get_value_labels,
    is_event_free,
)
from hemobench.data.notes import Note
from hemobench.data.table import Table
from hemobench.data.terminal_events import find_terminal_values
from hemobench.data.words import UNDECIDED
from hemobench.errors import InputError, listed
from hemobench.wording import counted

TERMINAL_DOUBT = "may be a competing event"
"""Distinguishes a column that was ignored by inference from one that the user ignored."""


def match_competing_values(table: Table, name: str, values: list[str]) -> pd.Series:
    """Mark the rows whose cell in a column is one of values, by its code or its value label."""
    cells, texts = table[name], get_value_labels(table, name)
    keys = set(map(get_status_key, values))
    if ANY_VALUE in values:
        is_match = ~cells.gap & np.array([not is_event_free(text) for text in texts], bool)
    else:
        pairs = zip(cells.labels, texts, strict=True)
        is_match = np.array([bool(keys & {*map(get_status_key, pair)}) for pair in pairs], bool)
    is_missing = np.isin(cells.labels, table.missing_codes.get(name, []))
    return table.spread(name, is_match & ~is_missing)


def match_any_competing_value(table: Table, values_by_column: dict[str, list[str]]) -> pd.Series:
    """Mark the rows that have one of the values in any of the columns."""
    is_match = pd.Series(False, table.rows)
    for name, values in values_by_column.items():
        is_match |= match_competing_values(table, name, values)
    return is_match


def read_competing_events(table: Table, config: CohortConfig, value: pd.Series) -> pd.DataFrame:
    """Return whether each row has a competing event, for each declared column.

    value is the result of read_outcome. A row may have the event of interest too.
    """
    matches = {}
    for name, values in config.competing_values.items():
        matches[name] = match_competing_values(table, name, values)
        _check_values_exist(table, name, values, (value == 0) & ~matches[name], config)
    return pd.DataFrame(matches)


def _check_values_exist(
    table: Table, name: str, values: list[str], is_censored: pd.Series, config: CohortConfig
) -> None:
    """Raise InputError if a declared value is absent and a censored row may spell it otherwise."""
    absent = [text for text in values if not match_competing_values(table, name, [text]).any()]
    censored = _get_known_values(table, name, is_censored)
    is_only_censoring_code = name == config.outcome and len(censored) == 1 and config.negative
    if absent and not (is_only_censoring_code or all(map(is_event_free, censored))):
        raise _build_absent_value_error(table, name, absent)


def check_competing_events_exist(table: Table, config: CohortConfig) -> None:
    """Raise InputError if a column has none of its declared values. An external file may."""
    for name, values in config.competing_values.items():
        if not match_competing_values(table, name, values).any():
            raise _build_absent_value_error(table, name, values)


def _build_absent_value_error(table: Table, name: str, absent: list[str]) -> InputError:
    found = listed(_get_known_values(table, name, pd.Series(True, table.rows))) or "no values"
    return InputError(
        f"'competing' lists {listed(absent)}, but the column '{name}' of '{table.name}' has "
        f"{found}. Give the value as that table spells it, COLUMN=VALUE for another column, or "
        "'none' if no patient had a competing event."
    )


def _get_known_values(table: Table, name: str, is_selected: pd.Series) -> list[str]:
    """Return one spelling of each value in the selected rows, the most frequent value first."""
    counts = (
        table.labels(name)[is_selected]
        .value_counts()
        .drop(table.missing_codes.get(name, []), errors="ignore")
    )
    spellings: dict[str, str] = {}
    for text in counts.index:
        if word(text) not in UNDECIDED:
            spellings.setdefault(get_status_key(text), table[name].as_spelt(text))
    return list(spellings.values())


def find_undeclared_competing_events(
    table: Table, config: CohortConfig, is_event: pd.Series
) -> str | None:
    """Return the message that asks for 'competing', if the table may have competing events.

    table holds the rows to be analysed, and is_event marks those with the event of interest.
    """
    if not config.horizon or config.competing == NO_COMPETING_EVENTS:
        return None
    findings, suggestion = [], dict(config.competing_values)
    is_unset = config.competing is None
    other_values = _get_known_values(table, config.outcome, ~is_event) if is_unset else []
    if len(other_values) > 1:
        findings.append(
            f"The outcome '{config.outcome}' has several values other than the event: "
            f"{listed(other_values)}."
        )
        if events := _select_event_values(table, config.outcome, other_values):
            suggestion[config.outcome] = events
    if is_unset and (death_columns := find_death_columns(table, config, is_event)):
        name = next(iter(death_columns))
        findings.append(f"The column '{name}' records the death of patients who had no event.")
        suggestion[name] = death_columns[name]
    terminal_values = find_terminal_values(table, config, is_event)
    undeclared = _select_undeclared_values(table, config, terminal_values, suggestion)
    for name, values in undeclared.items():
        description = "a value" if values == [ANY_VALUE] else listed(values)
        findings.append(f"No patient with {description} in '{name}' has the event.")
        suggestion[name] = [*suggestion.get(name, []), *values]
    if not findings:
        return None
    lines = [
        f"{' '.join(findings)} A competing event, such as a death or a transplant, prevents the "
        "event, and counting it as censoring overstates the risk. Declare it under 'cohort', or "
        "give the option after the #."
    ]
    if suggestion:
        lines += ["If these are the competing events:"]
        lines += _format_declaration(suggestion, other_values, config)
    if is_unset:
        lines += ["If all these patients were still at risk when their follow-up ended:"]
        lines += _format_declaration({}, other_values, config)
    if names := list(undeclared):
        lines += [
            f"If {listed(names)} only records censoring or another later fact:",
            f"  exclude: {as_yaml(names)}  # {_format_options('--exclude', names)}",
            "If it is known at the moment of prediction, give it the role feature and add:",
            f"  confirm: {as_yaml(names)}  # {_format_options('--confirm', names)}",
        ]
    return "\n".join(lines)


def _select_undeclared_values(
    table: Table,
    config: CohortConfig,
    terminal_values: dict[str, list[str]],
    declared: dict[str, list[str]],
) -> dict[str, list[str]]:
    """Return the terminal_values that match rows beyond declared, except in ignored columns."""
    is_covered = match_any_competing_value(table, declared)
    undeclared: dict[str, list[str]] = {}
    for name, values in terminal_values.items():
        if _is_ignored_by_user(config, name):
            continue
        for value in values:
            has_value = match_competing_values(table, name, [value])
            if (has_value & ~is_covered).any():
                undeclared.setdefault(name, []).append(value)
                is_covered |= has_value
    return undeclared


def _is_ignored_by_user(config: CohortConfig, name: str) -> bool:
    if name in config.exclude or name in config.late_columns:
        return True
    if config.features and name in config.features:
        return False
    if line := config.lines.get(name):
        return line.role != "feature" and line.doubt != TERMINAL_DOUBT
    return config.columns is not None or bool(config.features and config.has_competing_events)


def format_competing_options(values_by_column: dict[str, list[str]], outcome_column: str) -> str:
    """Return the command-line options that declare these competing events.

    >>> format_competing_options({"Status": ["3"], "Date of death": ["*"]}, "Status")
    "--competing 3 --competing 'Date of death=*'"
    """
    arguments = [
        text if column == outcome_column and "=" not in text else f"{column}={text}"
        for column, values in values_by_column.items()
        for text in values
    ]
    return _format_options("--competing", arguments or [NO_COMPETING_EVENTS])


def _format_options(option: str, arguments: list[str]) -> str:
    return " ".join(f"{option} {shlex.quote(argument)}" for argument in arguments)


def _format_declaration(
    values_by_column: dict[str, list[str]], other_values: list[str], config: CohortConfig
) -> list[str]:
    """Return the config lines that declare these events and censor the rest of other_values."""
    own_values = values_by_column.get(config.outcome, [])
    declared = own_values if [*values_by_column] == [config.outcome] else values_by_column
    options = format_competing_options(values_by_column, config.outcome)
    lines = [f"  competing: {as_yaml(declared or NO_COMPETING_EVENTS)}  # {options}"]
    censored = [text for text in other_values if text not in own_values]
    if len(censored) > 1 and not config.negative:
        options = _format_options("--negative", censored)
        lines.append(f"  negative: {as_yaml(censored)}  # {options}")
    return lines


def _select_event_values(table: Table, name: str, values: list[str]) -> list[str]:
    """Return the values that seem to be events. If none names censoring, the first is that."""
    value_labels = table.value_labels.get(name, {})
    events = [text for text in values if not is_event_free(value_labels.get(label(text), text))]
    return sorted(events[1:] if events == values else events, key=meaning)


def ignore_competing_columns(
    config: CohortConfig, table: Table, is_event: pd.Series, requested: CohortConfig
) -> CohortConfig:
    """Give the role ignore to each column of a competing event, of its time or of a death.

    A column whose values end follow-up is ignored too, with TERMINAL_DOUBT if it is undeclared.
    An undeclared column stays a feature, with a warning, if requested makes it one.
    """
    if not config.horizon:
        return config
    lines = config.lines
    terminal_values = find_terminal_values(table, config, is_event)
    inferred_reasons = {
        name: "has a value that rules out the event"
        for name in terminal_values
        if lines[name].role == "feature"
    }
    inferred_reasons |= dict.fromkeys(
        find_death_columns(table, config, is_event), "records a death"
    )
    for name, reason in inferred_reasons.items():
        is_requested = name in requested.lines or name in (requested.features or ())
        role = lines[name].role if is_requested else "ignore"
        lines[name] = lines[name].changed(role=role, reason=reason, doubt=None)
    reasons = dict.fromkeys(config.competing_time.values(), "is the time of a competing event")
    reasons |= dict.fromkeys(config.competing_values, "records a competing event")
    for name in (config.outcome, str(config.time)):
        reasons.pop(name, None)
    for ratio, parts in config.ratios.items():
        if used := [part for part in parts if part in reasons]:
            raise InputError(
                f"The ratio '{ratio}' can't use '{used[0]}', which {reasons[used[0]]}."
            )
    for name, reason in reasons.items():
        lines[name] = lines[name].changed(role="ignore", reason=reason, doubt=None)
    if config.competing != NO_COMPETING_EVENTS:
        declared = config.competing_values
        for name in _select_undeclared_values(table, requested, terminal_values, declared):
            lines[name] = lines[name].changed(doubt=TERMINAL_DOUBT)
    if not any(line.role == "feature" for line in lines.values()):
        raise InputError(f"No column of '{table.name}' can be a feature.")
    return config.model_copy(update={"columns": lines})


def get_missing_status_notes(
    table: Table, config: CohortConfig, is_censored: pd.Series
) -> Iterator[Note]:
    """Count the censored rows in which a competing column is blank, unless blank is its 'no'."""
    for name, values in config.competing_values.items():
        is_missing = table.spread(name, table[name].unknown) & is_censored
        if ANY_VALUE not in values and is_missing.any() and not is_missing[is_censored].all():
            yield Note(
                f"'{name}' is missing in {counted(is_missing.sum(), 'row')} with no event. Such a "
                "row counts as censored."
            )
