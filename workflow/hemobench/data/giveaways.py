"""Columns that give the outcome away, by their values or by their gaps."""

import numpy as np
import pandas as pd

from hemobench.data.answers import Answers
from hemobench.data.notes import Note
from hemobench.errors import InputError
from hemobench.stats.ranking import auc_of

TELLING_AUC = 0.95
TELLING_GAP = 0.2
SAME_ORDER = 0.98
REMEDY = (
    "Give it the role ignore, or list it under 'exclude'. If a paper used it, list it under "
    "'after_outcome'."
)


def giveaways(X: pd.DataFrame, answers: Answers) -> list[Note]:
    """Warn of each column that nearly settles the outcome, and refuse one that recodes it."""
    if answers.time is not None:
        refuse_restatements(X, answers.time, str(answers.outcome.time))
        _of_question(X, answers.value)
    notes: dict[str, Note] = {}
    questions = answers.to_each_question
    for each in questions:
        about = f"For '{each.question.name}': " * (len(questions) > 1)
        for key, text in _of_question(X[each.known], each.y[each.known]).items():
            notes.setdefault(key, Note(about + text, warning=True))
    return list(notes.values())


def refuse_restatements(X: pd.DataFrame, measure: pd.Series, name: str) -> None:
    """Such as the same time or measurement in another unit."""
    for other, values in X.select_dtypes(float).items():
        both = pd.concat([values, measure], axis=1, join="inner").dropna()
        if len(both) >= 20 and abs(both.rank().corr().iloc[0, 1]) >= SAME_ORDER:
            raise InputError(f"The column '{other}' only restates '{name}'. {REMEDY}")


def _of_question(X: pd.DataFrame, y: pd.Series) -> dict[str, str]:
    """Each warning, under a key for its column and its kind."""
    notes: dict[str, str] = {}
    if y.nunique() < 2:
        return notes
    for name, column in X.items():
        known = column.notna()
        values, outcome = column[known], y[known]
        if outcome.nunique() == 2:
            few = values.nunique() <= max(2, min(10, len(values) // 10))
            if few or isinstance(values.dtype, pd.CategoricalDtype):
                values = outcome.groupby(values).transform("mean")
            if few and values.isin([0, 1]).all() and known.mean() > 0.5:
                raise InputError(f"The column '{name}' only recodes the outcome. {REMEDY}")
            if (auc := _separation(values, outcome)) >= TELLING_AUC and len(values) >= 20:
                text = f"'{name}' alone separates the outcomes (AUC {auc:.2f})."
                notes[f"values of {name}"] = (
                    f"{text} That is a leak unless it was known before the outcome."
                )
        negative, positive = (1 - known[y == label].mean() for label in (0, 1))
        error = np.sqrt(known.var() * (1 / y.sum() + 1 / (1 - y).sum()))
        if abs(positive - negative) >= max(TELLING_GAP, 3 * error):
            text = f"'{name}' is missing in {positive:.0%} of positive rows and {negative:.0%} of"
            notes[f"gaps in {name}"] = f"{text} negative ones, so its gaps tell the outcome."
    return notes


def _separation(values: pd.Series, y: pd.Series) -> float:
    auc = auc_of(values, y)
    return max(auc, 1 - auc)
