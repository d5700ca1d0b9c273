from collections.abc import Iterator
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from hemobench.config.component import Step
from hemobench.registry import KERNEL_ROWS
from hemobench.stages.facts import facts_of
lazy from hemobench.models.resampling import SmoteEnn


class Resample(Step):
    """SMOTE-ENN."""

    title = "resampling"
    rebalances = True
    learns_from_outcome = True
    events: ClassVar[dict[str, str]] = {
        "SMOTE neighbours reduced": "SMOTE had too few rows, and used fewer neighbours",
        "ENN undone": "ENN would have deleted a class, so the rows from before it were kept",
    }

    smote_neighbors: int = Field(5, ge=1)
    """The neighbours that a synthetic row may lie towards."""
    enn_neighbors: int = Field(3, ge=1)
    """The neighbours that judge a row."""
    enn_rule: Literal["all", "mode"] = "all"
    """Whether all of them must agree with a row for it to stay, or most."""

    def build(self, seed: int) -> Any:
        return SmoteEnn(**self.model_dump(), random_state=seed)

    def account(self, fitted: Any) -> list[NamedTuple]:
        return facts_of(fitted.facts_)

    def described(self, X: object) -> str:
        return "resampling by SMOTE-ENN"

    def limits(self, rows: int) -> Iterator[str]:
        if rows > KERNEL_ROWS:
            yield f"SMOTE-ENN began from a stratified {KERNEL_ROWS:,} training rows."
