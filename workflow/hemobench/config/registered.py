"""The sections 'steps' and 'families', with a key for each line of the registry."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pydantic import create_model, model_serializer

from hemobench.config.base import Section
from hemobench.config.component import BaseFamily, Family, Step
from hemobench.registry import COMPARATOR, FAMILIES, PANEL, PIPELINE, STEPS


def _with_keys(name: str, base: type[Section], registered: dict[str, str]) -> Any:
    kinds = {key: resolve_name(path) for key, path in registered.items()}
    fields: dict[str, Any] = {key: (kind, kind()) for key, kind in kinds.items()}
    return create_model(name, __base__=base, __doc__=base.__doc__, __module__=__name__, **fields)


class _Steps(Section):
    """The settings of the steps, which every family in a study shares."""

    def __getitem__(self, name: str) -> Step:
        return getattr(self, name)


class _Families(Section):
    """A family runs if its key is there, even with nothing under it."""

    def chosen(self) -> dict[str, Family]:
        return {name: family for name, family in self if name in self.model_fields_set}

    @model_serializer(mode="wrap")
    def _only_chosen(self, dump: Any) -> dict[str, Any]:
        return {name: family for name, family in dump(self).items() if name in self.chosen()}


if TYPE_CHECKING:  # A type checker can't follow create_model.
    Steps = _Steps
    Families = _Families
    Pipeline = BaseFamily
    Panel = BaseFamily
    Comparator = Any
else:
    Steps = _with_keys("Steps", _Steps, STEPS)
    Families = _with_keys("Families", _Families, FAMILIES)
    Pipeline, Panel, Comparator = map(resolve_name, (PIPELINE, PANEL, COMPARATOR))
