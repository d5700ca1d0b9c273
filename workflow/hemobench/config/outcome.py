"""What is predicted. Every kind of outcome is one or more yes-or-no questions."""

from enum import StrEnum
from itertools import chain
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from hemobench.config.base import Section, Text, Texts, as_list
from hemobench.config.competing import ANY_VALUE, normalize_competing
from hemobench.config.numbers import Limit, parse_limit, parse_positive_numbers
from hemobench.config.times import TimeUnit
from hemobench.wording import joined

MOST_QUESTIONS = 10
CANT_WEIGH = "can't take the weights that a follow-up needs"
OVERALL = "overall"
"""Where a result is of all the grades or classes at once, this stands for the question."""


def _normalize_horizons(setting: Any) -> list[Any]:
    items = [
        parse_positive_numbers(item) if isinstance(item, str) else [item]
        for item in as_list(setting)
    ]
    return list(chain.from_iterable(items))


def normalize_cutoff(setting: Any) -> Any:
    """Return a number for '>=', which is how every format has stored it, and text otherwise."""
    if not isinstance(setting, str):
        return setting
    if not setting.strip():  # YAML reads an unquoted >5 as an empty block.
        raise ValueError('give a number, or a comparison in quotes such as ">5".')
    limit = parse_limit(setting, may_be_list=True)
    return limit.value if limit.sign == ">=" else str(limit)


Cutoff = Annotated[float | str, BeforeValidator(normalize_cutoff)]
Values = list[Annotated[Texts, Field(min_length=1)]]
Horizons = Annotated[
    list[Annotated[float, Field(gt=0)]],
    BeforeValidator(_normalize_horizons),
    AfterValidator(lambda times: sorted(set(times))),
]


class Kind(StrEnum):
    YES_OR_NO = "yes or no"
    CUTOFF = "cut-off"
    GRADES = "grades"
    CLASSES = "classes"
    FOLLOW_UP = "follow-up"


class Question(NamedTuple):
    name: str
    yes: tuple[int, ...] = (1,)
    """The places, among the outcome's values, of those that answer yes."""
    horizon: float | None = None


class Outcome(Section):
    """What is predicted. Give one of 'positive', 'grades', 'classes' and 'cutoff'."""

    outcome: Text
    """The column to predict."""
    positive: Texts = Field(default_factory=list)
    """The outcome's positive values. In a follow-up, those that mean the event."""
    negative: Texts = Field(default_factory=list)
    """Its negative or censored values. These may be omitted if there is just one other value."""
    leave_out: Texts = Field(default_factory=list)
    """Outcome values whose rows are left out, such as 'pending'."""
    grades: Values = Field([], max_length=MOST_QUESTIONS)
    """Ordered values, lowest first. A list within it merges some, as in [I, II, [III, IV]]."""
    classes: Values = Field([], max_length=MOST_QUESTIONS)
    """The same for values that have no order."""
    cutoff: Cutoff | None = None
    """For a measurement: the positive values, as "<12", "<=12" or ">12". A bare number is >=."""
    time: Text | None = None
    """The column of the time or date of the outcome, or of the last contact if there was none."""
    horizon: Horizons = Field([], max_length=MOST_QUESTIONS)
    """For a follow-up: one or more times by which to predict the event. With dates, in days."""
    time_unit: TimeUnit | None = None
    """The unit of 'time' and 'horizon', such as days, months or years."""
    competing: Literal["none"] | dict[Text, Texts] | None = None
    """Events that prevent this one: outcome values, another column's as in {Died: 1}, or none."""

    @field_validator("competing", mode="before")
    @classmethod
    def _normalize_competing(cls, declared: Any, info: ValidationInfo) -> Any:
        return normalize_competing(declared, info.data.get("outcome", ""))

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        ways = (self.positive, self.grades, self.classes, self.cutoff is not None)
        if sum(map(bool, ways)) != 1:
            raise ValueError("give one of 'positive', 'grades', 'classes' and 'cutoff'.")
        if self.negative and not self.positive:
            raise ValueError("'negative' goes with 'positive'.")
        if 0 < len(self.grades or self.classes) < 3:
            raise ValueError(f"give three or more {self.kind}. With two, name one as 'positive'.")
        if self.horizon and not (self.time and self.positive):
            raise ValueError("'horizon' needs 'time', and 'positive' to name the event.")
        if self.time == self.outcome:
            raise ValueError("'outcome' says whether there was an event, and 'time' says when.")
        if self.has_competing_events and not self.horizon:
            raise ValueError("'competing' is for a time to an event: give 'time' and 'horizon'.")
        return self

    @property
    def cutoff_limit(self) -> Limit | None:
        """The comparison that a positive measurement satisfies."""
        if isinstance(self.cutoff, str):
            return parse_limit(self.cutoff)
        return None if self.cutoff is None else Limit(">=", self.cutoff)

    @property
    def competing_values(self) -> dict[str, list[str]]:
        """The values that mean a competing event, by column. The outcome's own may be one."""
        return self.competing if isinstance(self.competing, dict) else {}

    @property
    def has_competing_events(self) -> bool:
        return bool(self.competing_values)

    def format_competing_events(self) -> str:
        """Return the competing events as a noun phrase, or '' if none is declared.

        >>> keys = {"outcome": "Status", "positive": 2, "time": "Days", "horizon": 30}
        >>> Outcome(**keys, competing=[1, 3, "Date of death=*"]).format_competing_events()
        "'Status' being 1 or 3, or 'Date of death' being recorded"
        """
        return ", or ".join(
            f"'{column}' being {'recorded' if ANY_VALUE in values else ' or '.join(values)}"
            for column, values in self.competing_values.items()
        )

    @property
    def kind(self) -> Kind:
        if self.positive:
            return Kind.FOLLOW_UP if self.horizon else Kind.YES_OR_NO
        return Kind.GRADES if self.grades else Kind.CLASSES if self.classes else Kind.CUTOFF

    @property
    def has_levels(self) -> bool:
        return self.kind in (Kind.GRADES, Kind.CLASSES)

    @property
    def values(self) -> list[list[str]]:
        """The cells that stand for each value of the outcome, in order."""
        return self.grades or self.classes or [self.negative, self.positive]

    @property
    def levels(self) -> list[str]:
        """Each grade's or class's name."""
        return [" or ".join(cells) for cells in self.grades or self.classes]

    @property
    def questions(self) -> list[Question]:
        levels = self.levels
        if self.grades:
            numbers = [float(name) for name in levels if name.isdecimal()]
            falls = len(numbers) == len(levels) and numbers == sorted(numbers, reverse=True)
            return [
                Question(
                    f"at {'most' if falls else 'least'} {levels[place]}",
                    tuple(range(place, len(levels))),
                )
                for place in range(1, len(levels))
            ]
        if self.classes:
            return [
                Question(self.level_in_words(name), (place,)) for place, name in enumerate(levels)
            ]
        by_horizon = [Question(f"by {self.duration(each)}", horizon=each) for each in self.horizon]
        return by_horizon or [Question("positive")]

    def level_in_words(self, name: str) -> str:
        """A bare number can't stand in a sentence."""
        kind = "grade" if self.grades else "class"
        return f"{kind} {name}" if name.split(" or ")[0].isdecimal() else name

    def duration(self, time: float) -> str:
        unit = self.time_unit or ""
        return f"{time:.10g} {unit.removesuffix('s') if time == 1 else unit}".strip()

    def in_words(self, verb: str = "being") -> str:
        """
        >>> Outcome(outcome="Status", positive="dead", time="Days", horizon=[30, 90]).in_words()
        "'Status' being dead by 30 and 90 on 'Days'"
        """
        if limit := self.cutoff_limit:
            return f"'{self.outcome}' {verb} {limit.format_phrase()}"
        if self.has_levels:
            return f"'{self.outcome}', in the {self.kind} {'; '.join(self.levels)}"
        text = f"'{self.outcome}' {verb} {' or '.join(self.positive)}"
        if not self.horizon:
            return text
        times = joined(map(self.duration, self.horizon))
        return f"{text} by {times}" + ("" if self.time_unit else f" on '{self.time}'")

    @classmethod
    def among(cls, cohort: dict[str, Any]) -> Outcome:
        return Outcome(**{key: cohort[key] for key in Outcome.model_fields if key in cohort})
