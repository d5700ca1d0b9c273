"""Tables that follow the detection paper's."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from hemobench.evaluation.metrics import ACCURACY, AUC_FROM_LABELS, F1, G_MEAN
from hemobench.families.hmcbcg.settings import Hmcbcg
from hemobench.reporting.display import ReportTable
from hemobench.reporting.labels import (
    commoner_outcome,
    method_name,
    protocol_name,
    scheme_name,
)
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.tables.with_paper import scores_with_paper, tests_with_paper

METRICS = [ACCURACY, F1, G_MEAN, AUC_FROM_LABELS]
DIGITS = 4
T_AND_P = "as t (p). The corrected test allows for splits that share patients."


def schemes_run(study: FinishedStudy) -> list[str]:
    method = study.family(Hmcbcg).main_method()
    return [scheme for scheme in study.config.schemes if study.protocols(scheme, method)]


def pool_sizes(study: FinishedStudy) -> Iterator[ReportTable]:
    family = study.family(Hmcbcg)
    for scheme in schemes_run(study):
        caption = f"Each selector and pool by {scheme_name(scheme)}, as mean ± SD over repeats."
        frame = scores_with_paper(study, scheme, family.methods(), METRICS)
        yield ReportTable(f"pools_{scheme}", "detail", caption, frame, DIGITS)

        if len(frame := tests_with_paper(study, scheme, family.against_bagging(), METRICS)):
            caption = f"Each pool against bagging alone by {scheme_name(scheme)}, {T_AND_P}"
            yield ReportTable(f"pool_tests_{scheme}", "detail", caption, frame)


def against_baselines(study: FinishedStudy) -> Iterator[ReportTable]:
    whole_pools, baselines = study.family(Hmcbcg).featured(), study.config.comparators
    if not (baselines and study.scheme in schemes_run(study)):
        return
    caption = f"Dynamic selection and the baselines by {scheme_name(study.scheme)}, as mean ± SD."
    frame = scores_with_paper(study, study.scheme, whole_pools + baselines, METRICS, "comparison")
    yield ReportTable("comparison", "detail", caption, frame, DIGITS)

    yield from _previous_work(study)

    frame = tests_with_paper(study, study.scheme, product(whole_pools, baselines), METRICS)
    if len(frame):
        caption = (
            f"Dynamic selection against each baseline by {scheme_name(study.scheme)}, {T_AND_P}"
        )
        yield ReportTable("baseline_tests", "detail", caption, frame)


def _previous_work(study: FinishedStudy) -> Iterator[ReportTable]:
    quoted = study.paper.table("previous_work") if study.paper else None
    if quoted is None:
        return
    ours = [
        (
            f"This run: {protocol_name(study, protocol).lower()}",
            method_name(study),
            study.estimate(ACCURACY, protocol=protocol).mean,
        )
        for protocol in reversed(study.protocols_by_split())
    ]
    caption = (
        "Accuracy beside earlier work. Other studies' rows are quoted from the paper. Accuracy "
        "on resampled rows and on real patients are not comparable: "
        f"{commoner_outcome(study)} scores {study.chance(ACCURACY):.3f} here."
    )
    frame = pd.concat([quoted, pd.DataFrame(ours, columns=quoted.columns)], ignore_index=True)
    yield ReportTable("previous_work", "detail", caption, frame, DIGITS)


MAKERS = [pool_sizes, against_baselines]
