from pkgutil import resolve_name
from typing import Any, Self

from pydantic import Field, FiniteFloat, model_validator

from hemobench.config.base import Section, Text, Texts, require
from hemobench.config.component import MEDIAN_OR_COMMONEST, BaseFamily, NamedFamily, Step
from hemobench.config.formula import check_formula_settings
from hemobench.config.outcome import Outcome
from hemobench.config.protocol import HONEST
from hemobench.families.declared.settings import Pipeline
from hemobench.registry import FAMILIES
from hemobench.wording import all_named
lazy from hemobench.models.preprocessing import SomeColumns


class Comparator(Section):
    """A simple comparator, on the same folds. Give 'features', 'score', 'risk' or 'best_test'."""

    features: Texts | None = Field(None, min_length=1)
    """A few columns, or a single marker."""
    method: Text | None = None
    """Any method to fit on them, in place of logistic regression."""
    score: Text | None = None
    """A formula, of which higher means positive. A yes-or-no rule is positive if true."""
    risk: Text | None = None
    """A formula for a probability from 0 to 1, which is not recalibrated."""
    cutoff: FiniteFloat | None = None
    """A score or risk at or above this is positive. Without one, a score is calibrated."""
    best_test: bool = False
    """Whether this is the best single laboratory test, chosen inside each fold."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.features) + bool(self.score) + bool(self.risk) + self.best_test != 1:
            raise ValueError("give one of 'features', 'score', 'risk' and 'best_test: true'.")
        if self.method and not self.features:
            raise ValueError("'method' needs 'features'.")
        check_formula_settings(self.score, self.risk, self.cutoff)
        return self

    def family(self, name: str, others: list[BaseFamily]) -> BaseFamily:
        """A ``method`` keeps any settings that it has among the study's ``others``."""
        only_honest: dict[str, Any] = {"protocols": [HONEST], "schemes": None}
        features = list(dict.fromkeys(self.features or ()))
        if self.score or self.risk:
            formula_settings = self.model_dump(include={"score", "risk", "cutoff"})
            return Pipeline(**formula_settings, **only_honest).call(name)
        if not self.method:
            return Simple(features=features, **only_honest).call(name)
        families = [*others, *(resolve_name(path)() for path in FAMILIES.values())]
        owners = {method: family for family in reversed(families) for method in family.methods()}
        require(self.method, owners, "a method")
        if isinstance(owner := owners[self.method], Pipeline):
            return Pipeline(**owner.model_dump() | only_honest | {"features": features}).call(name)
        return OnFewerFeatures(
            features=features,
            method=self.method,
            kind=owner.kind_path(),
            settings=owner.only([self.method]).what_is_fitted(),
            **only_honest,
        ).call(name)


class _Rival(NamedFamily):
    takes_gaps = True
    takes_follow_up = True

    features: list[str]

    def panel_of(self, method: str) -> str:
        return "simple comparators"

    def named_features(self) -> dict[str, str]:
        return dict.fromkeys(self.features, "compare")


class Simple(_Rival):
    """Logistic regression on the features or, with none, on the best single test."""

    evens_patients = True

    def tunes_threshold(self) -> bool:
        return True

    def differs_by_question(self) -> bool:
        """Each question has its own best test, so a mix would rest on several."""
        return not self.features

    def a_gap_takes(self) -> str:
        return MEDIAN_OR_COMMONEST

    def described(self) -> str:
        inputs = all_named(self.features) or "the best single test, chosen within the training rows"
        return f"The comparator ‘{self._name}’ was a logistic regression on {inputs}."


class OnFewerFeatures(_Rival):
    """Another family's method."""

    method: str
    kind: str
    settings: dict[str, Any]

    @property
    def owner(self) -> BaseFamily:
        return resolve_name(self.kind)(**self.settings)

    def named_steps(self, shared: Any) -> dict[str, Step]:
        return {"(columns)": Columns(features=self.features), **self.owner.named_steps(shared)}

    def a_gap_takes(self) -> str:
        return self.owner.a_gap_takes()

    def unweighted(self) -> list[str]:
        return self.methods() if self.owner.unweighted() else []

    def check_outcome(self, outcome: Outcome) -> None:
        if self.owner.needs_follow_up:
            self.owner.check_outcome(outcome)

    def step_options(self, step: str) -> dict[str, Any]:
        return self.owner.step_options(step)

    def tunes_threshold(self) -> bool:
        return self.owner.tunes_threshold()

    def described(self) -> str:
        return (
            f"The comparator ‘{self._name}’ was {self.owner.called(self.method)} on fewer "
            "predictors."
        )


class Columns(Step):
    features: list[str]

    def build(self, seed: int) -> Any:
        return SomeColumns(self.features)

    def described(self, X: object) -> str:
        return f"keeping only {all_named(self.features)}"
