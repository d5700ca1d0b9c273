"""What the report says of the saved models. Reading it needs none of their libraries."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class SavedMethod:
    method: str
    gives_risk: bool
    thresholds: list[float]
    """One for each question."""
    holds_training_rows: str
    needs_trust: bool


@dataclass(frozen=True)
class SavedModels:
    methods: list[SavedMethod]
    unsaved: dict[str, str]
    """Why each other method could not be saved."""
    logs: dict[type, pd.DataFrame]
    """What the final fits logged."""
    equation: pd.DataFrame | None
    """A logistic regression's terms and coefficients, where the study has one to print."""
