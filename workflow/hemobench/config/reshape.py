"""How an export with a row for each result or each draw becomes one with a row for each patient."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hemobench.config.base import Section, Text, Texts, as_list
from hemobench.config.times import SECONDS_IN, seconds_in

WHOLE_STAY = "all"
USUAL_REACH = "24h"
REDCAP_INSTANCE = "redcap_repeat_instance"
LEAKY = (
    "The window is the whole stay, so results from just before the outcome count as known in "
    "advance. This is leaky: it does not show what can be predicted."
)


class Reshape(Section):
    """From a row for each result or each draw to one for each patient. It needs 'patient'."""

    test: Text | None = None
    """With a row for each result: the column that names the test."""
    value: Text | None = None
    """And the column of results."""
    unit: Text | None = None
    """And the column of their units, if there is one."""
    specimen: Text | None = None
    """And a column, such as the specimen, that tells apart tests with the same name."""
    void: dict[Text, Texts] = Field(default_factory=dict)
    """Results that don't count, as in {Status: [entered in error]}."""
    when: Texts = Field(default_factory=list)
    """The column of each draw's date and time, or of its day's number. It may be several."""
    take: Literal["first", "last", "min", "max", "mean"] = "first"
    """Which of a test's results in the window to use."""
    window: Texts = Field([USUAL_REACH], min_length=1, max_length=2)
    """From when to when, as [-7d, 48h], or just to when. 'all' is the whole stay, and is leaky."""
    facts: Texts | None = None
    """The columns that describe the patient and not a draw, such as age. They need no date."""
    ends: Texts = Field(default_factory=list)
    """The dates of discharge or death. One before the window's end leaves its patient out."""
    rare_below: float = Field(0.2, ge=0, le=1)
    """A test that a smaller share of the patients had is no feature, unless its line says so."""

    @field_validator("window", mode="before")
    @classmethod
    def _from_and_to(cls, given: Any) -> Any:
        return given.split(",") if isinstance(given, str) else as_list(given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.test) != bool(self.value) or (self.test and self.test == self.value):
            raise ValueError("'test' and 'value' name two columns, and come together.")
        if (self.unit or self.specimen) and not self.test:
            raise ValueError("'unit' and 'specimen' need 'test' and 'value'.")
        if self.reach[0] >= self.reach[1]:
            raise ValueError("the window must end after it starts.")
        return self

    @property
    def is_whole_stay(self) -> bool:
        return self.window == [WHOLE_STAY]

    @property
    def reach(self) -> tuple[float, float]:
        """In seconds from the index time, or else from the first result."""
        if self.is_whole_stay:
            return -float("inf"), float("inf")
        start, end = self._ends
        return seconds_in(start), seconds_in(end)

    @property
    def is_over_a_day(self) -> bool:
        return self.reach[1] > SECONDS_IN["days"]

    @property
    def columns(self) -> list[str]:
        """Those that say what a row is, and are gone once it is reshaped."""
        return [
            *filter(None, (self.test, self.value, self.unit, self.specimen)),
            *self.when,
            *self.void,
        ]

    def in_words(self, index: str | None) -> str:
        """
        >>> Reshape(take="max", window="-7d,48h").in_words("Admitted")
        "each test's highest result from 7d before 'Admitted' to 48h after it"
        """
        taken = {"min": "lowest", "max": "highest"}.get(self.take, self.take)
        if self.is_whole_stay:
            return f"each test's {taken} result in the whole stay"
        start, end = (_beside(text) for text in self._ends)
        if index:
            return f"each test's {taken} result from {start} '{index}' to {end} it"
        since = f"from {start} and " * (self.reach[0] > 0)
        return f"each test's {taken} result {since}up to {end} the patient's first result"

    def endings_in_words(self, time: str | None) -> str:
        """What must not come before the window's end. A discharge is no outcome."""
        others = [f"'{name}'" for name in self.ends or () if name != time]
        return " or ".join(["outcome or censoring"] * bool(time or not others) + others)

    @property
    def _ends(self) -> list[str]:
        return [f"-{USUAL_REACH}", *self.window][-2:]


def _beside(text: str) -> str:
    if not (seconds := seconds_in(text)):
        return "just before"
    return f"{text.lstrip('+-−')} {'before' if seconds < 0 else 'after'}"
