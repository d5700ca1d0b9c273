"""What the main tables and figures are made from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from hemobench.data.answers import Answers
from hemobench.data.dictionary import Dictionary
from hemobench.evaluation.agreement import Agreement
from hemobench.evaluation.performance import Performance
from hemobench.wording import capitalised


class Tested(NamedTuple):
    """One method's held-out predictions."""

    name: str
    """As a table or a legend has it."""
    in_text: str
    colour: str
    rows: pd.DataFrame
    performance: Performance
    is_drawn: bool = True
    """Whether it gets a line beside the model's."""

    @property
    def gives_risk(self) -> bool:
        return bool(self.rows["is_probability"].iloc[0])


class Setting(NamedTuple):
    """One question, in one set of patients."""

    label: str
    """Empty if there is no other."""
    methods: list[Tested]
    """The model comes first."""
    threshold: str
    """The model's own, in words."""

    @property
    def model(self) -> Tested:
        return self.methods[0]


@dataclass(frozen=True)
class Subject:
    X: pd.DataFrame
    answers: Answers
    groups: pd.Series
    dictionary: Dictionary
    flow: list[tuple[str, int]]
    settings: list[Setting]
    agreements: dict[str, Agreement]
    """The model's, for grades and classes, by the label of each set of patients."""
    tested_by: str
    """How, as the end of a sentence."""
    has_default_thresholds: bool
    external: str = ""
    """Who else the model was tested on, for the flow."""

    @property
    def model(self) -> Tested:
        return self.settings[0].model

    @property
    def is_repeated(self) -> bool:
        return self.model.rows["repeat"].nunique() > 1

    @property
    def has_repeated_patients(self) -> bool:
        return not self.groups.is_unique

    @cached_property
    def by_patient(self) -> Subject:
        """With one row for each patient, for describing them."""
        rows = self.answers.one_row_of_each(self.groups)
        return replace(
            self, X=self.X.loc[rows], answers=self.answers[rows], groups=self.groups[rows]
        )

    @property
    def rows_note(self) -> str:
        """For the end of a caption with counts."""
        return " Rows are counted, and some patients have several." * self.has_repeated_patients

    def in_each_setting(self, say: Callable[[Setting], Iterable[str]]) -> list[str]:
        return [labelled(each.label, text) for each in self.settings for text in say(each)]


def labelled(label: str, text: str) -> str:
    return capitalised(f"{label}: {text}" if label else text)
