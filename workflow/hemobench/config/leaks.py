"""What a protocol lets in for one family."""

from typing import Any, NamedTuple

from hemobench.config.cohort import CohortConfig
from hemobench.config.component import BaseFamily
from hemobench.config.protocol import Protocol
from hemobench.errors import listed


class Leak(NamedTuple):
    name: str
    """That of the protocol which has this leak and those before it."""
    words: str
    keys: dict[str, Any]
    """What it adds to a protocol."""

    @property
    def step(self) -> str | None:
        """The step that it moves before the split, if it is of that kind."""
        return self.keys.get("split_after")


def leaks_of(protocol: Protocol, family: BaseFamily, cohort: CohortConfig) -> list[Leak]:
    """Those that touch this family, in the order in which the report adds them."""
    leaks = [
        Leak(f"after_{step}", f"'{step}' before the split", {"split_after": step})
        for step in family.steps_before(protocol.split_after)
    ]
    if protocol.tune_before_split and family.searches():
        leaks.append(Leak("with_tuning", "tuning before the split", {"tune_before_split": True}))
    if protocol.after_outcome and (late := family.uses(cohort.late_columns)):
        words = f"{listed(late)} (known only after the outcome)"
        leaks.append(Leak("with_late_columns", words, {"after_outcome": True}))
    if protocol.ignore_patients and not family.is_fixed():
        leaks.append(Leak("with_rows", "a patient on both sides", {"ignore_patients": True}))
    return leaks
