from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from hemobench.config.base import require
from hemobench.config.component import Family
from hemobench.registry import BASELINES, KERNEL_ROWS, TAKE_WEIGHTS
from hemobench.wording import joined

CALLED = {
    "GBDT": "gradient boosting",
    "SVM": "the support vector machine",
    "RF": "the random forest",
    "LR": "logistic regression",
}


class Baselines(Family):
    """Plain classifiers with their libraries' defaults."""

    chain: list[str] = Field(["impute", "scale"])
    classifiers: list[str] = Field(["GBDT", "SVM", "RF", "LR", "XGBoost"], min_length=1)
    """Which to run."""
    tune_threshold: bool = True
    """Whether they get the recommended model's threshold rule, in place of the library's."""

    @model_validator(mode="after")
    def _known(self) -> Self:
        for name in self.classifiers:
            require(name, BASELINES, "a baseline")
        return self

    @classmethod
    def for_new_study(cls) -> dict[str, Any]:
        """GBDT is left out: XGBoost is the same kind of model, and many times as quick."""
        return {"classifiers": ["XGBoost", "SVM", "RF", "LR"]}

    def called(self, method: str) -> str:
        return CALLED.get(method, method)

    def methods(self) -> list[str]:
        return self.classifiers

    def unweighted(self) -> list[str]:
        return [name for name in self.classifiers if name not in TAKE_WEIGHTS]

    def only(self, methods: list[str]) -> Self:
        return self.model_copy(update={"classifiers": methods})

    def tunes_threshold(self) -> bool:
        return self.tune_threshold

    def comparators(self) -> list[str]:
        return self.classifiers

    def featured(self) -> list[str]:
        return self.classifiers

    def equation_method(self) -> str | None:
        return "LR" if "LR" in self.classifiers else None

    def described(self) -> str:
        names = joined(map(self.called, self.classifiers))
        role = "baselines" if len(self.classifiers) > 1 else "a baseline"
        return f"As {role}, we fitted {names} with default settings."

    def get_time_to_event_text(self, has_competing_events: bool) -> str:
        if not self.tune_threshold:
            return ""
        return (
            "The log odds were shifted so that the mean risk in inner folds of the training rows "
            "was the observed risk."
        )

    def limits(self, rows: int) -> Iterator[str]:
        sample = f"a stratified {KERNEL_ROWS:,} training rows"
        if rows > KERNEL_ROWS and "SVM" in self.classifiers:
            yield f"The support vector machine was fitted on {sample}."
        if rows > KERNEL_ROWS and self.tune_threshold:
            yield f"The baselines' thresholds were set on {sample}."
