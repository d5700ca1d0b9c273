"""Where a study's patients come from, and which columns say what."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hemobench.config.base import Section, Text, Texts, named_or, require
from hemobench.config.dictionary import Column
from hemobench.config.numbers import Limit
from hemobench.config.outcome import Outcome
from hemobench.config.reshape import Reshape
from hemobench.registry import COHORTS


def limit_in(text: str) -> Limit | None:
    """
    >>> limit_in("≥ 18"), limit_in("North")
    (Limit(sign='>=', value=18.0), None)
    """
    match = re.fullmatch(r"([<>]=?) ?(-?\d+\.?\d*)", text.replace("≥", ">=").replace("≤", "<="))
    return Limit(match[1], float(match[2])) if match else None


class Reading(Section):
    """How to read a table. These are needed only where a message asks for them."""

    sheet: Text | None = None
    """The workbook's sheet. By default, the one that holds the outcome column."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where a number such as 1,234 could be read either way."""
    encoding: str | None = None
    """The encoding of a text file whose letters come out wrong, such as cp1250."""
    day_first: bool | None = None
    """Whether 01/02/2024 is 1 February, where a column leaves that open."""


class PublicFile(Section):
    """A table that is downloaded, and accepted only with its checksum."""

    path: str = Field(pattern=r"^(\w[\w.-]*/)*\w[\w.-]*$")
    """Its place in a data folder."""
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    """Its checksum."""
    url: str = Field(pattern=r"^https?://")
    """Where it is."""
    credit: Text
    """Whose data it is."""


class External(Section):
    """Patients held out for external validation: a second file, some sites, or later dates."""

    file: str | None = None
    """A second table with the same columns. It takes no part in any fitting."""
    source: PublicFile | None = None
    """In place of that file, a public one."""
    outcomes: str | None = None
    """Those patients' outcomes, if they are in a table of their own."""
    sheet: Text | None = None
    """That file's sheet, if several hold the outcome column."""
    decimal: Literal[".", ","] | None = None
    """That file's decimal mark, where a number such as 1,234 could be read either way."""
    separate_ids: bool = False
    """Whether that file numbers its patients afresh, so that equal ids are different people."""
    column: Text | None = None
    """The column that holds the site or the date."""
    values: Texts = Field(default_factory=list)
    """The sites to test on."""
    after: date | None = None
    """Test on the rows dated later than this day."""
    day_first: bool | None = None
    """Whether 01/02/2024 is 1 February, where the column leaves that open."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = sum(map(bool, (self.file, self.source, self.values, self.after)))
        if ways != 1 or bool(self.file or self.source) == bool(self.column):
            raise ValueError("give either 'file', or 'column' with one of 'values' and 'after'.")
        return self


class CohortConfig(Outcome, Reading):
    """One table of patients."""

    file: str | None = None
    """A text, Excel, SPSS, Stata or SAS file, relative to the folder of the run."""
    source: Annotated[str | PublicFile | None, named_or(PublicFile)] = None
    """In place of a file: a built-in cohort's name, or a public file."""
    outcomes: str | None = None
    """A second table, with the outcome and any other facts about each patient."""
    reshape: Reshape | None = None
    """For an export with a row for each result or each draw."""
    every_row: bool = False
    """Your word that all a patient's rows, however late, are moments of prediction."""
    often_tested: Literal["keep", "leave_out"] | None = None
    """Whether patients with far more rows than the rest are analysed."""
    index: Text | None = None
    """The column of the date that the window lies around, or from which follow-up is counted."""
    competing_time: dict[Text, Text] = Field(default_factory=dict)
    """A competing event's own column of times, as in {Died: Death date}. By default, inferred."""
    keep: dict[Text, Annotated[Texts, Field(min_length=1)]] = Field(default_factory=dict)
    """The rows to analyse, by values or limits, as in {Site: [North], Age: [">= 18", "< 65"]}."""
    columns: dict[Text, Column] | None = None
    """The data dictionary. A column with no line is not used. By default, it is guessed."""
    features: Texts | None = None
    """The columns to learn from. By default, those that the dictionary gives that role."""
    exclude: Texts = Field(default_factory=list)
    """Columns that are not features."""
    after_outcome: Texts = Field(default_factory=list)
    """Columns known only after the outcome. They are features under a leaky protocol alone."""
    categorical: Texts = Field(default_factory=list)
    """Columns of numbers that are codes. Text, 0/1 and 1/2 columns are categories already."""
    laboratory: Texts | None = None
    """A patient needs one of these. By default, the dictionary's laboratory results."""
    min_features: int = Field(1, ge=1)
    """Rows with fewer features than this are left out."""
    rename: dict[Text, Text] = Field(default_factory=dict)
    """New names for columns. Every other key then uses the new name."""
    ratios: dict[Text, tuple[Text, Text]] = Field(default_factory=dict)
    """New columns, each the ratio of two others."""
    patient: Text | None = None
    """The patient's id. Rows that share one stay on one side of every split."""
    blank_ids: Literal["above", "separate", "leave_out"] | None = None
    """Whether rows with no id are the patient above, are a patient each, or are left out."""
    fill_down: Texts = Field(default_factory=list)
    """With 'blank_ids: above', other columns that are typed on a patient's first row alone."""
    different_patients: bool = False
    """Your word that rows are different patients unless they share an id, however alike."""
    confirm: Texts = Field(default_factory=list)
    """Columns that are valid predictors, though they seem to be in other units or to compete."""
    external: External | None = None
    """Who is held out for the scheme 'external'."""

    @field_validator("reshape", mode="before")
    @classmethod
    def _with_its_defaults(cls, given: Any) -> Any:
        return {} if given is True else given

    @model_validator(mode="after")
    def _has_a_use_for_times(self) -> Self:
        if self.time and not (self.horizon or self.reshape):
            raise ValueError("'time' needs 'horizon': the time by which the event is predicted.")
        if self.index and not (self.reshape or self.time):
            raise ValueError("'index' is for 'reshape', or for a follow-up's dates.")
        if self.reshape and not self.index and self.reshape.reach[1] <= 0:
            raise ValueError("a window that ends before the first result needs 'index'.")
        for name in self.competing_time:
            require(name, self.competing_values, "a column under 'competing'")
        return self

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if bool(self.file) == bool(self.source):
            raise ValueError("give either 'file' or 'source'.")
        if isinstance(self.source, str):
            require(self.source, COHORTS, "a built-in cohort")
        for name, texts in self.keep.items():
            if len({bool(limit_in(text)) for text in texts}) > 1:
                raise ValueError(f"under 'keep', give '{name}' either values or limits.")
        if self.fill_down and self.blank_ids != "above":
            raise ValueError("'fill_down' needs 'blank_ids: above'.")
        return self

    @property
    def files(self) -> list[str]:
        """The user's own tables."""
        external = (self.external.file, self.external.outcomes) if self.external else ()
        return list(filter(None, [self.file, self.outcomes, *external]))

    @property
    def is_leaky(self) -> bool:
        """Whether results from up to the outcome are features, whatever the protocol."""
        return bool(self.reshape and self.reshape.is_whole_stay)

    @property
    def late_columns(self) -> list[str]:
        """Those known only after the outcome, and any ratio that is made from one."""
        late = dict.fromkeys(self.after_outcome)
        for name, parts in self.ratios.items():
            if late.keys() & set(parts):
                late[name] = None
        return list(late)

    @property
    def competing_columns(self) -> list[str]:
        """The columns of the competing events and of their times."""
        return [*self.competing_values, *self.competing_time.values()]

    @property
    def named_columns(self) -> list[str]:
        """Every column of the table that this config needs. Ratios are made later."""
        lines = [name for name in self.lines if name not in self.ratios]
        return list(dict.fromkeys([*self.named_by_keys, *lines]))

    @property
    def named_by_keys(self) -> list[str]:
        """Those that it would need with no dictionary."""
        site = self.external.column if self.external else None
        marks = (self.outcome, self.time, self.index, self.patient, site)
        names = [*filter(None, marks), *(self.features or ()), *self.exclude, *self.categorical]
        names += [*self.fill_down, *self.confirm, *self.after_outcome, *self.competing_columns]
        needed = [name for name in names if name not in self.ratios]
        for place, parts in enumerate(self.ratios.values()):
            needed += [part for part in parts if part not in list(self.ratios)[:place]]
        return list(dict.fromkeys(needed))

    @property
    def lines(self) -> dict[str, Column]:
        """The dictionary's lines. One that was written before a renaming still counts."""
        renamed = {old: new for old, new in self.rename.items() if old not in self.rename.values()}
        return {renamed.get(name, name): line for name, line in (self.columns or {}).items()}
