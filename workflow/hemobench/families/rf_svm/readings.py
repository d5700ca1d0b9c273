"""A reading that no setting gives: the subset's size is picked by the reported score."""

from collections.abc import Iterator

import pandas as pd

from hemobench.config.protocol import AS_PUBLISHED
from hemobench.evaluation.performance import Estimate
from hemobench.families.rf_svm.settings import RfSvm
from hemobench.reporting.gap import Audited, Reading
from hemobench.reporting.study import FinishedStudy


def best_size(study: FinishedStudy, subject: Audited) -> Iterator[Reading]:
    family = study.family(RfSvm)
    series = family.series()
    if not (study.config.vary and subject.method == family.main_method() and len(series) > 1):
        return
    if study.ran(AS_PUBLISHED, subject.scheme, series[0]):
        repeats = (
            study.performance(name, AS_PUBLISHED, subject.scheme).by_repeat for name in series
        )
        scores = pd.concat([each[subject.metric.key] for each in repeats], axis=1)
        best = scores.apply(lambda sizes: min(sizes, key=subject.metric.shortfall), axis=1)
        change = {"subset size": "the best by the reported score"}
        yield Reading(change, is_leaky=True, score=Estimate(best.mean(), best.std()))


MAKERS = [best_size]
