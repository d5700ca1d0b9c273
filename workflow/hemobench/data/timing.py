"""How long after the moment of prediction each outcome came."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.config.reshape import LEAKY, REDCAP_INSTANCE
from hemobench.config.times import SECONDS_IN
from hemobench.data.answers import Answers
from hemobench.data.competing import get_missing_status_notes
from hemobench.data.dates import holds_dates, read_moments
from hemobench.data.headers import time_unit_in
from hemobench.data.keeping import column_of
from hemobench.data.notes import Note
from hemobench.data.reshaping.guessing import later_draws
from hemobench.data.table import Table
from hemobench.errors import InputError
from hemobench.wording import counted

IN_A_CONFIG = "add 'reshape: true' under 'cohort', or else 'every_row: true'"


def with_time_unit(config: CohortConfig, table: Table) -> CohortConfig:
    if not config.time or config.time_unit:
        return config
    unit = "days" if holds_dates(table, config.time) else time_unit_in(config.time)
    return config.model_copy(update={"time_unit": unit})


def times_of(table: Table, config: CohortConfig) -> pd.Series:
    """In the config's unit. It is negative where the outcome came before the window's end."""
    name, reshaped = str(config.time), table.reshaped
    if holds_dates(table, name):
        ends, unit = read_moments(table, name).seconds, SECONDS_IN[config.time_unit or "days"]
        if reshaped and reshaped.has_dates:
            return (ends - reshaped.by_row["end"][table.rows]) / unit
        return _never_negative((ends - _index_dates(table, config)) / unit, table, name)
    times = _never_negative(column_of(table, name, config, "number").values, table, name)
    if not (reshaped and reshaped.by_row["elapsed"].any()):
        return times
    if not config.time_unit:
        raise InputError(
            f"Follow-up starts at the window's end, so the unit of '{name}' is needed. Give "
            "--time-unit, or 'time_unit' under 'cohort', such as days, months or years."
        )
    return times - reshaped.by_row["elapsed"][table.rows] / SECONDS_IN[config.time_unit]


def _never_negative(times: pd.Series, table: Table, name: str) -> pd.Series:
    if (early := times < 0).any():
        raise InputError(
            f"'{name}' in '{table.name}', {table.where(early.idxmax())}, lies before the start of "
            "follow-up. Correct it, or blank it to leave the row out."
        )
    return times


def _index_dates(table: Table, config: CohortConfig) -> pd.Series:
    if not (config.index and holds_dates(table, config.index)):
        raise InputError(
            f"'{config.time}' holds dates, so name the column of the dates on which follow-up "
            "began: give --index, or 'index' under 'cohort'."
        )
    return pd.Series(read_moments(table, config.index).seconds, table.rows)


def endings_of(table: Table, config: CohortConfig) -> pd.Series:
    """The earliest of each row's outcome, discharge and death, after the window's end."""
    times = [times_of(table, config)] if config.time else []
    for name in config.reshape.ends if config.reshape and table.reshaped else ():
        times.append(times_of(table, config.model_copy(update={"time": name})))
    return pd.concat(times, axis=1).min(axis=1) if times else pd.Series(np.nan, table.rows)


def timing_notes(
    table: Table, answers: Answers, config: CohortConfig, remedy: str = IN_A_CONFIG
) -> Iterator[Note]:
    """What a reader must know of when the results were known."""
    if answers.is_competing is not None:
        is_censored = (answers.value == 0) & ~answers.is_competing
        yield from get_missing_status_notes(table, config, is_censored)
    if not (how := config.reshape):
        is_asked = config.patient and not config.every_row
        if is_asked and (name := later_draws(table, str(config.patient), answers)):
            text = (
                f"By '{name}', patients have draws on several days, and each is set against their "
                "one outcome. Draws from just before it would flatter the result. To use the first "
                f"day alone, {remedy}."
            )
            yield Note(text, warning=True)
    elif how.is_whole_stay:
        yield Note(LEAKY, warning=True)
    elif not how.when or how.when == [REDCAP_INSTANCE]:
        yield Note("The export has no dates, so it is not known when the samples were taken.", True)
    elif (undated := endings_of(table, config)[answers.value > 0].isna()).any():
        text = (
            f"For {counted(undated.sum(), 'patient')} with the outcome, nothing says when it came. "
            "If it came within the window, they are still in, with results from just before it."
        )
        yield Note(text, warning=how.is_over_a_day or bool(config.time or how.ends))
