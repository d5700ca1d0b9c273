"""What is asked of a reshaping, whether by a study's config or by a saved model."""

from dataclasses import dataclass, field
from typing import Self

from hemobench.config.cohort import CohortConfig
from hemobench.config.dictionary import Column
from hemobench.config.outcome import Kind
from hemobench.config.reshape import Reshape


@dataclass(frozen=True)
class Request:
    how: Reshape
    patient: str | None
    index: str | None = None
    blank_ids: str | None = None
    fill_down: list[str] = field(default_factory=list)
    rename: dict[str, str] = field(default_factory=dict)
    lines: dict[str, Column] = field(default_factory=dict)
    outcome: str | None = None
    """It may be on any of a patient's rows, as ``time`` may. Nothing else may be on a later one."""
    time: str | None = None
    competing: list[str] | None = None
    """The columns of competing events and their times. None unless the outcome is time to event."""
    may_guess_ends: bool = False
    needed: list[str] = field(default_factory=list)
    """Tests to keep however rare they are."""
    only_needed: bool = False

    @classmethod
    def of(cls, config: CohortConfig) -> Self:
        features = [name for name, line in config.lines.items() if line.role == "feature"]
        named = config.named_by_keys
        return cls(
            config.reshape or Reshape(),
            lines=config.lines,
            # A measurement that is cut is a test like any other.
            outcome=None if config.kind == Kind.CUTOFF else config.outcome,
            competing=config.competing_columns if config.horizon else None,
            may_guess_ends=config.columns is None,
            needed=[*features, *named, *config.keep],
            **config.model_dump(
                include={"patient", "index", "blank_ids", "fill_down", "rename", "time"}
            ),
        )

    @property
    def endings(self) -> list[str]:
        return list(
            filter(None, [self.outcome, self.time, *self.how.ends, *(self.competing or ())])
        )

    def other_columns(self, columns: list[str]) -> list[str]:
        """Those to which the request gives no part, such as the id's or the results'."""
        taken = [self.patient, self.index, *self.endings, *self.how.columns]
        return [name for name in columns if name not in taken]

    @property
    def settled(self) -> dict[str, object]:
        keys = {"patient": self.patient, "blank_ids": self.blank_ids}
        return keys | {"index": self.index, "reshape": self.how, "fill_down": self.fill_down}
