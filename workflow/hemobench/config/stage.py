"""What each kind of stage folder is made with. A change to one of these remakes its folder."""

from pkgutil import resolve_name
from typing import Any, Self

from pydantic import BaseModel, Field

from hemobench.config.component import BaseFamily, Component, Step
from hemobench.config.study import Draw


class Stage(BaseModel):
    seed: int = 0


class DrawStage(Stage):
    repeats: list[int]
    shuffle: bool = False
    sample: Draw | None = None
    most_patients: int | None = None
    external: bool = False
    late_columns: bool = False
    ignore_patients: bool = False


class SplitStage(Stage):
    scheme: str


class ComponentStage(Stage):
    name: str
    kind: str
    """The class of its settings."""
    settings: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def of(cls, name: str, component: Component, **more: Any) -> Self:
        return cls(
            name=name, kind=component.kind_path(), settings=component.what_is_fitted(), **more
        )

    @property
    def component(self) -> Any:
        return resolve_name(self.kind)(**self.settings).call(self.name)


class StepStage(ComponentStage):
    options: dict[str, Any] = Field(default_factory=dict)

    @property
    def step(self) -> Step:
        return self.component


class FitStage(ComponentStage):
    sensitivity: float | None = None

    @property
    def family(self) -> BaseFamily:
        return self.component
