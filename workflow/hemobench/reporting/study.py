"""All that a finished study has produced, for tables, figures and prose to look things up in."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from hemobench.config.component import BaseFamily, Step
from hemobench.config.leaks import Leak
from hemobench.config.protocol import EXTERNAL, HONEST
from hemobench.config.study import Study
from hemobench.data.cohort import Cohort
from hemobench.data.sources import Source, get_source
from hemobench.evaluation.agreement import Agreement
from hemobench.evaluation.claims import TestsAndVerdicts
from hemobench.evaluation.comparisons import have_same_test_rows
from hemobench.evaluation.curves import share_positive
from hemobench.evaluation.metrics import AUC, Metric
from hemobench.evaluation.papers import AuditedPaper
from hemobench.evaluation.performance import Estimate, MethodKey, Performance
from hemobench.evaluation.study import Measured, StudyPerformance
from hemobench.saved.listing import SavedModels
from hemobench.stages.facts import ExcludedRows


def where(frame: pd.DataFrame, **keys: object) -> pd.DataFrame:
    """The rows with the given values. A list allows any of its values."""
    for name, value in keys.items() if len(frame) else ():
        frame = frame[frame[name].isin(value if isinstance(value, list) else [value])]
    return frame


@dataclass(frozen=True)
class FinishedStudy:
    """Where a method, a protocol or a scheme is left out, it is that of the headline figures."""

    name: str
    config: Study
    seed: int
    cohort: Cohort
    all_measured: Measured
    all_tested: list[TestsAndVerdicts]
    all_importance: pd.DataFrame
    models: SavedModels

    @cached_property
    def questions(self) -> dict[str, FinishedStudy]:
        """The study as it answers each of its outcome's questions. By itself it asks the first."""
        return {
            question.name: replace(self, cohort=self.cohort.asking(place)) if place else self
            for place, question in enumerate(self.cohort.outcome.questions)
        }

    @property
    def measured(self) -> StudyPerformance:
        return self.all_measured.questions[self.cohort.answers.asked]

    @property
    def tested(self) -> TestsAndVerdicts:
        return self.all_tested[self.cohort.answers.asked]

    @property
    def importance(self) -> pd.DataFrame:
        return where(self.all_importance, question=self.cohort.answers.asked)

    def agreements(self, scheme: str) -> dict[str, Agreement]:
        """Each method's, leak-free, the headline one's first. Only grades and classes have any."""
        keys = (MethodKey(HONEST, scheme, name) for name in (self.headline, *self.config.methods))
        found = self.all_measured.agreements
        return {key.method: found[key] for key in keys if key in found}

    @cached_property
    def paper(self) -> AuditedPaper | None:
        return AuditedPaper.of(self.config)

    @cached_property
    def source(self) -> Source | None:
        return get_source(self.config.cohort)

    @property
    def simulated(self) -> bool:
        return bool(self.source and self.source.simulated)

    @cached_property
    def headline(self) -> str:
        return str(self.config.headline)

    @cached_property
    def scheme(self) -> str:
        return self.config.main_scheme

    @property
    def main_metric(self) -> Metric:
        """The one metric by which protocols are compared."""
        return self.paper.main_metric if self.paper else AUC

    @cached_property
    def families(self) -> dict[str, BaseFamily]:
        return self.config.all_families

    @property
    def is_audit(self) -> bool:
        return bool(self.paper) or any(each.leaky for each in self.config.protocols.values())

    @property
    def featured(self) -> list[str]:
        return [method for family in self.families.values() for method in family.featured()]

    def family[SomeFamily: BaseFamily](self, kind: type[SomeFamily]) -> SomeFamily:
        """The settings of a family that ran."""
        return next(each for each in self.families.values() if isinstance(each, kind))

    @property
    def steps(self) -> list[Step]:
        """The settings of each step that some family has."""
        every = [step for name in self.families for step in self.config.steps_of(name).values()]
        return [step for place, step in enumerate(every) if step not in every[:place]]

    def makers(self, module: str) -> list[Any]:
        """The ``MAKERS`` in the steps' and the families' own modules of this name."""
        modules = dict.fromkeys(
            each.module(module) for each in (*self.steps, *self.families.values())
        )
        return [maker for found in modules if found for maker in found.MAKERS]

    def ran(self, protocol: str, scheme: str, method: str) -> bool:
        return MethodKey(protocol, scheme, method) in self.measured.by_method

    def methods(self, scheme: str) -> list[str]:
        """The methods that ran leak-free on a scheme."""
        return [method for method in self.config.methods if self.ran(HONEST, scheme, method)]

    def list_methods_on_same_rows(self, scheme: str) -> list[str]:
        """Return the methods whose curves can share axes with the primary method's."""
        methods = self.methods(scheme)
        reference = self.performance("" if self.headline in methods else methods[0], scheme=scheme)
        return [
            name
            for name in methods
            if have_same_test_rows(reference, self.performance(name, scheme=scheme))
        ]

    def risk_methods(self, scheme: str) -> list[str]:
        methods = self.methods(scheme)
        return [name for name in methods if self.performance(name, scheme=scheme).gives_risk]

    def count_complete_cases(self, scheme: str) -> dict[str, int]:
        """Return how many patients each formula scored, for those that could not score all."""
        excluded = where(self.logged(ExcludedRows), protocol=HONEST, scheme=scheme)
        return {
            method: self.performance(method, scheme=scheme).patient_count
            if self.ran(HONEST, scheme, method)
            else self.all_measured.sparse_counts.get(MethodKey(HONEST, scheme, method), 0)
            for method in dict.fromkeys(excluded.get("family", ()))
        }

    def protocols(self, scheme: str = "", method: str = "") -> list[str]:
        """The listed protocols under which a method ran with the study's own settings."""
        unchanged = (name for name, each in self.config.protocols.items() if not each.change)
        return [name for name in unchanged if self.ran(*self._key(method, name, scheme))]

    def protocols_by_split(self) -> list[str]:
        """The headline method's protocols on real labels, from the earliest split to the latest."""
        how = self.config.protocols
        real = [name for name in self.protocols() if not how[name].shuffle]
        return sorted(real, key=lambda name: (how[name].leaky, len(self.leaks(name))))

    def leaks(self, protocol: str, method: str = "") -> list[Leak]:
        return self.config.leaks(protocol, self.config.methods[method or self.headline])

    def performance(
        self, method: str = "", protocol: str = HONEST, scheme: str = ""
    ) -> Performance:
        return self.measured.by_method[self._key(method, protocol, scheme)]

    def estimate(
        self, metric: Metric, method: str = "", protocol: str = HONEST, scheme: str = ""
    ) -> Estimate:
        """All its values are NaN if the method didn't run there, or has no such metric."""
        performance = self.measured.by_method.get(self._key(method, protocol, scheme))
        return performance[metric] if performance else Estimate()

    def printed(self, metric: Metric) -> float:
        """The paper's figure for the headline method, or NaN."""
        return self.paper.value(self.scheme, self.headline, metric) if self.paper else float("nan")

    def chance(
        self, metric: Metric, method: str = "", protocol: str = HONEST, scheme: str = ""
    ) -> float:
        """What guessing scores among the test rows, whose mix a leaky protocol may change."""
        return metric.chance(self.performance(method, protocol, scheme).mix)

    def predictions(
        self, method: str = "", protocol: str = HONEST, scheme: str = ""
    ) -> pd.DataFrame:
        return self._predictions.get_group(tuple(self._key(method, protocol, scheme)))

    def logged(self, kind: type) -> pd.DataFrame:
        """A row for each record of this type that a step or a family logged."""
        return self.measured.scored.logs.get(kind, pd.DataFrame())

    def final(self, kind: type) -> pd.DataFrame:
        """The same, for the models that were fitted on the whole cohort."""
        return self.models.logs.get(kind, pd.DataFrame())

    @property
    def prevalence(self) -> float:
        """The share of positives among the patients that the models were tested on."""
        return share_positive(self.predictions())

    @property
    def has_truth(self) -> bool:
        """Whether the patients left out of each draw have scored the headline method."""
        return bool(self.config.draw) and self.ran(HONEST, EXTERNAL, self.headline)

    @property
    def schemes_in_full(self) -> list[str]:
        """The schemes that get curves and clinical tables."""
        outside = self.config.cohort.external and self.methods(EXTERNAL)
        return [self.scheme, EXTERNAL] if outside else [self.scheme]

    def _key(self, method: str, protocol: str, scheme: str) -> MethodKey:
        return MethodKey(protocol, scheme or self.scheme, method or self.headline)

    @cached_property
    def _predictions(self) -> Any:
        return self.measured.scored.predictions.groupby(list(MethodKey._fields))
