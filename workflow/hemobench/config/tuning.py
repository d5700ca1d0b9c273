"""The settings of a search for an SVM's C and gamma."""

from typing import Self

from pydantic import Field, model_validator

from hemobench.config.base import Section, require
from hemobench.registry import OPTIMIZER_OPTIONS


class Tuning(Section):
    """An SVM's search. A key left out takes the value from that optimiser's paper."""

    agents: int | None = Field(None, ge=2)
    """The population's size."""
    iterations: int | None = Field(None, ge=1)
    """Generations or iterations."""
    log2_c: tuple[float, float] | None = None
    """The bounds of log2 C."""
    log2_gamma: tuple[float, float] | None = None
    """The bounds of log2 gamma."""
    folds: int = Field(5, ge=1)
    """Folds of the fitness. 1 scores the training rows themselves."""
    options: dict[str, float] = Field(default_factory=dict)
    """The GA's crossover, mutation, bit_flip, tournament and bits, and the grid's step."""

    @model_validator(mode="after")
    def _sound(self) -> Self:
        for name, value in self.options.items():
            require(name, OPTIMIZER_OPTIONS, "an option of any optimiser")
            if value <= 0:
                raise ValueError(f"the option '{name}' must be above 0.")
        for bounds in filter(None, (self.log2_c, self.log2_gamma)):
            if not -30 <= bounds[0] < bounds[1] <= 30:
                raise ValueError("bounds are [low, high], within -30 and 30.")
        return self
