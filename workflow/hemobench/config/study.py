"""A study: a cohort with its methods, schemes and protocols."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from hemobench.config.base import (
    Choices,
    Name,
    Section,
    Share,
    Text,
    Texts,
    as_list,
    named_or,
)
from hemobench.config.cohort import CohortConfig
from hemobench.config.component import BaseFamily
from hemobench.config.derived import Derived, combinations, derived_protocols
from hemobench.config.leaks import Leak, leaks_of
from hemobench.config.methods import Methods
from hemobench.config.paper import Claim, Figure, Paper, audited_papers, paper_named
from hemobench.config.protocol import (
    AS_PUBLISHED,
    EXTERNAL,
    HONEST,
    Protocol,
    Scheme,
    SchemeName,
)
from hemobench.config.settling import settle
from hemobench.errors import listed
from hemobench.registry import FOLLOW_UP_FAMILIES, USUAL_FAMILIES
from hemobench.wording import counted

DEFAULT_PRIMARY_FAMILY = USUAL_FAMILIES[0]
"""Its model is saved whenever it is run."""


class Draw(Section):
    """Each repeat samples this many patients. The rest are the scheme 'external'."""

    positive: int = Field(ge=1)
    """Positive patients in a draw."""
    negative: int = Field(ge=1)
    """Negative patients in a draw."""

    @property
    def size(self) -> int:
        return self.positive + self.negative


class Comparison(Section):
    """Test each of some methods against each of some others."""

    methods: Texts
    """The methods whose gain is tested."""
    against: Texts
    """The methods that they are compared with."""


class Demands(BaseModel):
    """What a cohort must be able to support."""

    folds: int
    draw: Draw | None = None
    features: dict[str, str] = Field(default_factory=dict)
    """Each feature that a setting names, with that setting's key."""


class Study(Methods):
    """A cohort with its methods, schemes and protocols."""

    title: Text | None = None
    """The report's heading."""
    cohort: CohortConfig
    draw: Draw | None = None
    """Sample patients in each repeat, to match a smaller study."""
    schemes: list[SchemeName] = Field(["5-fold"], min_length=1)
    """How rows are split. The first k-fold scheme gives the headline figures."""
    repeats: int = Field(5, ge=1, le=1000)
    """How many times each scheme is repeated."""
    repeats_per_job: int = Field(10, ge=1)
    """How many repeats a job takes. It changes no result."""
    protocols: dict[Name, Protocol] = Field(
        {HONEST: {}, "leak_free_shuffled": {"repeats": 2}}, validate_default=True
    )
    """The protocols to run. leak_free must be one. In an audit, the default is all four."""
    leak_by_leak: bool | None = None
    """Whether to add the leaks of 'published' one at a time too. By default, for pipelines."""
    vary: dict[str, Choices] = Field(default_factory=dict)
    """Unstated choices, by dotted key. Each combination runs as published and leak-free."""
    headline: Text | None = None
    """The primary method. By default, the first family's, or an audit's first pipeline."""
    save: Texts = Field(default_factory=list)
    """Methods to save as models, beside the primary and the recommended one."""
    sensitivity: Share | None = None
    """The sensitivity that tuned thresholds aim for. By default they seek the best balance."""
    prevalence: Share | None = None
    """A prevalence at which to give predictive values, beside the cohort's own."""
    thresholds: Annotated[list[Annotated[Figure, Field(gt=0, lt=1)]], BeforeValidator(as_list)] = (
        Field([], max_length=10)
    )
    """Risks at which one would act, as 0.1 or 10%. By default, three around the prevalence."""
    subgroups: Texts | dict[Text, list[float] | None] = Field(default_factory=list)
    """Columns to break the headline result down by. A mapping gives the cut points of numbers."""
    comparisons: list[Comparison] = Field(default_factory=list)
    """Further paired tests. The headline method's, and each paper's own, are always made."""
    paper: Annotated[str | Paper | None, named_or(Paper)] = None
    """The paper whose claims are judged, or the name of one that hemobench has."""
    default: bool = True
    """Whether the study runs when no target is named."""

    @model_validator(mode="before")
    @classmethod
    def _completed(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("pipelines"):
            return given
        if isinstance(cohort := given.get("cohort"), dict) and cohort.get("horizon"):
            return {"families": dict.fromkeys(USUAL_FAMILIES + FOLLOW_UP_FAMILIES)} | given
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        settle(self)
        return self

    @property
    def audits_pipelines(self) -> bool:
        """Whether pipelines run alone, or another key implies that they are audited."""
        has_pipeline_paper = isinstance(self.paper, Paper) or self.paper in audited_papers()
        varies_pipeline = any(key.startswith("pipelines.") for key in self.vary)
        leads_with_pipeline = self.headline in self.pipelines
        requests_audit = (
            has_pipeline_paper or leads_with_pipeline or varies_pipeline or self.leak_by_leak
        )
        return super().audits_pipelines or bool(self.pipelines and requests_audit)

    @cached_property
    def audited(self) -> Paper | None:
        """The paper, with nothing left to a default."""
        paper = paper_named(self.paper) if isinstance(self.paper, str) else self.paper
        return paper.with_defaults(str(self.headline), self.main_scheme) if paper else None

    def level_claimed(self, method: str) -> Claim | None:
        """The claim that a method's leaks and readings are measured on."""
        claims = [
            claim
            for claim in (self.audited.claims if self.audited else ())
            if claim.is_level and claim.method == method and not claim.not_tested
            if claim.scheme in set(self.schemes_of(HONEST)) - {EXTERNAL}
        ]
        return min(claims, key=lambda claim: claim.scheme != self.main_scheme, default=None)

    def scheme_audited(self, method: str) -> str:
        return str(claim.scheme) if (claim := self.level_claimed(method)) else self.main_scheme

    @property
    def leading_methods(self) -> dict[str, str]:
        """One method for each family, the headline one first."""
        leading = {name: family.main_method() for name, family in self.all_families.items()}
        leading.pop(self.headline_family)
        return {self.headline_family: str(self.headline), **leading}

    @cached_property
    def derived(self) -> dict[str, Derived]:
        """The protocols of 'leak_by_leak' and 'vary'."""
        return derived_protocols(self)

    @cached_property
    def all_protocols(self) -> dict[str, Protocol]:
        return self.protocols | {name: each.protocol for name, each in self.derived.items()}

    def changed_by(self, protocol: str) -> Methods:
        """The steps, families and pipelines as a protocol has them."""
        change = self.all_protocols[protocol].change
        return self.changed(change) if change else self

    def leaks(self, protocol: str, family: str) -> list[Leak]:
        settings = self.changed_by(protocol).all_families[family]
        return leaks_of(self.all_protocols[protocol], settings, self.cohort)

    def schemes_of(self, protocol: str) -> list[str]:
        """A protocol's schemes. Outside patients test the honest model alone."""
        if protocol not in self.protocols:
            return list(dict.fromkeys(scheme for _, scheme in self.derived[protocol].runs))
        schemes = dict.fromkeys(self.protocols[protocol].schemes or self.schemes)
        return [name for name in schemes if name != EXTERNAL or protocol == HONEST]

    def repeats_of(self, protocol: str, scheme: str) -> int:
        if scheme == EXTERNAL and not self.draw:
            return 1
        return self.all_protocols[protocol].repeats or self.repeats

    def runs(self, family: str, protocol: str, scheme: str) -> bool:
        if protocol in self.derived:
            return (family, scheme) in self.derived[protocol].runs
        return self.runs_as_listed(family, protocol, scheme)

    def runs_as_listed(self, family: str, protocol: str, scheme: str) -> bool:
        """Like ``runs``, for the protocols that the config lists."""
        if protocol not in self.protocols or scheme not in self.schemes_of(protocol):
            return False
        if self.protocols[protocol].headline_only and family != self.headline_family:
            return False
        chosen = self.all_families[family]
        under = chosen.protocols is None or protocol in chosen.protocols
        if family == self.headline_family and (family in self.compare or chosen is self.panel):
            under |= self.protocols[protocol].shuffle and not self.protocols[protocol].leaky
        return under and (chosen.schemes is None or scheme in chosen.schemes)

    @property
    def methods(self) -> dict[str, str]:
        """Each method's family."""
        chosen = self.all_families
        return {method: name for name, family in chosen.items() for method in family.methods()}

    @property
    def headline_family(self) -> str:
        return self.methods[str(self.headline)]

    @property
    def comparators(self) -> list[str]:
        """The plain methods that others are tested against."""
        return [name for family in self.all_families.values() for name in family.comparators()]

    @property
    def equation(self) -> str | None:
        """The method whose equation the report gives, if any."""
        return self.additive_method if len(self.cohort.questions) == 1 else None

    @property
    def additive_method(self) -> str | None:
        """The first method that has an equation. It is always saved, as the model to share."""
        methods = (family.equation_method() for family in self.all_families.values())
        return next(filter(None, methods), None)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each method that is tested against another."""
        families = self.all_families.values()
        pairs = [pair for family in families for pair in family.pairs(self.comparators)]
        pairs += [pair for each in self.comparisons for pair in product(each.methods, each.against)]
        pairs += [(str(self.headline), other) for other in self.methods]
        return [pair for pair in dict.fromkeys(pairs) if pair[0] != pair[1]]

    @property
    def main_scheme(self) -> str:
        schemes = self.schemes_of(HONEST)
        return min(schemes, key=lambda name: (name == EXTERNAL, not Scheme.named(name).folds))

    @property
    def saved(self) -> list[str]:
        kept = [
            family.main_method()
            for name, family in self.all_families.items()
            if family.is_always_saved or name == DEFAULT_PRIMARY_FAMILY
        ]
        methods = [str(self.headline), *kept, self.additive_method, *self.save]
        return list(dict.fromkeys(filter(None, methods)))

    @property
    def judged_by_question(self) -> list[str]:
        """Methods whose risks are not made to agree across questions. A saved model's must."""
        apart = (each for each in self.all_families.values() if each.differs_by_question())
        return [name for each in apart for name in each.methods() if name not in self.saved]

    @property
    def pages(self) -> list[str]:
        return [page for family in self.all_families.values() for page in family.pages]

    @property
    def subgroup_cuts(self) -> dict[str, list[float] | None]:
        given = self.subgroups
        return given if isinstance(given, dict) else dict.fromkeys(given)

    @property
    def as_varied(self) -> list[Methods]:
        """The study's own methods, and each other reading of them."""
        changes = [*combinations(self.vary), *(each.change for each in self.protocols.values())]
        return [self, *map(self.changed, filter(None, changes))]

    @cached_property
    def families_as_varied(self) -> list[BaseFamily]:
        """Each family with the study's own settings, and with each other reading of them."""
        named = (pair for each in self.as_varied for pair in each.all_families.items())
        return list({(name, repr(family)): family for name, family in named}.values())

    def patients_kept_apart(self, repeated_rows: int) -> Iterator[str]:
        """A warning, where an audit leaves out a leak that the table makes likely."""
        published = self.protocols.get(AS_PUBLISHED)
        if repeated_rows and self.pipelines and published and not published.ignore_patients:
            yield (
                f"{counted(repeated_rows, 'row', 'repeats', 'repeat')} a patient or another row, "
                "and 'published' keeps them on one side of the split. If the paper split its rows "
                "at random, add 'ignore_patients: true' to that protocol."
            )

    def warn_of_omitted_families(self) -> Iterator[str]:
        """Yield a warning if pipelines replace the default families in a study with no paper."""
        if not (self.families.chosen() or self.paper):
            yield (
                f"The study has 'pipelines' and no 'families', so '{self.headline}' is its primary "
                "method and the default families are not run. To run them and keep theirs, list "
                f"{listed(USUAL_FAMILIES)} under 'families'."
            )

    @property
    def demands(self) -> Demands:
        schemes = [Scheme.named(name) for each in self.protocols for name in self.schemes_of(each)]
        families = self.families_as_varied
        return Demands(
            folds=max(scheme.folds or 0 for scheme in schemes),
            draw=self.draw,
            features={
                name: key for each in families for name, key in each.named_features().items()
            },
        )
