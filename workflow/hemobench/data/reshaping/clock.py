"""When each row's sample was taken: by dates, or by numbers such as the day of the stay."""

import numpy as np

from hemobench.config.times import SECONDS_IN
from hemobench.data.dates import (
    Moments,
    holds_dates,
    holds_times_of_day,
    read_moments,
    read_times_of_day,
)
from hemobench.data.decimals import exact_values
from hemobench.data.headers import time_unit_in
from hemobench.data.table import Table
from hemobench.errors import InputError, listed

MOST_DAYS = 50_000


def read_clock(table: Table, names: list[str]) -> Moments:
    """Each row's time is in the first of these columns that has one. With none, all are at 0.

    One of the columns may hold just the time of day.
    """
    if not names:
        return Moments(np.zeros(len(table.rows)), are_dates=False)
    clocks = [name for name in names if holds_times_of_day(table, name)] if names[1:] else []
    columns = [_read_one(table, name) for name in names if name not in clocks]
    kinds = {each.are_dates for each in columns if not np.isnan(each.seconds).all()}
    if len(kinds) > 1 or not columns:
        raise InputError(f"{listed(names)} must all hold dates, or all hold numbers.")
    seconds, is_whole_day = columns[0].seconds, columns[0].is_whole_day
    for other in columns[1:]:
        is_whole_day = np.where(np.isnan(seconds), other.is_whole_day, is_whole_day)
        seconds = np.where(np.isnan(seconds), other.seconds, seconds)
    for name in clocks:
        time_of_day = np.where(is_whole_day, read_times_of_day(table, name), np.nan)
        seconds = seconds + np.nan_to_num(time_of_day)
        is_whole_day = is_whole_day & np.isnan(time_of_day)
    return Moments(seconds, all(kinds), is_whole_day, any(each.have_zones for each in columns))


def _read_one(table: Table, name: str) -> Moments:
    """A number is in days, unless its header says otherwise."""
    if holds_dates(table, name):
        return read_moments(table, name)
    cells, values = table[name], exact_values(table, name)
    if (unread := np.isnan(values) & ~cells.unknown).any():
        raise InputError(
            f"Column '{name}' of '{table.name}', {table.first_with(name, unread)}, is neither a "
            "date nor a number."
        )
    if not (unit := time_unit_in(name)) and np.nanmax(abs(values), initial=0) > MOST_DAYS:
        raise InputError(
            f"The numbers in '{name}' of '{table.name}' are too large to be days. Write them as "
            "dates, or put their unit in the header, as in 'Time (minutes)'."
        )
    return Moments(values[cells.codes] * SECONDS_IN[unit or "days"], are_dates=False)
