"""What a step and a family must say of themselves. Generic code asks for these, never for a name.

Settings are read to check a config, so their modules import no estimator until one is built.
"""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import takewhile
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field, PrivateAttr, model_validator
lazy import pandas as pd

from hemobench.config.base import Section, Texts, require
from hemobench.config.outcome import Outcome
from hemobench.config.protocol import EVERY_STEP
from hemobench.registry import STEPS

MEDIAN_OR_COMMONEST = "the training median, or a category's commonest value"


class Component(Section):
    """The settings of a step or a family."""

    takes_gaps: ClassVar[bool] = False
    """Whether it can be fitted on rows with missing values."""

    def call(self, name: str) -> Self:
        """Tell it the name that the config gives it."""
        return self

    @classmethod
    def kind_path(cls) -> str:
        return f"{cls.__module__}:{cls.__name__}"

    def what_is_fitted(self) -> dict[str, Any]:
        """The settings that its stage depends on."""
        return self.model_dump()

    def limits(self, rows: int) -> Iterator[str]:
        """What the report must say of it, in a cohort of this many rows."""
        return iter(())

    @classmethod
    def module(cls, name: str) -> ModuleType | None:
        """The module of this name in the same folder, such as its tables, if there is one."""
        path = f"{cls.__module__.rpartition('.')[0]}.{name}"
        return import_module(path) if find_spec(path) else None


class Step(Component):
    """A scikit-learn transformer or an imbalanced-learn sampler."""

    title: ClassVar[str] = ""
    """What a reader calls it."""
    fills_gaps: ClassVar[bool] = False
    rebalances: ClassVar[bool] = False
    """Whether it changes the share of positive rows."""
    learns_from_outcome: ClassVar[bool] = False
    events: ClassVar[dict[str, str]] = {}
    """Words for each yes-or-no fact in its account that a reader must be told of."""
    minutes: ClassVar[int] = 10
    """The time to ask of a cluster."""

    def build(self, seed: int) -> Any:
        raise NotImplementedError

    def with_settings(self, changes: dict[str, Any]) -> Self:
        return type(self)(**self.model_dump() | changes) if changes else self

    def changes_balance(self) -> bool:
        return self.rebalances

    def described(self, X: pd.DataFrame) -> str:
        """A phrase for the methods text, which must be true of these features."""
        raise NotImplementedError

    def account(self, fitted: Any) -> list[NamedTuple]:
        """What the report should know of one fit."""
        return []


def step_kind(name: str) -> type[Step]:
    return resolve_name(STEPS[name])


class BaseFamily(Component):
    """Methods that share some steps and one fit. ``fitting.py``, beside it, fits them."""

    is_always_saved: ClassVar[bool] = False
    takes_follow_up: ClassVar[bool] = False
    """Whether its fit allows for censoring."""
    needs_follow_up: ClassVar[bool] = False
    needs_one_question: ClassVar[bool] = False
    evens_patients: ClassVar[bool] = False
    """Whether no patient counts in its fit for more rows than the median patient has."""
    pages: ClassVar[tuple[str, ...]] = ()
    """Pages beside the report. ``pages.py`` has a function of each name, which returns its HTML."""

    protocols: Texts | None = None
    """Run under these protocols only."""
    schemes: Texts | None = None
    """Run on these schemes only."""

    def what_is_fitted(self) -> dict[str, Any]:
        return self.model_dump(exclude={"protocols", "schemes"})

    def named_steps(self, shared: Any) -> dict[str, Step]:
        """Its steps in order. ``shared`` is the study's section 'steps'."""
        return {}

    def steps_before(self, split_after: str | None) -> list[str]:
        """Those of its steps that a protocol puts before the split."""
        return []

    def around_split(
        self, shared: Any, split_after: str | None, tune_first: bool
    ) -> tuple[dict[str, Step], dict[str, Step]]:
        """All that is done before the split, and all between that and the fit."""
        steps = self.named_steps(shared)
        return {name: steps.pop(name) for name in self.steps_before(split_after)}, steps

    def searches(self) -> bool:
        """Whether it has a search that a protocol can make before the split."""
        return False

    def overrides(self, key: list[str]) -> bool:
        """Whether its search sets the setting that has this path within it."""
        return False

    def is_fixed(self) -> bool:
        """Whether its scores keep their order whatever rows it is given, so that none can leak."""
        return False

    def uses(self, columns: list[str]) -> list[str]:
        """Which of some columns it would learn from, if they were features."""
        return columns

    def check_without(self, late_columns: list[str]) -> None:
        """Refuse settings that can't run without the columns known only after the outcome."""

    def check_outcome(self, outcome: Outcome) -> None:
        name, questions = self.main_method(), len(outcome.questions)
        if self.needs_follow_up and not outcome.horizon:
            raise ValueError(f"'{name}' is for a follow-up, which needs 'time' and 'horizon'.")
        if self.needs_one_question and questions > 1:
            raise ValueError(
                f"'{name}' answers one yes-or-no question, and this outcome asks {questions}. Take "
                "it out, or ask one of them in a study of its own."
            )

    def methods(self) -> list[str]:
        raise NotImplementedError

    def unweighted(self) -> list[str]:
        """Those of its methods that can't be fitted to a follow-up."""
        return [] if self.takes_follow_up else self.methods()

    def described(self) -> str:
        """A sentence or two for the methods text."""
        raise NotImplementedError

    def get_time_to_event_text(self, has_competing_events: bool) -> str:
        """Return the methods text on what it does differently for a time to an event."""
        return ""

    def a_gap_takes(self) -> str:
        """For the methods text, if the family fills gaps itself."""
        return ""

    def differs_by_question(self) -> bool:
        """Whether mixing its risks for several questions would break what its name promises."""
        return False

    def called(self, method: str) -> str:
        """A method as a sentence of the report has it."""
        return method

    def main_method(self) -> str:
        return self.methods()[0]

    def only(self, methods: list[str]) -> Self:
        """Settings that give these methods unchanged, and no others that cost time to fit."""
        return self

    def tunes_threshold(self) -> bool:
        return False

    def step_options(self, step: str) -> dict[str, Any]:
        """Further arguments to a step's ``build``, within this family's chain."""
        return {}

    def named_features(self) -> dict[str, str]:
        """Each feature that the settings name, with the key that names it."""
        return {}

    def comparators(self) -> list[str]:
        """Methods that are there for other families to be tested against."""
        return []

    def pairs(self, comparators: list[str]) -> list[tuple[str, str]]:
        """The comparisons that this family is there to make."""
        return []

    def featured(self) -> list[str]:
        """Methods to draw beside the headline one, where there is room for only a few."""
        return []

    def panel_of(self, method: str) -> str:
        """Methods with the same answer are drawn together."""
        return ""

    def equation_method(self) -> str | None:
        """A logistic regression whose equation the report should give."""
        return None


class NamedFamily(BaseFamily):
    """A family of one method, which the config names."""

    _name: str = PrivateAttr("")

    def call(self, name: str) -> Self:
        self._name = name
        return self

    def methods(self) -> list[str]:
        return [self._name]


def steps_up_to(last: str | None, steps: list[str]) -> list[str]:
    """
    >>> steps_up_to("b", ["a", "b", "c"]), steps_up_to("all", ["a"]), steps_up_to("z", ["a"])
    (['a', 'b'], ['a'], [])
    """
    if last == EVERY_STEP:
        return steps
    return steps[: steps.index(last) + 1] if last in steps else []


class Family(BaseFamily):
    """A family of hemobench's own, whose steps are named in a chain."""

    chain: list[str] = Field(default_factory=list)
    """The steps before the fit, in order. Their settings are under 'steps'."""

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        if len(set(self.chain)) < len(self.chain):
            raise ValueError("a chain's steps come once each.")
        fillers = " or ".join(f"'{name}'" for name in STEPS if step_kind(name).fills_gaps)
        filled = False
        for name in self.chain:
            require(name, STEPS, "a step")
            if not (filled or step_kind(name).takes_gaps):
                raise ValueError(f"'{name}' can't take gaps, so it needs {fillers} before it.")
            filled |= step_kind(name).fills_gaps
        if not (filled or self.takes_gaps):
            raise ValueError(f"this family's chain needs the step {fillers}.")
        return self

    def named_steps(self, shared: Any) -> dict[str, Step]:
        return {name: shared[name] for name in self.chain}

    def steps_before(self, split_after: str | None) -> list[str]:
        """A chain that lacks the step is split where the step would usually stand."""
        if split_after in STEPS and split_after not in self.chain:
            earlier = steps_up_to(split_after, list(STEPS))
            return list(takewhile(lambda step: step in earlier, self.chain))
        return steps_up_to(split_after, self.chain)

    @classmethod
    def for_new_study(cls) -> dict[str, Any]:
        """The settings that ``hemobench init`` writes."""
        return {}
