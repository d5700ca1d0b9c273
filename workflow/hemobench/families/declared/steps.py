"""A pipeline's steps: those that it declares, and those that it is given."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple, Self

from pydantic import ConfigDict, PrivateAttr, model_validator

from hemobench.config.base import plain_values
from hemobench.config.code_in_words import estimator_in_words, value_in_words
from hemobench.config.component import Step
from hemobench.errors import InputError
from hemobench.own_code import place_and_name, resolve
from hemobench.registry import STEPS
from hemobench.stages.facts import Chosen, Fact
lazy from hemobench.families.declared.building import build
lazy from hemobench.families.declared.search import InnerSearch
lazy from hemobench.models.declared import DeclaredSampler, DeclaredTransformer, NumericColumns
lazy from hemobench.models.formula import FormulaValue

PASSTHROUGH = "passthrough"
CLASSIFIER = "classifier"


def target_of(key: str, steps: Collection[str]) -> tuple[str, str]:
    """The step or the classifier that a key of the search belongs to, and its setting."""
    match re.split(r"\.|__", key, maxsplit=1):
        case [owner, setting] if owner in (*steps, CLASSIFIER):
            return owner, setting
    return CLASSIFIER, key


def key_in_words(key: str, steps: Collection[str]) -> str:
    """
    >>> [key_in_words(key, ["sift"]) for key in ("C", "sift__k", "sift.use", "use")]
    ['C', 'k of ‘sift’', 'the step ‘sift’', 'the classifier']
    """
    owner, setting = target_of(key, steps)
    if owner == CLASSIFIER:
        return "the classifier" if setting == "use" else setting
    return f"the step ‘{owner}’" if setting == "use" else f"{setting} of ‘{owner}’"


class Use(Step):
    """A step or a classifier. Every other key is one of its settings."""

    model_config = ConfigDict(extra="allow")
    _name: str = PrivateAttr("")
    _searched: tuple[str, ...] = PrivateAttr(())

    use: str
    """'module:Name' or 'file.py:Name'. A step may also be one of hemobench's, or 'passthrough'."""

    @model_validator(mode="before")
    @classmethod
    def _written_out(cls, given: Any) -> Any:
        return {"use": given} if isinstance(given, str) else plain_values(given)

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if not (all(place_and_name(self.use)) or self.use in (*STEPS, PASSTHROUGH)):
            raise ValueError(
                f"'{self.use}' needs a module or file, as in 'sklearn.svm:SVC' or 'steps.py:Fill'."
            )
        return self

    def call(self, name: str, searched: Collection[str] = ()) -> Self:
        self._name, self._searched = name, tuple(searched)
        return self

    @property
    def in_words(self) -> str:
        """Without the settings that a search overrides."""
        if "use" in self._searched:
            return "chosen by the search"
        settings = (self.model_extra or {}).items()
        fixed = {key: value for key, value in settings if key not in self._searched}
        return estimator_in_words(self.use, fixed)

    def build(self, seed: int) -> Any:
        made, what = build(self.model_dump(), seed), f"The step '{self._name}'"
        if hasattr(made, "fit_resample") == hasattr(made, "transform"):
            raise InputError(
                f"{what} needs either transform(X), to change columns, or fit_resample(X, y), to "
                "change rows."
            )
        kind = DeclaredSampler if hasattr(made, "fit_resample") else DeclaredTransformer
        return kind(made, what, seed)

    def changes_balance(self) -> bool:
        return hasattr(resolve(self.use), "fit_resample")

    def described(self, X: object) -> str:
        return f"‘{self._name}’, which was {self.in_words}"

    def account(self, fitted: Any) -> list[NamedTuple]:
        if hasattr(fitted, "fit_resample"):
            counts = {"rows": len(fitted.outcomes_), "positives": fitted.outcomes_.sum()}
            return [Fact(f"{kind} after '{self._name}'", float(n)) for kind, n in counts.items()]
        selects = set(fitted.columns_) < set(fitted.given_)
        return [Chosen(f"kept by '{self._name}'", name) for name in fitted.columns_ if selects]


class Features(Step):
    """What a pipeline starts from: its features as numbers, or its formula's value."""

    features: list[str] | None = None
    formula: str | None = None

    def build(self, seed: int) -> Any:
        return FormulaValue(self.formula) if self.formula else NumericColumns(self.features)


class Search(Step):
    """A pipeline's search, over the steps that are still to come and its classifier."""

    pipeline: dict[str, Any]
    method: str
    remaining: list[str]

    def build(self, seed: int) -> Any:
        return InnerSearch(self, seed)

    def account(self, fitted: Any) -> list[NamedTuple]:
        return [
            Chosen(f"searched: {key_in_words(key, self.pipeline['steps'])}", value_in_words(value))
            for key, value in fitted.best_.items()
        ]
