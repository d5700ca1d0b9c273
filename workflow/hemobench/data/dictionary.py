"""A settled data dictionary. Every table is read by it: training, external and new patients."""

from dataclasses import dataclass
from typing import Literal, Self

import pandas as pd
from pydantic import BaseModel

from hemobench.config.cohort import CohortConfig
from hemobench.config.dictionary import Column
from hemobench.config.reshape import Reshape
from hemobench.data.decimals import only_mark_in
from hemobench.data.headers import names_a_bedside_measure
from hemobench.data.reading import ReadColumn, read_column
from hemobench.data.table import Table
from hemobench.errors import InputError, listed

_FROM_THE_CONFIG = {"rename", "ratios", "patient", "blank_ids", "fill_down", "reshape", "index"}


@dataclass(frozen=True)
class Features:
    """A table's features, with an account of how each cell was read."""

    X: pd.DataFrame
    statuses: pd.DataFrame
    columns: dict[str, ReadColumn]
    """Every column that was read, the parts of ratios among them."""


class Dictionary(BaseModel):
    columns: dict[str, Column]
    features: list[str]
    laboratory: list[str]
    """A patient needs a value in one of these."""
    rename: dict[str, str] = {}
    ratios: dict[str, tuple[str, str]] = {}
    decimal: Literal[".", ","] | None = None
    """The training table's decimal mark."""
    patient: str | None = None
    blank_ids: str | None = None
    fill_down: list[str] = []
    reshape: Reshape | None = None
    index: str | None = None
    tests: list[str] = []
    """The columns that came from rows for each result."""

    @classmethod
    def of(cls, config: CohortConfig, table: Table) -> Self:
        """From a config in which every column has its line."""
        lines = config.lines
        features = [
            name
            for name in dict.fromkeys(config.features or lines)
            if name in lines and lines[name].role == "feature"
        ]
        if unknown := set(config.laboratory or ()) - set(features):
            raise InputError(f"'laboratory' lists {listed(unknown)}, which is not a feature.")
        tests = table.reshaped.tests if table.reshaped else []
        return cls(
            columns=lines,
            features=features,
            laboratory=config.laboratory or _laboratory({name: lines[name] for name in features}),
            decimal=config.decimal or only_mark_in(table),
            tests=[name for name in tests if name in lines],
            **config.model_dump(include=_FROM_THE_CONFIG),
        )

    @property
    def levels(self) -> dict[str, list[str] | None]:
        """The features in order, each with its categories, or None if it is a number."""
        return {name: self.columns[name].levels for name in self.features}

    @property
    def ids(self) -> list[str]:
        return [name for name, line in self.columns.items() if line.role == "id"]

    def only(self, features: list[str]) -> Self:
        """For a model that needs no others."""
        if set(features) == set(self.features):
            return self
        laboratory = [name for name in self.laboratory if name in features] or features
        return self.model_copy(update={"features": features, "laboratory": laboratory})

    @property
    def inputs(self) -> list[str]:
        """The features, and each column that one is made from."""
        needed = dict.fromkeys(self.features)
        for name, parts in reversed(self.ratios.items()):
            needed |= dict.fromkeys(parts if name in needed else ())
        return list(needed)

    def sources(self, table: Table) -> list[str]:
        """The columns of a table from which the features come."""
        needed = dict.fromkeys(self.features)
        for name, parts in reversed(self._ratios_to_make(table).items()):
            del needed[name]
            needed |= dict.fromkeys(parts)
        return list(needed)

    def _ratios_to_make(self, table: Table) -> dict[str, tuple[str, str]]:
        """In order, since one may use an earlier one. A table may give a ratio ready made."""
        needed = set(self.features)
        ratios: dict[str, tuple[str, str]] = {}
        for name, parts in reversed(self.ratios.items()):
            is_given = name in table.cells and not set(parts) <= set(table.cells)
            if name in needed and not is_given:
                needed, ratios = needed | set(parts), {name: parts} | ratios
        return ratios

    def read(self, table: Table, training: bool = False) -> Features:
        """A ratio with a zero denominator is a gap."""
        table.require(self.sources(table))
        faults = table.reshaped.faults if table.reshaped else {}
        if faulty := [name for name in self.sources(table) if name in faults]:
            raise InputError("\n".join(faults[name] for name in faulty))
        decimal = None if training else self.decimal or "."
        read = {
            name: read_column(table, name, self.columns[name], decimal)
            for name in self.sources(table)
        }
        values = {name: column.values for name, column in read.items()}
        for name, parts in self._ratios_to_make(table).items():
            top, bottom = (values[part].astype(float) for part in parts)
            values[name] = top / bottom.where(bottom != 0)
        X = pd.DataFrame({name: values[name] for name in self.features})
        return Features(
            X, pd.DataFrame({name: column.status for name, column in read.items()}), read
        )


def _laboratory(features: dict[str, Column]) -> list[str]:
    """Where most features are signs or history, a patient can be judged without any result."""
    results = [name for name, line in features.items() if line.laboratory]
    findings = [
        name
        for name, line in features.items()
        if line.laboratory or line.type == "category" or names_a_bedside_measure(name)
    ]
    return (results if 2 * len(results) >= len(findings) else findings) or list(features)
