"""Which of an export's rows were known at each patient's moment of prediction."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from hemobench.config.reshape import REDCAP_INSTANCE
from hemobench.data.reshaping.clock import read_clock
from hemobench.data.reshaping.request import Request
from hemobench.data.reshaping.stays import Source, Stays
from hemobench.errors import InputError, listed


class Fate(IntEnum):
    """What becomes of a row. Where a patient has several stays, the last of these counts."""

    NO_ID = 0
    NO_INDEX = 1
    UNDATED = 2
    LATER = 3
    EARLIER = 4
    WITHIN = 5


NO_RESULT = "no result in the window"
WHY = {
    Fate.NO_ID: "with no patient id",
    Fate.NO_INDEX: "of patients with no index time",
    Fate.UNDATED: "with no date",
    Fate.EARLIER: "from before the window",
    Fate.LATER: "from after the window",
}


@dataclass(frozen=True)
class Window:
    within: pd.DataFrame
    """The columns 'row' and 'stay', in order of time."""
    known: pd.DataFrame
    """The same, followed by undated and earlier rows. A patient's facts come from these."""
    fates: np.ndarray
    by_stay: pd.DataFrame
    has_dates: bool
    has_zones: bool


def window_of(
    export: Source, stays: Stays, counting: np.ndarray, has_result: np.ndarray, request: Request
) -> Window:
    """It starts at its first moment, and stops short of its last. Only ``counting`` rows enter."""
    how, clock = request.how, read_clock(export.table, request.how.when)
    row, stay = stays.pairs(export, by_index=False)
    row, stay = row[counting[row]], stay[counting[row]]
    at = clock.seconds[row]
    if request.index:
        origin = stays.keys["index"].to_numpy()
    else:
        origin = np.full(len(stays), np.nan)
        np.fmin.at(origin, stay, np.where(has_result[row], at, np.nan))
    start, end = (origin + reach for reach in how.reach)
    tests = {
        Fate.UNDATED: np.isnan(at),
        Fate.NO_INDEX: np.isnan(origin[stay]),
        Fate.LATER: clock.latest[row] >= end[stay],
        Fate.EARLIER: clock.latest[row] < start[stay],
    }
    fate = np.select(list(tests.values()), list(map(np.int8, tests)), np.int8(Fate.WITHIN))
    fates = np.zeros(len(has_result), np.int8)
    np.maximum.at(fates, row, fate)

    def in_order(wanted: Fate, times: np.ndarray) -> pd.DataFrame:
        pairs = np.flatnonzero(fate == wanted)
        pairs = pairs[np.argsort(times[pairs], kind="stable")]
        return pd.DataFrame({"row": row[pairs], "stay": stay[pairs]}, dtype=np.int32)

    within = in_order(Fate.WITHIN, at)
    known = pd.concat([within, in_order(Fate.UNDATED, at), in_order(Fate.EARLIER, -at)])
    # With no window's end, follow-up can only start where the window is counted from.
    end = origin if how.is_whole_stay or not how.when else end
    elapsed = end - origin if clock.are_dates else end * (how.when != [REDCAP_INSTANCE])
    by_stay = pd.DataFrame({"refusal": NO_RESULT, "end": end, "elapsed": elapsed})
    by_stay.loc[np.unique(within["stay"][has_result[within["row"]]]), "refusal"] = ""
    if request.index:
        by_stay.loc[np.isnan(origin), "refusal"] = f"no '{request.index}'"
    return Window(within, known, fates, by_stay, clock.are_dates, clock.have_zones)


def notes_on_clocks(sources: list[Source], window: Window, request: Request) -> Iterator[str]:
    """Refuse an index time that can't be set against the samples' times."""
    indexes = [source.index for source in sources if source.index]
    names = listed([*request.how.when, request.index])
    if request.index and not indexes:
        sources[-1].table.require([request.index])
    for index in indexes:
        if index.are_dates != window.has_dates:
            raise InputError(f"{names} must all hold dates, or all hold numbers.")
        if index.are_dates and np.all(index.is_whole_day):
            yield (
                f"'{request.index}' has no time of day, so the window is counted from the start of "
                "that day, and may need to be longer."
            )
        elif index.have_zones != window.has_zones:
            raise InputError(f"Only some of {names} state their time zone. Write them all alike.")
