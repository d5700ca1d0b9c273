"""How rows are split, and what a protocol lets a model see of its test patients."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from hemobench.config.base import Section, Setting, require

EXTERNAL = "external"
AS_PUBLISHED = "published"
HONEST = "leak_free"
"""The protocol that gives every headline figure."""
EVERY_STEP = "all"
UNSTRATIFIED = "-unstratified"

PUBLISHED_NAMES = (AS_PUBLISHED, "published_shuffled")
STANDARD_NAMES = (*PUBLISHED_NAMES, HONEST, "leak_free_shuffled")
LEAK_KEYS = {"split_after", "tune_before_split", "after_outcome", "ignore_patients"}


@dataclass(frozen=True)
class Scheme:
    """How rows are split: into folds, by a test share, or (with neither) not at all."""

    folds: int | None = None
    test_share: float | None = None
    stratified: bool = True

    @classmethod
    def named(cls, name: str) -> Self:
        plain = name.removesuffix(UNSTRATIFIED)
        if (match := re.fullmatch(r"(\d+)-fold", plain)) and int(match[1]) >= 2:
            return cls(folds=int(match[1]), stratified=plain == name)
        match = re.fullmatch(r"([5-9]\d)-([1-5]\d)", plain)
        if match and int(match[1]) + int(match[2]) == 100:
            return cls(test_share=int(match[2]) / 100, stratified=plain == name)
        if name == EXTERNAL:
            return cls()
        raise ValueError(
            f"'{name}' is not a scheme. Write one like 5-fold, 70-30, 80-20{UNSTRATIFIED} or "
            "external."
        )


SchemeName = Annotated[str, AfterValidator(lambda name: Scheme.named(name) and name)]


class Protocol(Section):
    """Which leaks are let in. 'published' has all that the study declares, and 'leak_free' none."""

    split_after: str | None = None
    """This step and those before it run on all rows, which leaks. 'all' means every step."""
    tune_before_split: bool = False
    """Whether a pipeline's search is made once, on all rows."""
    after_outcome: bool = False
    """Whether the columns under the cohort's 'after_outcome' are features."""
    ignore_patients: bool = False
    """Whether rows are split one by one, so that a patient may be on both sides."""
    shuffle: bool = False
    """Whether the labels are permuted, as a control."""
    schemes: list[SchemeName] | None = Field(None, min_length=1)
    """In place of the study's schemes."""
    repeats: int | None = Field(None, ge=1, le=1000)
    """In place of the study's repeats."""
    headline_only: bool = False
    """For a shuffled control: run just the headline method's family."""
    patients: int | None = Field(None, ge=1000)
    """For a shuffled control: take a random sample of at most this many patients."""
    change: dict[str, Setting] = Field(default_factory=dict)
    """Settings under 'steps', 'families' and 'pipelines' that differ, by dotted key."""

    def settled(self, name: str, published_leaks: dict[str, Any]) -> Protocol:
        """The protocol as it runs under this name."""
        protocol = self._standard(name, published_leaks) if name in STANDARD_NAMES else self
        if name not in STANDARD_NAMES and not (self.leaky or self.shuffle or self.change):
            require(name, STANDARD_NAMES, "a standard protocol, and it changes nothing")
        if (self.headline_only or self.patients) and not protocol.shuffle:
            raise ValueError("'headline_only' and 'patients' are for a shuffled control alone.")
        return protocol

    def _standard(self, name: str, published_leaks: dict[str, Any]) -> Protocol:
        given, is_published = self.model_dump(exclude_unset=True), name in PUBLISHED_NAMES
        preset = {
            "shuffle": name.endswith("_shuffled"),
            **(published_leaks if is_published else {}),
        }
        for key in given.keys() & {"shuffle", "change", *(() if is_published else LEAK_KEYS)}:
            if given[key] != getattr(Protocol(**preset), key):
                raise ValueError(
                    f"the protocol '{name}' takes only its own '{key}'. To change that, give the "
                    "protocol another name."
                )
        return Protocol(**preset | given)

    @property
    def leaks(self) -> dict[str, Any]:
        """The keys that say what leaks."""
        return self.model_dump(include=LEAK_KEYS)

    @property
    def leaky(self) -> bool:
        return any(self.leaks.values())
