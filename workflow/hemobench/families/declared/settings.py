from math import prod
from pkgutil import resolve_name
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from hemobench.config.base import Choices, Name, Text, Texts
from hemobench.config.code_in_words import value_in_words
from hemobench.config.component import NamedFamily, Step, step_kind, steps_up_to
from hemobench.config.formula import check_formula_settings, parse_formula
from hemobench.config.outcome import Outcome
from hemobench.config.protocol import EVERY_STEP
from hemobench.errors import listed
from hemobench.families.declared.steps import (
    CLASSIFIER,
    PASSTHROUGH,
    Features,
    Search,
    Use,
    key_in_words,
    target_of,
)
from hemobench.registry import STEPS
from hemobench.wording import all_named, joined

FEATURES, SEARCH = "(features)", "(search)"
MOST_CANDIDATES = 1000


def _with_our_own(steps: Any) -> Any:
    """A step that has the name of one of hemobench's needs no 'use'."""
    if not isinstance(steps, dict):
        return {} if steps is None else steps
    ours = [name for name in steps if name in STEPS and isinstance(steps[name], dict | None)]
    return steps | {name: {"use": name} | (steps[name] or {}) for name in ours}


class Pipeline(NamedFamily):
    """A method that you declare: steps and a classifier, or a formula."""

    takes_gaps = True
    takes_follow_up = True

    features: Texts | None = Field(None, min_length=1)
    """The columns that it learns from. By default, all the features."""
    steps: Annotated[dict[Name, Use], BeforeValidator(_with_our_own)] = Field(default_factory=dict)
    """Its steps in order, each under a name of yours."""
    classifier: Use | None = None
    """Its classifier."""
    search: dict[str, Choices] = Field(default_factory=dict)
    """Values to try for the classifier's settings, or as 'STEP.setting' for a step's."""
    search_metric: Text = "accuracy"
    """What the search goes by."""
    search_folds: int = Field(5, ge=2)
    """Its folds, within the rows that it is given."""
    search_sample: int | None = Field(None, ge=1)
    """Try this many combinations at random, in place of all."""
    score: Text | None = None
    """In place of steps and a classifier, a formula, of which higher means positive."""
    risk: Text | None = None
    """In place of 'score', a formula for a probability from 0 to 1, which is not recalibrated."""
    cutoff: FiniteFloat | None = None
    """A score or risk at or above this is positive. Without one, a score is calibrated."""

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        if bool(self.classifier) + bool(self.score) + bool(self.risk) != 1:
            raise ValueError("give either 'classifier' or 'score' or 'risk'.")
        if self.formula and (self.steps or self.search or self.features):
            raise ValueError("a formula is fixed, so it takes no 'steps', 'search' or 'features'.")
        check_formula_settings(self.score, self.risk, self.cutoff)
        if self.classifier and self.classifier.use in (*STEPS, PASSTHROUGH):
            raise ValueError(f"'{self.classifier.use}' is no classifier.")
        for name in self.steps.keys() & {EVERY_STEP, CLASSIFIER}:
            raise ValueError(f"a step can't be called '{name}'.")
        steps = self.named_steps(None)
        for key, values in self.search.items():
            owner, setting = self.target(key)
            for value in values if owner in steps else ():
                steps[owner].with_settings({setting: value})
        if self.search:
            self._metric_name()
        if self.candidates > MOST_CANDIDATES:
            raise ValueError(
                f"the search has {self.candidates:,} combinations, and the limit is "
                f"{MOST_CANDIDATES:,}. Give 'search_sample' to try some at random."
            )
        return self

    def featured(self) -> list[str]:
        return self.methods()

    def what_is_fitted(self) -> dict[str, Any]:
        return self.model_dump(include={"classifier", "score", "risk", "cutoff"})

    @property
    def formula(self) -> str | None:
        return self.score or self.risk

    @property
    def fixed_cutoff(self) -> float | None:
        is_rule = self.cutoff is None and self.score and parse_formula(self.score).is_rule
        return 1 if is_rule else self.cutoff

    def tunes_threshold(self) -> bool:
        return bool(self.formula) and self.fixed_cutoff is None

    def named_features(self) -> dict[str, str]:
        if self.formula:
            key = "risk" if self.risk else "score"
            return dict.fromkeys(parse_formula(self.formula).columns.values(), key)
        return dict.fromkeys(self.features or (), "features")

    def uses(self, columns: list[str]) -> list[str]:
        named = self.named_features()
        return [name for name in columns if name in named or not named]

    def check_without(self, late_columns: list[str]) -> None:
        late = self.uses(late_columns)
        if late and (self.formula or set(late) == set(self.features or ())):
            raise ValueError(
                f"'{self._name}' can't run leak-free without {listed(late)}, known only after the "
                "outcome. Take it out, and give its claim a reason under 'not_tested'."
            )

    def check_outcome(self, outcome: Outcome) -> None:
        super().check_outcome(outcome)
        if not self.risk or len(outcome.questions) == 1:
            return
        if outcome.has_levels:
            targets, key = f"{len(outcome.levels)} {outcome.kind}", "positive"
        else:
            targets, key = f"{len(outcome.horizon)} horizons", "horizon"
        raise ValueError(
            f"'{self._name}' gives one 'risk', but the outcome has {targets}. Compare it in a "
            f"study whose '{key}' is the one that it predicts, or give the formula as 'score'."
        )

    def named_steps(self, shared: Any) -> dict[str, Step]:
        return {
            name: step_kind(step.use)(**step.model_extra or {})
            if step.use in STEPS
            else step.call(name, self.by_owner(self.search).get(name, ()))
            for name, step in self.steps.items()
            if step.use != PASSTHROUGH
        }

    def steps_before(self, split_after: str | None) -> list[str]:
        used = self.named_steps(None)
        return [name for name in steps_up_to(split_after, list(self.steps)) if name in used]

    def around_split(
        self, shared: Any, split_after: str | None, tune_first: bool
    ) -> tuple[dict[str, Step], dict[str, Step]]:
        """The search comes straight after the split, so that its folds refit the later steps.

        It comes before the split if the protocol says so, or if a step that it tunes does.
        """
        steps = list(self.named_steps(shared).items())
        early = len(self.steps_before(split_after))
        if self.search:
            tuned = {self.target(key)[0] for key in self.search}
            place = min([early, *(at for at, (name, _) in enumerate(steps) if name in tuned)])
            remaining = [name for name, _ in steps[place:]]
            settings = self.model_dump(exclude={"protocols", "schemes"})
            steps.insert(
                place, (SEARCH, Search(pipeline=settings, method=self._name, remaining=remaining))
            )
            early += tune_first or place < early
        steps.insert(0, (FEATURES, Features(features=self.features, formula=self.formula)))
        early += bool(early)
        return dict(steps[:early]), dict(steps[early:])

    def searches(self) -> bool:
        return bool(self.search)

    def overrides(self, key: list[str]) -> bool:
        return any(list(self.target(searched)) == key[-2:] for searched in self.search)

    def is_fixed(self) -> bool:
        return bool(self.formula)

    def target(self, key: str) -> tuple[str, str]:
        return target_of(key, self.steps)

    def by_owner(self, candidate: dict[str, Any]) -> dict[str, dict[str, Any]]:
        settings: dict[str, dict[str, Any]] = {}
        for key, value in candidate.items():
            owner, setting = self.target(key)
            settings.setdefault(owner, {})[setting] = value
        return settings

    @property
    def combinations(self) -> int:
        return prod(map(len, self.search.values()))

    @property
    def candidates(self) -> int:
        return min(self.combinations, self.search_sample or self.combinations)

    def described(self) -> str:
        if not self.classifier:
            return self._describe_formula()
        searched = self.by_owner(self.search).get(CLASSIFIER, ())
        text = f"‘{self._name}’ was {self.classifier.call(CLASSIFIER, searched).in_words}"
        text += f", on {all_named(self.features)}." if self.features else "."
        if self.search:
            combinations = self.combinations
            tried = (
                f"a random {self.candidates} of the" if self.candidates < combinations else "all"
            )
            choices = joined(
                f"{key_in_words(key, self.steps)} ({joined(map(value_in_words, values), 'or')})"
                for key, values in self.search.items()
            )
            text += (
                f" It was tuned for {self._metric_name()} in {self.search_folds} inner folds, over "
                f"{tried} {combinations} combinations of {choices}."
            )
        return text

    def _describe_formula(self) -> str:
        cutoff = "" if self.cutoff is None else f"positive from {self.cutoff:g}"
        if self.risk:
            usage = joined(filter(None, ["evaluated without recalibration", cutoff]))
        elif self.tunes_threshold():
            usage = "calibrated to a risk within the training rows"
        else:
            usage = cutoff or "positive if true"
        kind = "risk" if self.risk else "score"
        return f"‘{self._name}’ was the fixed {kind} {self.formula}, {usage}."

    def _metric_name(self) -> str:
        """It refuses an unknown one."""
        return resolve_name("hemobench.evaluation.metrics:metric_called")(self.search_metric).name
