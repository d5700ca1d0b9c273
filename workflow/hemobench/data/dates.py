"""Reading a column of dates."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from hemobench.config.times import SECONDS_IN
from hemobench.data.cells import as_typed
from hemobench.data.table import Cells, Table
from hemobench.errors import InputError

SPREADSHEET_DAYS = (32_874, 51_136)
"""1990 to 2040, as the days that a spreadsheet counts."""
DAY = SECONDS_IN["days"]
SPREADSHEET_EPOCH = -25_569 * DAY
SAMPLED_CELLS = 500
_CLOCK = (
    r"(\d\d?):(\d\d)(?::(\d\d))?[.,\d]* ?(?:([AP])\.?M\b\.?)? ?(?:UTC|GMT)?([-+]\d\d:?\d\d|Z\b)?"
)
_DAY_AND_CLOCK = re.compile(rf"^(.*?)(?:(?:^|[ T:,]+){_CLOCK}.*)?$", re.IGNORECASE)
_RUN_TOGETHER = re.compile(r"^((?:19|20)\d{6})(\d\d)(\d\d)(\d\d)?$")
"""As HL7 writes a time."""


class Moments(NamedTuple):
    """A column of times, with a value for each row."""

    seconds: np.ndarray
    """Since 1970. A time that states its zone is in UTC."""
    are_dates: bool = True
    is_whole_day: np.ndarray | bool = False
    """Whether it is a date with no time of day."""
    have_zones: bool = False

    @property
    def latest(self) -> np.ndarray:
        """A date with no time of day could be as late as its last second."""
        return self.seconds + (DAY - 1) * self.is_whole_day


def are_dates(numbers: pd.Series) -> bool:
    """Whether numbers are days as a spreadsheet counts them, or are like 20240131 or 31012024."""
    year_first = numbers // 10_000, numbers // 100 % 100, numbers % 100
    year_last = numbers % 10_000, numbers // 10_000 % 100, numbers // 1_000_000
    for year, one, other in (year_first, year_last):
        month, day = np.minimum(one, other), np.maximum(one, other)
        if (year.between(1900, 2100) & month.between(1, 12) & (day <= 31)).all():
            return True
    return bool(numbers.between(*SPREADSHEET_DAYS).all())


def _sample(table: Table, name: str) -> Cells:
    """An export may have millions of different times."""
    table.require([name])
    column = table.cells[name]
    return Cells(column[column != ""].head(100 * SAMPLED_CELLS).drop_duplicates()[:SAMPLED_CELLS])


def holds_dates(table: Table, name: str) -> bool:
    """Or times of day."""
    if (cells := _sample(table, name)).kind != "number":
        return cells.kind == "date"
    run_together = all(map(_RUN_TOGETHER.match, cells.labels[cells.numeric]))
    return run_together or are_dates(pd.Series(cells.values[cells.numeric]))


def holds_times_of_day(table: Table, name: str) -> bool:
    cells = _sample(table, name)
    days = (_day_and_clock(cell)[0] for cell in cells.distinct[~cells.unknown])
    return cells.kind == "date" and not any(days)


def _day_and_clock(cell: object) -> tuple[str, float, float]:
    """The day as text, the seconds into it, and its zone's lead on UTC. NaN is not stated."""
    text = _RUN_TOGETHER.sub(r"\1 \2:\3:\4", as_typed(cell))
    day, hour, minute, second, half, zone = _DAY_AND_CLOCK.findall(text)[0]
    if not hour:
        return day, np.nan, np.nan
    hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    lead = np.nan if not zone else 0
    if len(zone) > 1:
        lead = int(zone[0] + "1") * (3600 * int(zone[1:3]) + 60 * int(zone[-2:]))
    return day, 3600 * hours + 60 * int(minute) + int(second or 0), lead


def read_times_of_day(table: Table, name: str) -> np.ndarray:
    cells = table[name]
    return np.array([_day_and_clock(cell)[1] for cell in cells.distinct])[cells.codes]


def read_moments(table: Table, name: str, day_first: bool | None = None) -> Moments:
    """The order of day and month must follow from the column, or be given."""
    codes, distinct = pd.factorize(table.cells[name], use_na_sentinel=False)
    days: dict[str, int] = {}
    day, (clock, lead) = np.empty(len(distinct), int), np.empty((2, len(distinct)))
    for place, cell in enumerate(distinct):
        text, clock[place], lead[place] = _day_and_clock(cell)
        day[place] = days.setdefault(text or as_typed(cell), len(days))
    order = table.day_first if day_first is None else day_first
    starts = _read_days(Cells(pd.Series(list(days), dtype=object)), day[codes], table, name, order)
    local = starts[day] + np.nan_to_num(clock)
    at_midnight = np.nan_to_num(local) % DAY == 0
    # A program may write every date as its midnight.
    is_whole_day = at_midnight & (np.isnan(clock) | at_midnight.all())
    seconds = local - np.where(is_whole_day, 0, np.nan_to_num(lead))
    have_zones = not np.isnan(lead[~is_whole_day]).all()
    return Moments(seconds[codes], True, is_whole_day[codes], have_zones)


def _read_days(
    days: Cells, day_of_row: np.ndarray, table: Table, name: str, day_first: bool | None
) -> np.ndarray:
    """Each distinct day, in seconds."""

    def where(some: pd.Series) -> str:
        return table.where(table.rows[np.isin(day_of_row, some.index).argmax()])

    counted = pd.Series(days.values).between(*SPREADSHEET_DAYS).to_numpy()
    texts = pd.Series(days.distinct, dtype="str")[~days.unknown & ~counted]
    texts = texts.str.replace("[年月]", "-", regex=True).str.rstrip("日")
    parts = texts.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").astype(float).dropna()
    if day_first is None and len(parts):
        day_first, month_first = (bool(beyond) for beyond in (parts > 12).any())
        if day_first == month_first:
            raise InputError(
                f"In column '{name}', {where(parts[0])}, the day could come first or second. Set "
                "'day_first' to true or false, or pass --day-first or --month-first."
            )
    short = texts.index.isin(parts.index)
    read = pd.concat(
        pd.to_datetime(some, format="mixed", dayfirst=first, errors="coerce", utc=True).dt.as_unit(
            "s"
        )
        for some, first in ((texts[short], bool(day_first)), (texts[~short], False))
    ).sort_index()
    if len(unread := texts[read.isna() | texts.str.fullmatch(r"\d{1,5}|\d\d?:.*")]):
        raise InputError(f"Column '{name}' of '{table.name}', {where(unread)}, is not a date.")
    seconds = np.where(counted, (days.values * DAY + SPREADSHEET_EPOCH).round(), np.nan)
    seconds[read.index] = read.astype("int64")
    return seconds


def read_dates(table: Table, name: str, day_first: bool | None = None) -> pd.Series:
    """The column as days."""
    seconds = pd.Series(read_moments(table, name, day_first).seconds, table.rows)
    return pd.to_datetime(seconds // DAY, unit="D")
