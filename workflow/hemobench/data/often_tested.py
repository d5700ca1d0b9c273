"""Models and metrics count rows, so one patient with very many could decide a study.

Who is left out never depends on their outcomes, since that would bias every risk.
"""

from collections.abc import Iterator

import pandas as pd

from hemobench.data.answers import Answers
from hemobench.data.notes import Note
from hemobench.data.preparing import leave_out
from hemobench.errors import InputError
from hemobench.wording import counted

LARGEST_SHARE = 0.1
"""Of the rows with one outcome."""
TIMES_AS_MANY = 3
IN_A_CONFIG = "add 'often_tested: {}' under 'cohort'"


def most_rows_of(patients: pd.Series) -> int:
    """With more, a patient is often tested. It is three times what nine in ten have at most.

    >>> most_rows_of(pd.Series([0] * 50 + [1, 2, 3, 4, 5, 6, 7, 8, 9, 9]))
    6
    """
    rows = patients.value_counts()
    return TIMES_AS_MANY * int(rows.quantile(0.9, "lower")) if len(rows) else 0


def rows_that_count(
    patients: pd.Series, most: int, choice: str | None, flow: list[tuple[str, int]]
) -> pd.Series:
    """Any others are added to the flow."""
    has_more = (patients.map(patients.value_counts()) > most) & (choice == "leave_out")
    return leave_out({f"rows of patients with over {most:,} each": has_more}, flow)


def sway_notes(
    answers: Answers,
    patients: pd.Series,
    most: int,
    choice: str | None,
    who: str = "patient",
    how: str = IN_A_CONFIG,
) -> list[Note]:
    """Refuse an often-tested patient who would sway these rows, until there is a choice.

    No note says which outcome its patient had.
    """
    if patients.is_unique or (swaying := pd.concat(_with_a_large_share(answers, patients))).empty:
        return []
    cause = (
        f"{counted(swaying.index.nunique(), who, 'accounts', 'each account')} for over a tenth of "
        "all the rows with one of the outcomes, enough to sway the results."
    )
    if choice or swaying.max() <= most:
        return [Note(cause, warning=True)]
    rows = patients.value_counts()
    cost = f"{counted((rows > most).sum(), who)}, {counted(rows[rows > most].sum(), 'row')}"
    raise InputError(
        f"{cause} One has {rows[swaying.idxmax()]:,} rows, where nine in ten have at most "
        f"{most // TIMES_AS_MANY:,}. To leave out everyone with over {most:,} rows ({cost}), "
        f"{how.format('leave_out')}. To keep them, {how.format('keep')}."
    )


def _with_a_large_share(answers: Answers, patients: pd.Series) -> Iterator[pd.Series]:
    """For each answer to each question, how many rows those patients have with it."""
    usual = TIMES_AS_MANY * patients.value_counts().median()
    for each in answers.to_each_question:
        for answer in (0, 1):
            rows = patients[each.having(answer)].value_counts()
            yield rows[(rows > usual) & (rows > LARGEST_SHARE * rows.sum())]
