"""Completing a request from the export. ``init`` writes each of these guesses into the config."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hemobench.config.reshape import REDCAP_INSTANCE
from hemobench.data import headers
from hemobench.data.answers import Answers
from hemobench.data.dates import DAY, holds_dates, holds_times_of_day, read_moments
from hemobench.data.death_columns import find_death_values
from hemobench.data.patients.blanks import fill_blank_ids, has_no_id
from hemobench.data.patients.survey import BLANK, id_keys
from hemobench.data.reshaping.request import Request
from hemobench.data.table import Table
from hemobench.data.words import VOID
from hemobench.errors import InputError, listed

SAMPLED_ROWS = 50_000
NEARLY_ALL = 0.9
MOST_SPECIMENS = 30
MANY_PATIENTS = 0.25


def patient_column(export: Table, second: Table | None, named: str | None) -> str:
    names = [name for name in export.columns if headers.names_an_id(name)]
    if second:
        shared = [name for name in export.columns if name in second.cells]
        names = shared if len(shared) == 1 else [name for name in names if name in shared]
    if not named and len(names) != 1:
        raise InputError(
            "Say which column is the patient's id: give --patient, or 'patient' under 'cohort'."
        )
    for table in filter(None, [export, second]):
        table.require([named or names[0]])
    return named or names[0]


def completed(export: Table, second: Table | None, request: Request) -> tuple[Table, Request]:
    """The export with its ids filled in, and a request that leaves nothing open."""
    patient = patient_column(export, second, request.patient)
    export.respell(request.how.columns)
    if absent := [name for name in request.how.when if name not in export.cells]:
        raise InputError(
            f"'{export.name}' has no column {listed(absent)}. Name the column of the samples' "
            "times: give --when, or 'when' under 'reshape'."
        )
    export.require(request.how.columns)
    request = replace(request, patient=patient)
    if not request.blank_ids and (once := _typed_once(export, patient)):
        request = replace(request, blank_ids="above", fill_down=once[1:])
    export = fill_blank_ids(export, patient, request.blank_ids, request.fill_down)

    every = 1 + len(export.rows) // SAMPLED_ROWS
    sample = export.only(export[patient].codes % every == 0)
    if request.competing is not None:
        request = replace(request, competing=request.competing + _find_deaths(sample, request))
    is_new = request.how.facts is None
    guesses: dict[str, Callable[[Table, Request], Any]] = {"when": _when}
    if is_new:
        guesses = {"unit": _unit_column, "specimen": _specimen, "void": _void, **guesses}
        guesses["facts"] = _facts
    for key, guess in guesses.items():
        if not getattr(request.how, key):
            request = _with(request, **{key: guess(sample, request)})
    tables = list(filter(None, [sample, second]))
    ends = [name for name in request.how.ends if any(name in table.cells for table in tables)]
    if request.may_guess_ends and not (ends or request.time or request.how.is_whole_stay):
        ends = _ends(sample, second, request)
    elif not (request.may_guess_ends or request.only_needed):
        sample.require([name for name in request.how.ends if name not in ends])
    facts = [name for name in request.how.facts or () if name not in ends]
    return export, _with(request, ends=ends, facts=facts)


def _find_deaths(export: Table, request: Request) -> list[str]:
    """Return the columns that record a death. It may be on a row after the window."""
    all_rows = pd.Series(True, export.rows)
    names = request.other_columns(export.columns)
    return [name for name in names if find_death_values(export, name, all_rows)]


def _with(request: Request, **keys: Any) -> Request:
    return replace(request, how=request.how.model_copy(update=keys))


def _typed_once(export: Table, patient: str) -> list[str]:
    """If each id is on one row and most rows have none: the id, and what is typed beside it."""
    blank = has_no_id(export, patient)
    ids = id_keys(export[patient])[~blank]
    if blank.mean() < 0.25 or blank.iloc[0] or np.unique(ids).size < NEARLY_ALL * ids.size:
        return []
    top, blank = export.cells.head(SAMPLED_ROWS) != "", blank.head(SAMPLED_ROWS)
    beside = ~top[blank].any() & (top[~blank].mean() > NEARLY_ALL)
    return list(dict.fromkeys([patient, *top.columns[beside]]))


def _unit_column(export: Table, request: Request) -> str | None:
    names = [name for name in request.other_columns(export.columns) if headers.names_units(name)]
    # A ward is a unit too.
    fitting = [name for name in names if request.how.test and not _is_fact(export, name, request)]
    return next(iter(fitting), None)


def _specimen(export: Table, request: Request) -> str | None:
    """A column by which one name stands for several tests, as creatinine in serum and in urine."""
    if not request.how.test:
        return None
    for name in filter(headers.names_a_specimen, request.other_columns(export.columns)):
        kinds = export.labels(name)
        is_shared = kinds.groupby(export[request.how.test].codes).nunique().max() > 1
        if is_shared and export[name].kind == "text" and kinds.nunique() <= MOST_SPECIMENS:
            return name
    return None


def _void(export: Table, request: Request) -> dict[str, list[str]]:
    statuses = filter(headers.names_a_status, request.other_columns(export.columns))
    found = {name: sorted(export[name].text[export[name].says(VOID)]) for name in statuses}
    return {name: list(dict.fromkeys(texts)) for name, texts in found.items() if texts}


def _when(export: Table, request: Request) -> list[str]:
    """The dates that change within a patient. REDCap has a column for each of its forms."""
    dated = [name for name in request.other_columns(export.columns) if holds_dates(export, name)]
    dated = [name for name in dated if not headers.names_a_birth(name)]
    changing = [name for name in dated if not _is_fact(export, name, request)]
    days = [name for name in changing if not holds_times_of_day(export, name)]
    one_date_a_row = bool(days) and (export.cells[days] != "").sum(axis=1).max() == 1
    if one_date_a_row and len(changing) <= len(days) + 1:
        return changing
    if not changing and REDCAP_INSTANCE in export.cells:
        return [REDCAP_INSTANCE]
    if not changing and request.how.test and not _has_repeats(export, request):
        draws = [name for name in dated if not headers.names_an_ending(name)]
        if len(draws) == 1 or not request.index:
            return draws if len(draws) == 1 else []
    hint = f" It could be {listed(changing or dated)}." if dated else ""
    raise InputError(
        f"Say which column of '{export.name}' tells when each sample was taken, so that no later "
        f"result is used: give --when, or 'when' under 'reshape'.{hint}"
    )


def _has_repeats(export: Table, request: Request) -> bool:
    columns = [request.patient, request.how.test, request.how.value]
    return bool(export.cells[columns].drop_duplicates().duplicated(columns[:2]).any())


def _facts(export: Table, request: Request) -> list[str]:
    return [
        name for name in request.other_columns(export.columns) if _is_fact(export, name, request)
    ]


def _stays(export: Table, request: Request) -> np.ndarray:
    patients = id_keys(export[str(request.patient)])
    if request.index is None or request.index not in export.cells:
        return patients
    index = export.labels(request.index).groupby(patients).ffill().fillna("")
    return np.where(patients == BLANK, BLANK, index.groupby([patients, index]).ngroup())


def _is_fact(export: Table, name: str, request: Request) -> bool:
    """Whether a column is the same in all a patient's rows, or is on their undated row alone."""
    patients, filled = _stays(export, request), ~export.spread(name, export[name].gap)
    is_draw = export.cells.filter([*request.how.when, REDCAP_INSTANCE]) != ""
    if not filled.any():
        return False
    if is_draw.any(axis=None) and not is_draw[filled].any(axis=None):
        return True
    is_first = ~pd.Index(patients).duplicated()
    if request.how.test and is_first[filled].all():
        return True
    rows = pd.DataFrame({"cell": export[name].codes, "filled": filled})[patients != BLANK]
    each = rows.groupby(patients[patients != BLANK]).agg(
        rows=("cell", "size"), cells=("cell", "nunique"), filled=("filled", "any")
    )
    telling = each[each["filled"] & (each["rows"] > 1)]
    return bool((telling["cells"] == 1).mean() >= NEARLY_ALL)


def _ends(export: Table, second: Table | None, request: Request) -> list[str]:
    """The dates of discharge or death, if the draws have dates too."""
    if not all(holds_dates(export, name) for name in request.how.when) or not request.how.when:
        return []
    columns = [(export, name) for name in request.how.facts or () if name in export.cells]
    if second:
        columns += [(second, name) for name in second.columns if name != request.index]
    names = (
        name
        for table, name in columns
        if headers.names_an_ending(name) and holds_dates(table, name)
        if not holds_times_of_day(table, name)
    )
    return list(dict.fromkeys(names))


def later_draws(table: Table, patient: str, answers: Answers) -> str | None:
    """The column of dates, if each patient has one outcome and many have draws on several days."""
    keys = id_keys(table[patient])
    if (answers.frame().groupby(keys).nunique().drop(BLANK, errors="ignore") > 1).any(axis=None):
        return None
    for name in (name for name in table.columns if name != patient and holds_dates(table, name)):
        try:
            times = pd.Series(read_moments(table, name).seconds)[keys != BLANK]
        except InputError:  # Such as dates that could be read either way.
            times = pd.Series(table[name].codes * DAY)[keys != BLANK]
        by_patient = times.groupby(keys[keys != BLANK])
        if (by_patient.max() - by_patient.min() >= DAY).mean() > MANY_PATIENTS:
            return name
    return None
