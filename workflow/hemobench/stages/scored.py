"""What is kept of some splits once their models have scored the held-out rows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import pandas as pd


def by_kind(records: Iterable[NamedTuple]) -> dict[type, pd.DataFrame]:
    """A table for each type of record."""
    grouped = defaultdict(list)
    for record in records:
        grouped[type(record)].append(record)
    return {kind: pd.DataFrame(each) for kind, each in grouped.items()}


@dataclass(frozen=True)
class ScoredSplits:
    """Long tables. Each row carries its own keys, so merging is a concatenation."""

    predictions: pd.DataFrame
    """method, row (0 if synthetic), outcome, predicted, score, is_probability, threshold, and
    in a follow-up its columns"""
    logs: dict[type, pd.DataFrame]
    """For each type of record that a step or a family logged, a row for each record."""

    def keyed(self, **keys: object) -> Self:
        logs = {kind: table.assign(**keys) for kind, table in self.logs.items()}
        return type(self)(self.predictions.assign(**keys), logs)

    def of_question(self, question: int) -> Self:
        def its(table: pd.DataFrame) -> pd.DataFrame:
            return table[table["question"] == question]

        return type(self)(its(self.predictions), {kind: its(t) for kind, t in self.logs.items()})

    @classmethod
    def join(cls, pieces: Iterable[Self]) -> Self:
        predictions, logs = [], defaultdict(list)
        for piece in pieces:
            predictions.append(piece.predictions)
            for kind, table in piece.logs.items():
                logs[kind].append(table)
        joined = {kind: pd.concat(tables, ignore_index=True) for kind, tables in logs.items()}
        # An empty piece has no columns, and would turn the others' integers into floats.
        predictions = [table for table in predictions if len(table)] or predictions
        return cls(pd.concat(predictions, ignore_index=True), joined)
