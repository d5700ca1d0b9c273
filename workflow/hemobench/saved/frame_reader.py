"""The first step of a saved pipeline, which reads a DataFrame by the model's data dictionary."""

from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from hemobench.data.dictionary import Dictionary
from hemobench.data.reading import Status
from hemobench.data.table import Table
from hemobench.errors import InputError, listed

STEP_NAME = "(read)"


class FrameReader(BaseEstimator):
    """Convert a DataFrame to the model's features, as ``hemobench predict`` converts a file.

    The fitted steps compare categories with their training names. Without this step, a code that
    is stored as a float, or another spelling of a category, would not match any of them.
    """

    def __init__(self, dictionary_json: str) -> None:
        self.dictionary_json = dictionary_json

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            raise InputError(f"X must be a DataFrame with named columns, not {type(X).__name__}.")
        dictionary = Dictionary.model_validate_json(self.dictionary_json)
        cells = X.astype(object).where(X.notna(), "").rename(columns=str)
        table = Table(cells.set_axis(range(len(X))), "X")
        table.rename({old: new for old, new in dictionary.rename.items() if old in table.cells})
        table.respell(dictionary.inputs)
        for name in dictionary.sources(table):
            if name in table.cells and (levels := dictionary.columns[name].levels):
                table.cells[name] = _restore_zero_padding(table.cells[name], levels)
        features = dictionary.read(table)
        for name, statuses in features.statuses.items():
            if len(unreadable := table.cells[name][statuses == Status.UNREADABLE].unique()):
                levels = dictionary.columns[name].levels
                raise InputError(
                    f"X['{name}'] has {listed(unreadable, 3)}, but the model expects "
                    f"{listed(levels) if levels else 'numbers'}. Recode those values, or set them "
                    "to NaN to score them as missing."
                )
        return features.X.set_axis(X.index)


def _restore_zero_padding(cells: pd.Series, levels: list[str]) -> pd.Series:
    """Map a code that was parsed as a number, such as 1.0, back to a level such as '01'."""
    padded_levels = {
        int(level): level for level in levels if level.isdecimal() and str(int(level)) not in levels
    }
    return cells.map(lambda cell: padded_levels.get(cell, cell)) if padded_levels else cells


def get_fitted_steps(pipeline: Pipeline) -> list[tuple[str, Any]]:
    """Return the steps that follow the reader, which take features that are already read."""
    return [(name, step) for name, step in pipeline.steps if name != STEP_NAME]


def prepend_reader(steps: list[tuple[str, Any]], dictionary: Dictionary) -> list[tuple[str, Any]]:
    return [(STEP_NAME, FrameReader(dictionary.model_dump_json())), *steps]
