"""The time of a competing event, where a column other than the outcome's 'time' records it."""

import shlex

import numpy as np
import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.config.times import SECONDS_IN
from hemobench.config.writing import as_yaml
from hemobench.data import headers
from hemobench.data.competing import match_competing_values
from hemobench.data.dates import holds_dates
from hemobench.data.table import Table
from hemobench.data.timing import times_of
from hemobench.errors import InputError, listed


def infer_competing_times(config: CohortConfig, table: Table) -> CohortConfig:
    """Add to competing_time the column that holds each competing event's time, if one does."""
    time_columns = dict(config.competing_time)
    for name, values in config.competing_values.items():
        if name == config.outcome or name in time_columns:
            continue
        has_event = match_competing_values(table, name, values)
        candidates = _find_time_columns(table, config, name, has_event)
        if len(candidates) == 1 and _has_known_unit(table, config, candidates[0]):
            time_columns[name] = candidates[0]
        elif candidates:
            option = shlex.quote(f"{name}={candidates[0]}")
            raise InputError(
                f"The time of the competing event '{name}' may be in {listed(candidates)}. Name "
                f"its column, which must be in the unit of '{config.time}' unless both headers "
                f"state theirs. It may be '{config.time}' itself. Add this line under 'cohort', "
                f"or give its option:\n  competing_time: {as_yaml({name: candidates[0]})}"
                f"  # --competing-time {option}"
            )
    return config.model_copy(update={"competing_time": time_columns})


def _find_time_columns(
    table: Table, config: CohortConfig, event_column: str, has_event: pd.Series
) -> list[str]:
    """Return the columns of times that name the event, and are filled for most who had it."""
    time_column = str(config.time)
    is_date = holds_dates(table, time_column)

    def is_candidate(name: str) -> bool:
        if name in (config.outcome, time_column, config.index):
            return False
        is_own_date = name == event_column and is_date
        if not (is_own_date or headers.names_the_time_of(name, event_column)):
            return False
        cells = table[name]
        is_time = holds_dates(table, name) == is_date and cells.kind in ("number", "date")
        is_flag = not is_date and np.isin(cells.values[cells.numeric], [0, 1, 2]).all()
        return is_time and not is_flag and table.labels(name)[has_event].notna().mean() > 0.5

    return list(filter(is_candidate, table.columns))


def _has_known_unit(table: Table, config: CohortConfig, name: str) -> bool:
    """Return whether a column holds dates, states its unit, or often equals the outcome's time."""
    if holds_dates(table, name) or (config.time_unit and headers.time_unit_in(name)):
        return True
    times = table.labels(name).dropna()
    return bool((times == table.labels(str(config.time))[times.index]).mean() > 0.2)


def resolve_first_events(
    table: Table, config: CohortConfig, value: pd.Series, time: pd.Series, events: pd.DataFrame
) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Return each row's outcome value, time and is_competing, for whichever event came first.

    events is the result of read_competing_events. A competing event with no time of its own is
    at the outcome's time. At equal times, the event of interest takes precedence.
    """
    event_times = [
        _read_event_times(table, config, name).fillna(time).where(events[name]) for name in events
    ]
    first_time = pd.concat(event_times, axis=1).min(axis=1)
    precedes_event = (value == 1) & (first_time < time)
    is_competing = events.any(axis=1) & ((value == 0) | precedes_event)
    return value.mask(is_competing, 0), time.mask(is_competing, first_time), is_competing


def _read_event_times(table: Table, config: CohortConfig, event_column: str) -> pd.Series:
    """Return the times of one competing column's events, in the outcome's time unit."""
    name = config.competing_time.get(event_column, str(config.time))
    is_date = holds_dates(table, name)
    if is_date and not config.time_unit:
        raise InputError(
            f"'{name}' holds dates, so the unit of '{config.time}' is needed. Give --time-unit, "
            "or 'time_unit' under 'cohort'."
        )
    unit = None if is_date or name == config.time else headers.time_unit_in(name)
    if not (unit and config.time_unit):
        return times_of(table, config.model_copy(update={"time": name}))
    times = times_of(table, config.model_copy(update={"time": name, "time_unit": unit}))
    return times * (SECONDS_IN[unit] / SECONDS_IN[config.time_unit])
