"""Exports with a row for each result, which must be reshaped before they can be analysed."""

import shlex
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.config.writing import as_yaml
from hemobench.data.headers import names_a_result, names_what_was_tested
from hemobench.data.patients.shapes import Shape
from hemobench.data.patients.survey import BLANK, Survey, id_keys
from hemobench.errors import InputError

MOST_NUMBERS = 5
"""A result, its reference limits, and a code or two."""
SAMPLED_ROWS = 20_000


def refuse_long_tables(survey: Survey, config: CohortConfig) -> None:
    _refuse_outcomes_on_other_rows(survey)
    found = list(_named_by_headers(survey))
    if config.patient:
        found += _shown_by_values(survey, id_keys(survey.table[config.patient]))
    for test, result in (pair for pair in found if pair[1] not in config.confirm):
        raise InputError(
            f"'{survey.table.name}' has a row for each result: '{test}' names the test, and "
            f"'{result}' holds the results of all of them. To reshape it, give init "
            f"--long {shlex.quote(f'{test},{result}')}. If '{result}' is one test, "
            f"give init --confirm with its name, or add 'confirm: {as_yaml([result])}' to 'cohort'."
        )


def _refuse_outcomes_on_other_rows(survey: Survey) -> None:
    """As REDCap exports its repeating instruments."""
    labelled = survey.outcome != BLANK
    if labelled.all() or not labelled.any():
        return
    apart = [name for name in survey.measured if (survey.keys[name][labelled] == BLANK).all()]
    if 2 * len(apart) >= len(survey.measured) > 0:
        raise InputError(
            f"In '{survey.table.name}', the outcome '{survey.outcome_name}' and tests such as "
            f"'{apart[0]}' are on different rows, as in REDCap's repeating instruments. "
            "To reshape it, give init --patient with the id's column, and --take first."
        )


def _named_by_headers(survey: Survey) -> Iterator[tuple[str, str]]:
    tests = [name for name in survey.keys if names_what_was_tested(name)]
    results = [name for name in survey.measured if names_a_result(name)]
    if len(survey.measured) <= MOST_NUMBERS:
        yield from (
            (test, result)
            for test, result in product(tests, results)
            if test != result and _recurs(survey, test)
        )


def _shown_by_values(survey: Survey, patients: np.ndarray) -> Iterator[tuple[str, str]]:
    """A column of numbers whose scale is set by another column that changes within a patient."""
    keys = {name: pd.Series(values[:SAMPLED_ROWS]) for name, values in survey.keys.items()}
    changing = [name for name in keys if _changes(keys[name], patients[:SAMPLED_ROWS])]
    numbers = [name for name in survey.measured if name in changing]
    if len(numbers) > MOST_NUMBERS:
        return
    ranks = {name: pd.Series(survey.ranks(name)[:SAMPLED_ROWS]) for name in numbers}
    for test in (name for name in changing if _recurs(survey, name)):
        shares = {name: _explained(ranks[name], keys[test]) for name in numbers if name != test}
        # Reference limits follow from the test alone. A second column of results would not.
        results = [name for name, share in shares.items() if share < 0.99]
        is_label = survey.table[test].kind == "text" or survey.shapes[test] != Shape.MEASUREMENT
        if is_label and len(results) == 1 and shares[results[0]] > 0.4:
            yield test, results[0]


def _recurs(survey: Survey, name: str) -> bool:
    return bool(2 <= survey.keys[name].max() + 1 <= survey.size / 5)


def _changes(values: pd.Series, patients: np.ndarray) -> bool:
    by_patient = values.groupby(patients)
    several = by_patient.size() > 1
    return bool(several.mean() > 0.5 and (by_patient.nunique()[several] > 1).mean() > 0.5)


def _explained(ranks: pd.Series, groups: pd.Series) -> float:
    """The share of the variance that lies between the groups, less what chance would put there."""
    within = (ranks - ranks.groupby(groups).transform("mean")).pow(2).sum()
    return 1 - within / max(1, ranks.count() - groups.nunique()) / ranks.var()
