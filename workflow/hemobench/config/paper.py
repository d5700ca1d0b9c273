"""What a paper claims."""

import re
from functools import cache
from pkgutil import resolve_name
from typing import Annotated, Any, Self

import yaml
from pydantic import BeforeValidator, Field, model_validator

from hemobench.config.base import Section, Text, Texts, as_list, require
from hemobench.config.protocol import SchemeName
from hemobench.files import HOME

PAPERS = HOME / "resources" / "papers"


def _from_percent(value: Any) -> Any:
    is_percent = isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)? ?%", value.strip())
    return round(float(value.strip(" %")) / 100, 10) if is_percent else value


Figure = Annotated[float, BeforeValidator(_from_percent)]
Figures = Annotated[list[Figure], BeforeValidator(as_list), Field(min_length=1, max_length=2)]


class Contrast(Section):
    """One method that is said to beat another."""

    method: Text
    """The better one."""
    against: Text
    """The worse one."""
    gain: Figure | None = Field(None, ge=0)
    """By how much it is better. By default, the difference between the paper's two figures."""


class Claim(Section):
    """A level that a method is said to reach, or its gain over others."""

    claim: Text
    """The claim in words."""
    method: Text | None = None
    """The method. By default, the headline one."""
    scheme: SchemeName | None = None
    """The paper's splits. By default, those of the headline figures."""
    metric: Text | None = None
    """Such as accuracy, auc, mcc, f1, sensitivity or brier. By default, the paper's."""
    value: Figures | None = None
    """The paper's figure, as 0.93 or 93%. A range, as [0.87, 0.91], counts by its worse end."""
    against: Texts = Field(default_factory=list)
    """In place of a value: the methods that it is said to beat."""
    gain: Figure | None = Field(None, ge=0)
    """By how much it beats each. By default, the difference between the paper's two figures."""
    contrasts: list[Contrast] = Field(default_factory=list)
    """In place of 'against', for a claim about several methods."""
    not_tested: Text | None = None
    """Why this study can't test the claim. It is still listed."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.value) + bool(self.against) + bool(self.contrasts) > 1:
            raise ValueError("give one of 'value', 'against' and 'contrasts' in each claim.")
        if self.gain is not None and not self.against:
            raise ValueError("'gain' needs 'against', the methods that are beaten.")
        return self

    @property
    def is_level(self) -> bool:
        return not (self.against or self.contrasts)

    @property
    def pairs(self) -> list[Contrast]:
        others = [
            Contrast(method=self.method, against=name, gain=self.gain) for name in self.against
        ]
        return self.contrasts + others

    @property
    def methods(self) -> list[str]:
        """Every method that it speaks of."""
        paired = [name for pair in self.pairs for name in (pair.method, pair.against)]
        return list(dict.fromkeys(paired or [str(self.method)]))


class Paper(Section):
    """A paper, and the claims on which it is judged."""

    citation: Text = ""
    """Its authors, title and DOI."""
    claims: Annotated[list[Claim], BeforeValidator(lambda given: given or [])] = Field(
        default_factory=list
    )
    """Each gets a verdict."""
    metric: Text | None = None
    """The metric that the report leads with. By default, the first claim's."""
    metrics: Texts = Field(default_factory=list)
    """The metrics to set beside the paper's. By default, those of its claims."""
    setting: Text = ""
    """Added to each verdict where the patients are not the paper's own, as 'in iCTCF'."""
    caveat: Text = ""
    """What a reader must know of how the paper was read."""
    oddities: Texts = Field(default_factory=list)
    """Anything in the paper's figures that doesn't add up."""
    labels: dict[str, str] = Field(default_factory=dict)
    """The paper's number for each of our tables and figures."""

    def with_defaults(self, method: str, scheme: str) -> Self:
        """Each claim names its method, scheme and metric."""
        metric = self.metric or next((each.metric for each in self.claims if each.metric), None)
        usual = {"method": method, "scheme": scheme, "metric": metric}
        claims = [
            claim.model_copy(update={key: getattr(claim, key) or to for key, to in usual.items()})
            for claim in self.claims
        ]
        return self.model_copy(update={"claims": claims, "metric": metric})

    def check_claims(self, methods: list[str]) -> None:
        """For a paper in the user's config, where a name that fits nothing is a mistake."""
        metric_called = resolve_name("hemobench.evaluation.metrics:metric_called")  # slow to import
        for name in filter(None, [self.metric, *self.metrics]):
            metric_called(name)
        for claim in (claim for claim in self.claims if not claim.not_tested):
            about = f"the claim '{claim.claim}'"
            for method in claim.methods:
                require(method, methods, f"a method of this study, yet {about} names it")
            if not claim.metric or (claim.is_level and not claim.value):
                raise ValueError(f"{about} needs 'metric', and 'value' or 'against'.")
            metric = metric_called(claim.metric)
            for figure in [*(claim.value or ()), *(pair.gain or 0 for pair in claim.pairs)]:
                if not metric.low <= figure <= metric.high:
                    raise ValueError(
                        f"{about} gives {figure:g}, but {metric.name} runs from {metric.low:g} "
                        f"to {metric.high:g}. Write a percentage as 93% or as 0.93."
                    )


@cache
def audited_papers() -> list[str]:
    return sorted(file.parent.name for file in PAPERS.glob("*/study.yaml"))


def paper_named(name: str) -> Paper:
    require(name, sorted(folder.name for folder in PAPERS.iterdir()), "a known paper")
    return Paper(**yaml.safe_load((PAPERS / name / "paper.yaml").read_bytes()))
