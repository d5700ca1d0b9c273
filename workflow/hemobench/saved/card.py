"""What a model file says of itself, and how an older file's card is brought up to date."""

from typing import Any, Literal, Self

from pydantic import BaseModel

from hemobench import __version__
from hemobench.config.dictionary import Column
from hemobench.config.outcome import Outcome
from hemobench.data.cells import meaning
from hemobench.data.dictionary import Dictionary
from hemobench.data.units import Range

FORMAT = 3
HoldsRows = Literal["yes", "no", "unknown"]


class Card(BaseModel):
    format: int = FORMAT
    written_by: str = __version__
    method: str
    threshold: float | list[float]
    """This and the prevalence are lists where the outcome has several questions."""
    holds_training_rows: HoldsRows
    """Whether training patients' rows or outcomes can be recovered from the file."""
    dictionary: Dictionary
    quantiles: dict[str, Range]
    question: str | None = None
    """This and the rest describe the training rows, for a validation. Format 1 has none."""
    outcome: Outcome | None = None
    patients: int | None = None
    prevalence: float | list[float] | None = None
    missing: dict[str, float] = {}
    shares: dict[str, dict[str, float]] = {}

    @property
    def questions(self) -> int:
        return len(self.outcome.questions) if self.outcome else 1

    def stored(self) -> dict[str, Any]:
        """Plain values, so that the file needs none of these classes to be opened."""
        return self.model_dump(mode="json") | {"levels": self.dictionary.levels}

    @classmethod
    def from_format_1(cls, old: dict[str, Any], holds_training_rows: str) -> Self:
        """Format 1 had the features' categories, and no spellings, units or missing codes."""
        parts = [part for pair in old["ratios"].values() for part in pair]
        columns = {name: Column(role="id") for name in old["ids"]}
        columns |= {name: Column(role="ignore", type="number") for name in parts}
        columns |= {name: _line(levels) for name, levels in old["levels"].items()}
        dictionary = Dictionary(
            columns=columns,
            features=list(old["levels"]),
            **{key: old[key] for key in ("laboratory", "rename", "ratios")},
        )
        kept = {key: old[key] for key in ("written_by", "method", "threshold", "quantiles")}
        return cls.model_validate(
            kept | {"dictionary": dictionary, "holds_training_rows": holds_training_rows}
        )


def _line(levels: list[str] | None) -> Column:
    """Of two categories with one meaning, such as 'true' and 'yes', format 1 used the last."""
    if levels is None:
        return Column(type="number")
    used = {meaning(level): level for level in levels}
    spellings = {
        level: [other for other in levels if other != level and meaning(other) == key]
        for key, level in used.items()
    }
    return Column(type="category", values=spellings)
