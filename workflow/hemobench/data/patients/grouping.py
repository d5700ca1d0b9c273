"""Putting each patient's rows in one group, and refusing a table where that can't be done."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hemobench.config.cohort import CohortConfig
from hemobench.config.writing import as_yaml
from hemobench.data.headers import names_an_id
from hemobench.data.notes import Note
from hemobench.data.patients.copies import copied_rows
from hemobench.data.patients.finding import could_be_the_patient, has_many_blanks, looks_like_an_id
from hemobench.data.patients.likeness import likeness
from hemobench.data.patients.shapes import Shape
from hemobench.data.patients.survey import BLANK, Survey, id_keys
from hemobench.data.patients.twins import share_with_a_twin
from hemobench.errors import InputError
from hemobench.wording import counted

STRANGERS = "If they are all different patients, add 'different_patients: true' under 'cohort'."
TOGETHER = "So that a patient's rows stay together,"
FEWEST_IDS = 5
OVERRULED = "The config says that they are different patients."


@dataclass(frozen=True)
class Patients:
    by_id: np.ndarray
    """Each row's group by its id alone."""
    groups: np.ndarray
    """And with copied rows joined too."""
    notes: list[Note]

    @property
    def in_doubt(self) -> bool:
        """Whether the config has overruled signs that some patients are in several groups."""
        return any(note.warning for note in self.notes)


def join_groups(*keys: np.ndarray) -> np.ndarray:
    """Number the groups, in the order seen, in which rows that share any key belong together."""
    rows = np.arange(keys[0].size)
    firsts = [
        pd.Series(rows).groupby(key).transform("first").where(key != BLANK, rows) for key in keys
    ]
    ends = (np.tile(rows, len(keys)), np.concatenate(firsts))
    links = coo_array((np.ones(ends[0].size, bool), ends), (rows.size, rows.size))
    return pd.factorize(connected_components(links, directed=False)[1])[0]


def group_patients(survey: Survey, config: CohortConfig) -> Patients:
    """``config`` has its dictionary, and any blank ids have been filled as it says."""
    ids, notes = np.full(survey.size, BLANK), []
    if config.patient:
        ids = id_keys(survey.table[config.patient])
        notes += _blank_ids(ids, survey.table.name, config)
    by_id = join_groups(ids)
    groups = join_groups(by_id, *copied_rows(survey, by_id))
    notes += _unused_ids(survey, config, groups)
    if sign := _sign_of_repeats(survey, config, groups):
        if not config.different_patients:
            raise InputError(f"{sign.text} {sign.remedy} {STRANGERS}")
        notes.append(Note(f"{sign.text} {OVERRULED}", warning=True))
    return Patients(by_id, groups, notes)


def _blank_ids(ids: np.ndarray, file: str, config: CohortConfig) -> list[Note]:
    count = int((ids == BLANK).sum())
    if has_many_blanks(ids) and config.blank_ids != "separate":
        raise InputError(
            f"{count:,} of the {ids.size:,} rows of '{file}' have no '{config.patient}'. Say what "
            "that means, under 'cohort':\n"
            "  blank_ids: above      if the id is typed on a patient's first row alone\n"
            "  blank_ids: separate   if each of those rows is a different patient\n"
            "  blank_ids: leave_out  if you can't tell"
        )
    text = f"{counted(count, 'row', 'has', 'have')} no patient id. Each counts as its own patient."
    return [Note(text)] if count else []


def _unused_ids(survey: Survey, config: CohortConfig, groups: np.ndarray) -> list[Note]:
    """An id whose values repeat must be named as the patient's, or set aside by the config."""
    notes, lines = [], config.lines
    for name, keys in survey.keys.items():
        if name == config.patient or lines[name].role == "feature":
            continue
        pairs = pd.DataFrame({"id": keys, "group": groups})[keys != BLANK].drop_duplicates()
        repeats = int(pairs["id"].duplicated().sum())
        # Beside the patient's id, a header is not enough: it may be a doctor's or a ward's.
        by_header = not config.patient and names_an_id(name) and keys.max() >= FEWEST_IDS
        could_be_one = survey.shapes[name] == Shape.CODE or names_an_id(name)
        if not (
            repeats
            and (by_header or (could_be_one and _joins_groups(survey, name, config, groups)))
        ):
            continue
        text = f"'{name}' looks like an id, and {repeats} of its values repeat an earlier one."
        if lines[name].role == "id" and not (name in config.exclude or config.different_patients):
            raise InputError(
                f"{text} If it identifies patients, set 'patient: {as_yaml(name)}' under 'cohort', "
                "so that a patient's rows stay together. If not, list it under 'exclude'."
            )
        notes.append(Note(f"{text} It is set aside, so those rows count as strangers.", True))
    return notes


def _joins_groups(survey: Survey, name: str, config: CohortConfig, groups: np.ndarray) -> bool:
    """Whether a column could be the patient's id, by the rows that it alone would put together."""
    if config.patient and survey.shapes[name] != Shape.CODE:
        return likeness(survey, name, survey.keys[name], groups).same_outcome
    return could_be_the_patient(survey, name)


@dataclass(frozen=True)
class _Sign:
    text: str
    remedy: str


def _sign_of_repeats(survey: Survey, config: CohortConfig, groups: np.ndarray) -> _Sign | None:
    """What shows that rows in different groups are one patient's, if anything does."""
    names = [name for name, shape in survey.shapes.items() if shape != Shape.FEW]
    found = {name: likeness(survey, name, survey.keys[name], groups) for name in names}
    other_id = f" under another '{config.patient}'" if config.patient else ""
    name_one = (
        "add a column with the patient's id, and name it under 'cohort' as 'patient: COLUMN'."
    )
    if alike := [name for name in names if found[name].alike]:
        ids = [name for name in alike if looks_like_an_id(survey, name)]
        name = min(ids or alike, key=lambda name: found[name].ratio)
        is_it = (
            f"If that is the patient's id, set 'patient: {as_yaml(name)}' under 'cohort'. If not,"
        )
        return _Sign(
            f"Patients seem to recur{other_id}: rows that share their '{name}' are very alike.",
            f"{is_it if ids else TOGETHER} {name_one}",
        )
    if share := share_with_a_twin(survey, groups):
        return _Sign(
            f"Patients seem to recur{other_id}: about {share:.0%} of the rows have a near twin.",
            f"{TOGETHER} {name_one}",
        )
    return None
