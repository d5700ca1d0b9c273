"""What the report needs to know of a figure."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Caption:
    kind: ClassVar[str] = "figure"

    name: str
    section: str
    """Where in the appendix it stands, unless the report's body takes it."""
    caption: str

    @property
    def anchor(self) -> str:
        return f"{self.kind}-{self.name}"
