"""The settings that a protocol's ``change``, or the study's ``vary``, can reach by a dotted key."""

from copy import deepcopy
from functools import cached_property
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_serializer, model_validator

from hemobench.config.base import MethodName, Section, faults_in, require
from hemobench.config.component import BaseFamily, Step
from hemobench.config.outcome import CANT_WEIGH, Outcome
from hemobench.config.registered import Comparator, Families, Panel, Pipeline, Steps
from hemobench.errors import listed
from hemobench.registry import USUAL_FAMILIES


class Methods(Section):
    """What is fitted."""

    steps: Steps = Steps()
    families: Families = Families.model_validate(dict.fromkeys(USUAL_FAMILIES))
    pipelines: dict[MethodName, Pipeline] = Field(default_factory=dict)
    """Methods that you declare. With these and no 'families', they alone run."""
    compare: dict[MethodName, Comparator] = Field(default_factory=dict)
    """Simple comparators, to show what the headline method adds."""
    panel: Panel | None = None

    @field_validator("panel", mode="before")
    @classmethod
    def _with_nothing_under_it(cls, given: Any) -> Any:
        if given is None or given is True:
            return {}
        return None if given is False else given

    @model_serializer(mode="wrap")
    def _with_no_empty_panel(self, dump: Any) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key != "panel" or self.panel}

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.pipelines and "families" not in self.model_fields_set:
            self.families = Families()
        if not (self.pipelines or self.families.chosen()):
            raise ValueError("'families' needs at least one family.")
        ours = self._our_families()
        taken = {each.casefold() for family in ours.values() for each in family.methods()}
        for name in (*self.pipelines, *self.compare):
            if name in ours or name.casefold() in taken:
                raise ValueError(f"'{name}' needs a name that no other method has.")
            taken.add(name.casefold())
        return self

    def _our_families(self) -> dict[str, BaseFamily]:
        return {
            **self.families.chosen(),
            **({self.panel.main_method(): self.panel} if self.panel else {}),
        }

    @property
    def audits_pipelines(self) -> bool:
        """Whether the pipelines are the subject of the study, and so precede any families."""
        return not self.families.chosen()

    @cached_property
    def all_families(self) -> dict[str, BaseFamily]:
        """A pipeline, a rival and the panel are each a family of one method."""
        pipelines = {name: pipeline.call(name) for name, pipeline in self.pipelines.items()}
        built_in = self._our_families()
        families = pipelines | built_in if self.audits_pipelines else built_in | pipelines
        others = list(families.values())
        return families | {name: each.family(name, others) for name, each in self.compare.items()}

    @property
    def published_risks(self) -> list[str]:
        """The methods that are a 'risk' formula."""
        families = self.all_families.items()
        return [name for name, family in families if family.what_is_fitted().get("risk")]

    def is_declared(self, family: str) -> bool:
        """Whether its name and its steps are the config's own."""
        return family in self.pipelines or family in self.compare

    def steps_of(self, family: str) -> dict[str, Step]:
        return self.all_families[family].named_steps(self.steps)

    def check_outcome(self, outcome: Outcome) -> None:
        """Refuse any method that can't be fitted to it."""
        for name, family in self.all_families.items():
            family.check_outcome(outcome)
            if outcome.horizon and (methods := family.unweighted()):
                within = f", in '{name}'," * (methods != [name])
                raise ValueError(f"{listed(methods, 5)}{within} {CANT_WEIGH}. Take it out.")
            for key, step in self.steps_of(name).items() if outcome.horizon else ():
                if step.learns_from_outcome:
                    raise ValueError(f"the step '{key}' of '{name}' {CANT_WEIGH}. Take it out.")

    def changed(self, change: dict[str, Any]) -> Methods:
        settings = self.model_dump(include=set(Methods.model_fields))
        for key, value in change.items():
            *parents, last = key.split(".")
            section: Any = settings
            for parent in parents or [last]:
                require(parent, section if isinstance(section, dict) else (), f"a part of '{key}'")
                section = section[parent]
            if not (parents and isinstance(section, dict)):
                raise ValueError(f"'{key}' names no setting.")
            section[last] = deepcopy(value)
        try:
            changed = Methods(**settings)
        except ValidationError as error:
            raise ValueError(f"with {change}, {' '.join(faults_in(error))}") from None
        if changed.all_families.keys() != self.all_families.keys():
            raise ValueError(f"{change} adds a method, where it may only change one.")
        for key in change:
            section, name, *setting = key.split(".")
            if section == "pipelines" and changed.pipelines[name].overrides(setting):
                raise ValueError(f"'{key}' would have no effect, since the search sets it.")
        return changed

    def differs(self, other: Methods, family: str) -> bool:
        """Whether a family, or any of its steps, has other settings there."""
        ours, theirs = (
            (each.all_families[family], list(each.steps_of(family).items()))
            for each in (self, other)
        )
        return ours != theirs
