"""One line of a data dictionary: what a column is for, and what its cells mean."""

from collections import Counter
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from hemobench.config.base import Section, Text, Texts


def _with_spellings(given: Any) -> Any:
    """A plain list names categories that have no other spelling."""
    if isinstance(given, list):
        return {str(name): [] for name in given}
    if isinstance(given, dict):
        return {name: [] if others is None else others for name, others in given.items()}
    return given


class Column(Section):
    """A line of the data dictionary. A line with no type is completed from the table."""

    role: Literal["feature", "id", "ignore"] = "feature"
    """An id is no feature, and is copied to the output of predict."""
    type: Literal["number", "category"] | None = None
    """What the cells hold."""
    unit: Text | None = None
    """The unit of the numbers. A cell in another unit is refused. 'titre' reads 1:160 as 160."""
    convert: dict[Text, float] = Field(default_factory=dict)
    """Other units that cells state, each with the factor that converts it, as in {g/L: 0.1}."""
    flags: Texts = Field(default_factory=list)
    """Words after a number that mark it as high or low, beside H, L, * and the like."""
    numbers: dict[Text, float] = Field(default_factory=dict)
    """The number that a word or a limit stands for, as in {neg: 0}."""
    values: Annotated[dict[Text, Texts], BeforeValidator(_with_spellings)] = Field(
        default_factory=dict
    )
    """The categories: a list, or each with its other spellings. The spelling "" is a blank."""
    unlisted: Text | None = None
    """The category of any value that 'values' does not list. Without it, they are missing."""
    missing: Texts = Field(default_factory=list)
    """Numbers and words that mean missing, beside blanks, NA and the like."""
    laboratory: bool = True
    """Whether this is a laboratory result. A patient needs at least one."""
    reason: Text | None = None
    """Why the column is no feature. On a feature, it becomes a warning in the report."""
    doubt: Text | None = Field(None, exclude=True)
    """What init was unsure of. check repeats it until you delete it."""

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        of_numbers = "number" in (self.type, self.implied_type)
        if of_numbers and (self.values or self.type == "category"):
            raise ValueError(
                "a column is a number or a category. 'unit', 'convert' and 'numbers' are for "
                "numbers, and 'values' is for categories."
            )
        if self.unlisted is not None and self.unlisted not in self.values:
            raise ValueError(f"'unlisted' is '{self.unlisted}', which is not under 'values'.")
        spellings = [
            text
            for level, others in self.values.items()
            for text in {each.casefold() for each in (level, *others)}
        ]
        for text in (text for text, count in Counter(spellings).items() if count > 1):
            raise ValueError(f"'{text}' is listed under two categories.")
        return self

    @model_serializer(mode="wrap")
    def _only_what_was_said(self, dump: Any) -> dict[str, Any]:
        """A key that is left out may be guessed, and one that is given may not."""
        return {key: value for key, value in dump(self).items() if key in self.model_fields_set}

    @property
    def is_complete(self) -> bool:
        return self.type == "number" or (self.type == "category" and bool(self.values))

    @property
    def implied_type(self) -> str | None:
        if self.unit or self.convert or self.flags or self.numbers:
            return "number"
        return "category" if self.values else self.type

    @property
    def why_left_out(self) -> str:
        return self.reason or ("is an id" if self.role == "id" else "is set aside in the config")

    @property
    def levels(self) -> list[str] | None:
        """The categories in order, or None for a number."""
        return sorted(self.values, key=str.casefold) if self.type == "category" else None

    def with_only(self, levels: Collection[str]) -> Column:
        """Its other categories, with their spellings, mean missing."""
        kept = {level: others for level, others in self.values.items() if level in levels}
        dropped = (level for level in self.values if level not in kept)
        spellings = [text for level in dropped for text in (level, *self.values[level])]
        unlisted = self.unlisted if self.unlisted in kept else None
        return self.changed(values=kept, unlisted=unlisted, missing=[*self.missing, *spellings])

    def changed(self, **keys: Any) -> Column:
        return self.model_copy(update=keys)
