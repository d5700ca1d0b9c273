"""A paper's figures: those of its claims, and any tables that it has under ``resources/papers``."""

from math import nan
from typing import Self

import pandas as pd

from hemobench.config.paper import PAPERS, Claim, Paper
from hemobench.config.study import Study
from hemobench.evaluation.metrics import AUC, Metric, metric_called


def metric_of(claim: Claim) -> Metric:
    return metric_called(str(claim.metric))


class AuditedPaper(Paper):
    name: str | None = None

    @classmethod
    def of(cls, study: Study) -> Self | None:
        name = study.paper if isinstance(study.paper, str) else None
        return cls(**study.audited.model_dump(), name=name) if study.audited else None

    @property
    def main_metric(self) -> Metric:
        return metric_called(self.metric) if self.metric else AUC

    @property
    def tabulated(self) -> list[Metric]:
        claimed = [claim.metric for claim in self.claims if claim.metric and not claim.not_tested]
        return list(dict.fromkeys(map(metric_called, self.metrics or claimed))) or [
            self.main_metric
        ]

    def table(self, name: str) -> pd.DataFrame | None:
        """One of the paper's tables, as printed."""
        path = PAPERS / str(self.name) / f"{name}.csv"
        return pd.read_csv(path) if self.name and path.exists() else None

    def figure_in(self, claim: Claim) -> float:
        """The level that a claim gives. A range counts by its worse end."""
        metric = metric_of(claim)
        if claim.value:
            return max(claim.value, key=metric.shortfall)
        return self._tabulated_value(str(claim.scheme), str(claim.method), metric)

    def value(self, scheme: str, method: str, metric: Metric) -> float:
        """From a claim or else a table. It is NaN if the paper gives none."""
        for claim in (claim for claim in self.claims if claim.value and not claim.not_tested):
            if (claim.scheme, claim.method, metric_of(claim)) == (scheme, method, metric):
                return self.figure_in(claim)
        return self._tabulated_value(scheme, method, metric)

    def _tabulated_value(self, scheme: str, method: str, metric: Metric) -> float:
        if (table := self.table("performance")) is None:
            return nan
        means = table.set_index(["scheme", "method", "metric"])["mean"]
        return means.get((scheme, method, metric.key), nan)
