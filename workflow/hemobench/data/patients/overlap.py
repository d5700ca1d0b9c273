"""The patients of a second file, and whether any of them is in the training file too."""

from itertools import filterfalse

import numpy as np
import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.data.headers import names_a_row_number
from hemobench.data.notes import Note
from hemobench.data.patients.copies import copied_rows
from hemobench.data.patients.grouping import OVERRULED, Patients, join_groups
from hemobench.data.patients.survey import BLANK, Survey, id_keys
from hemobench.data.patients.twins import share_with_a_twin
from hemobench.data.table import Table
from hemobench.errors import InputError
from hemobench.wording import counted

SEPARATE = "add 'separate_ids: true' under 'external'"


def join_files(
    first: Table, ours: Patients, second: Table, theirs: Patients, config: CohortConfig
) -> Patients:
    """The groups of both files' rows, in order. A patient in both is refused."""
    shared = [name for name in first.columns if name in second.cells]
    both = Table(pd.concat([first.cells[shared], second.cells[shared]]), second.name)
    external = np.arange(len(both.rows)) >= len(first.rows)
    by_id = np.append(ours.by_id, theirs.by_id + len(first.rows))
    apart = np.append(ours.groups, theirs.groups + len(first.rows))
    separate = bool(config.external and config.external.separate_ids)
    files = f"both '{first.name}' and '{second.name}'"

    unnamed = [name for name, line in config.lines.items() if line.role == "id"]
    ids = [config.patient] if config.patient else list(filterfalse(names_a_row_number, unnamed))
    for name in (name for name in ids if name in shared and not separate):
        if count := _in_both(id_keys(both[name]), external):
            raise InputError(
                f"{counted(count, 'patient', 'is', 'are')} in {files}, going by '{name}'. Take "
                "them out of one file. If the two files number their patients separately, "
                f"{SEPARATE}."
            )

    survey, notes = Survey(both, config.outcome), [*ours.notes, *theirs.notes]
    groups = join_groups(apart, *copied_rows(survey, apart))
    if (count := _in_both(groups, external)) and not separate:
        raise InputError(
            f"{counted(count, 'patient', 'has', 'have')} the same results in {files}. Take them "
            f"out of one file. To leave them unscored in the second, {SEPARATE}."
        )
    # Within its own file every row is in one group here, so that a twin must be in the other.
    unseen = external & ~np.isin(groups, groups[~external])
    if share := share_with_a_twin(survey, external.astype(int), unseen):
        text = (
            f"Patients seem to be in {files}: about {share:.0%} of the second's rows have a near "
            "twin in the first."
        )
        if not config.different_patients:
            raise InputError(
                f"{text} Take those patients out of one file. If they are different patients, add "
                "'different_patients: true' under 'cohort'."
            )
        notes.append(Note(f"{text} {OVERRULED}", warning=True))
    return Patients(by_id, groups, notes)


def _in_both(keys: np.ndarray, external: np.ndarray) -> int:
    return np.setdiff1d(np.intersect1d(keys[external], keys[~external]), [BLANK]).size
