from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from hemobench.config.base import Texts, require
from hemobench.config.component import Family
from hemobench.config.tuning import Tuning
from hemobench.registry import KERNEL_ROWS, OPTIMIZERS, SEARCH_ROWS
from hemobench.wording import joined

GRID = "RF-Grid-SVM"
SELECT = "select"


class Variant(NamedTuple):
    optimizer: str
    features: Literal["selected", "all"] | int | list[str]
    """A number means the top so many."""

    @property
    def in_series(self) -> bool:
        """Whether it is one of Top1, Top2 and so on."""
        return isinstance(self.features, int)


class RfSvm(Family):
    """The severity paper's SVMs on ranked features."""

    chain: list[str] = Field(["impute", "scale", SELECT])
    optimizers: list[str] = Field(["sma", "hho", "mfo", "pso", "grid"], min_length=1)
    """Each tunes an SVM on the selected features, as RF-SMA-SVM and so on."""
    all_features: bool = True
    """Whether to add SMA-SVM, which selects nothing."""
    top: int = Field(8, ge=0)
    """Add Top1-SMA-SVM and so on, up to this many features."""
    subsets: dict[str, Texts] = Field(default_factory=dict)
    """Features chosen in advance. The name Six gives Six-SMA-SVM."""
    retune: bool = True
    """If false, RF-SMA-SVM keeps the C and gamma that the step select found."""
    tuning: Tuning = Tuning()
    """The search for each SVM."""

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.chain[-1:] != [SELECT]:
            raise ValueError(f"this family's chain needs the step '{SELECT}', as its last.")
        for optimizer in self.optimizers:
            require(optimizer, OPTIMIZERS, "an optimiser")
        for name, features in self.subsets.items():
            if not (name.isalpha() and name != "RF" and features):
                raise ValueError("a subset needs a name of letters, and at least one feature.")
        return self

    def step_options(self, step: str) -> dict[str, Any]:
        """Each method takes its own number of features from the ranking, so none may be dropped."""
        return {"drop": False} if step == SELECT else {}

    def variants(self) -> dict[str, Variant]:
        return {
            **{_on_selected(name): Variant(name, "selected") for name in self.optimizers},
            **({"SMA-SVM": Variant("sma", "all")} if self.all_features else {}),
            **{f"{name}-SMA-SVM": Variant("sma", subset) for name, subset in self.subsets.items()},
            **{f"Top{size}-SMA-SVM": Variant("sma", size) for size in range(1, self.top + 1)},
        }

    def series(self) -> list[str]:
        """Top1-SMA-SVM and so on."""
        return [name for name, variant in self.variants().items() if variant.in_series]

    def called(self, method: str) -> str:
        variant, name = self.variants()[method], method.partition("-")[0]
        if variant.in_series:
            return f"SMA-SVM (top {variant.features})"
        return f"SMA-SVM (subset ‘{name}’)" if isinstance(variant.features, list) else method

    def methods(self) -> list[str]:
        return list(self.variants())

    def named_features(self) -> dict[str, str]:
        return {feature: "subsets" for subset in self.subsets.values() for feature in subset}

    def panel_of(self, method: str) -> str:
        return "subset sizes" if self.variants()[method].in_series else "optimisers"

    def pairs(self, comparators: list[str]) -> list[tuple[str, str]]:
        return [(_on_selected(name), GRID) for name in self.optimizers]

    def described(self) -> str:
        searches = joined(OPTIMIZERS[each].described for each in self.optimizers)
        return (
            "Support vector machines (SVM) with a radial kernel took the features that a random "
            "forest (RF) ranked highest. They were tuned by inner cross-validation with "
            f"{searches}."
        )

    def limits(self, rows: int) -> Iterator[str]:
        if rows > (most := SEARCH_ROWS):
            yield (
                f"On ranked features, an SVM with over {most:,} rows is tuned on a stratified "
                f"{most:,}."
            )
        if rows > KERNEL_ROWS:
            yield (
                f"On ranked features, each SVM was fitted on a stratified {KERNEL_ROWS:,} training "
                "rows."
            )


def _on_selected(optimizer: str) -> str:
    return f"RF-{OPTIMIZERS[optimizer].label}-SVM"
