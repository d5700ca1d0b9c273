from collections.abc import Iterator
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from hemobench.config.component import MEDIAN_OR_COMMONEST, Family
from hemobench.registry import KERNEL_ROWS

METHOD = "bedside"


class Term(NamedTuple):
    """One column of a fitted model: a number, or one value of a category."""

    name: str
    level: str | None
    # The next seven are ``models.additive.Scale``'s, in its order. Settings import no estimator.
    usual: float
    low: float
    high: float
    log_shift: float
    centre: float
    spread: float
    may_curve: bool
    line: float
    curve: float
    lower_quartile: float
    upper_quartile: float


class Category(NamedTuple):
    """One that a fitted model knows. It takes any other as a gap."""

    name: str
    level: str


class Intercept(NamedTuple):
    value: float


class Bedside(Family):
    """A penalised logistic model that can be printed. It takes raw values with gaps."""

    takes_gaps = True
    evens_patients = True
    takes_follow_up = True
    needs_one_question = True
    is_always_saved = True
    pages = ("calculator",)

    max_inputs: int = Field(8, ge=1, le=8)
    """The most features that it uses."""

    @model_validator(mode="after")
    def _has_no_steps(self) -> Self:
        if self.chain:
            raise ValueError(
                "it takes no 'chain'. Its equation must give a patient's risk from their own "
                "values, which it can't after resampling or other steps."
            )
        return self

    def called(self, method: str) -> str:
        return "the bedside model"

    def methods(self) -> list[str]:
        return [METHOD]

    def featured(self) -> list[str]:
        return [METHOD]

    def tunes_threshold(self) -> bool:
        return True

    def equation_method(self) -> str:
        return METHOD

    def get_time_to_event_text(self, has_competing_events: bool) -> str:
        return "Its medians and limits came from the patients not censored before the horizon."

    def a_gap_takes(self) -> str:
        return MEDIAN_OR_COMMONEST

    def described(self) -> str:
        return (
            f"The bedside model was a ridge logistic regression on up to {self.max_inputs} "
            "predictors, chosen by forward selection within the training rows. Each number was "
            "held within its 1st and 99th percentiles, logged if it was skewed, and given a "
            "quadratic term. The coefficients were shrunk by the calibration slope of the whole "
            "procedure in five inner folds."
        )

    def limits(self, rows: int) -> Iterator[str]:
        if rows > KERNEL_ROWS:
            yield f"The bedside model's inputs were chosen on a stratified {KERNEL_ROWS:,} rows."
