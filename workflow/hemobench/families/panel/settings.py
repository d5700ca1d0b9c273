from collections import Counter
from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator
lazy import numpy as np

from hemobench.config.base import Text, Texts
from hemobench.config.component import MEDIAN_OR_COMMONEST, BaseFamily
from hemobench.config.protocol import HONEST
from hemobench.registry import KERNEL_ROWS
from hemobench.wording import all_named

METHOD = "panel"
LONGEST_SEARCH = 30
"""If this many tests don't come within the margin, the panel is all of them."""


class InPanel(NamedTuple):
    """One test, and whether one fit chose it."""

    test: str
    place: float
    """In the order chosen. NaN if it is not in the panel."""
    cost: float


class CurvePoint(NamedTuple):
    """The scores that one fit's first few tests give its held-out rows."""

    tests: int
    cost: float
    scores: np.ndarray


class Panel(BaseFamily):
    """The fewest tests that do about as well as all. It runs if its key is there."""

    takes_gaps = True
    evens_patients = True
    takes_follow_up = True
    needs_one_question = True
    is_always_saved = True

    protocols: Texts | None = Field([HONEST])
    always: Texts = Field(default_factory=list)
    """Features that are in every panel and count as no test, such as age and sex."""
    tests: dict[Text, Annotated[Texts, Field(min_length=1)]] = Field(default_factory=dict)
    """Features that are ordered together, under the test's name. Any other stands alone."""
    costs: dict[Text, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """What each test costs. One that is not listed costs 1."""
    margin: float = Field(0.02, ge=0, le=0.5)
    """How much AUC the panel may lose against all the tests."""

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        listed = Counter([*self.always, *(name for test in self.tests.values() for name in test)])
        for name in (name for name, count in listed.items() if count > 1):
            raise ValueError(f"'{name}' is listed twice under 'always' and 'tests'.")
        for name in self.costs.keys() & listed.keys() - self.tests.keys():
            raise ValueError(f"'{name}' is not ordered alone, so it has no cost of its own.")
        return self

    def called(self, method: str) -> str:
        return "the smallest panel"

    def methods(self) -> list[str]:
        return [METHOD]

    def tunes_threshold(self) -> bool:
        return True

    def named_features(self) -> dict[str, str]:
        grouped = [name for test in self.tests.values() for name in test]
        alone = [name for name in self.costs if name not in self.tests]
        return dict.fromkeys([*self.always, *grouped, *alone], METHOD)

    def tests_among(self, features: list[str]) -> dict[str, list[str]]:
        """A feature that has a test's name belongs to that test."""
        tests = {
            name: [each for each in test if each in features] for name, test in self.tests.items()
        }
        taken = {*self.always, *(name for test in tests.values() for name in test)}
        for name in (name for name in features if name not in taken):
            tests.setdefault(name, []).append(name)
        return {name: test for name, test in tests.items() if test}

    def a_gap_takes(self) -> str:
        return MEDIAN_OR_COMMONEST

    def described(self) -> str:
        start = f", to {all_named(self.always)}" if self.always else ""
        by_cost = " for its cost" if self.costs else ""
        return (
            f"For the panel, tests were added one at a time{start}, each time the one that most "
            f"improved a ridge logistic regression with quadratic terms{by_cost}. The panel was "
            f"the smallest whose AUC in five inner folds was within {self.margin:g} of that with "
            "all the tests. Both the order and the size were chosen within the training rows."
        )

    def limits(self, rows: int) -> Iterator[str]:
        if rows > KERNEL_ROWS:
            yield f"The panel's tests were chosen on a stratified {KERNEL_ROWS:,} training rows."
