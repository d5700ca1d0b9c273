from collections.abc import Iterator
from typing import Any

from pydantic import Field
lazy import pandas as pd

from hemobench.config.component import Step
from hemobench.registry import CHAINED_COLUMNS, KERNEL_ROWS
lazy from hemobench.models.preprocessing import Imputer


class Impute(Step):
    """Imputation by chained equations."""

    title = "imputation"
    takes_gaps = True
    fills_gaps = True
    minutes = 20

    rounds: int = Field(10, ge=1)
    """The most rounds."""

    def build(self, seed: int) -> Any:
        return Imputer(rounds=self.rounds, random_state=seed)

    def described(self, X: pd.DataFrame) -> str:
        """The imputer chains only so many columns, and no category."""
        if not X.isna().any(axis=None):
            return "imputation, which had nothing to fill in these patients"
        categories, exceptions = X.select_dtypes("category"), []
        further_columns = sum(levels - 1 for levels in categories.nunique() if levels > 2)
        if X.shape[1] + further_columns > CHAINED_COLUMNS:
            exceptions.append(
                f"beyond the {CHAINED_COLUMNS} fullest columns, a gap took the training mean"
            )
        if categories.isna().any(axis=None):
            exceptions.append("a missing category took the commonest")
        text = "imputation by chained equations without the outcome"
        return f"{text} ({', and '.join(exceptions)})" if exceptions else text

    def limits(self, rows: int) -> Iterator[str]:
        if rows > KERNEL_ROWS:
            yield f"The imputer's equations were fitted on a random {KERNEL_ROWS:,} training rows."
