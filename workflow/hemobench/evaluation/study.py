"""The performance of all a study's methods, and of its headline method within subgroups."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from hemobench.config.outcome import Outcome
from hemobench.config.protocol import EXTERNAL, HONEST, Scheme
from hemobench.config.study import Study
from hemobench.data.cohort import Cohort
from hemobench.data.enough import FEWEST
from hemobench.data.rows import SUBGROUP
from hemobench.errors import InputError
from hemobench.evaluation import metrics
from hemobench.evaluation.agreement import Agreement, agreement, have_the_same_rows, side_by_side
from hemobench.evaluation.complete_cases import drop_sparse_formulas
from hemobench.evaluation.performance import (
    Design,
    Estimate,
    MethodKey,
    PerformanceByMethod,
    measure,
)
from hemobench.evaluation.subgroups import subgroup_table
from hemobench.stages.scored import ScoredSplits
from hemobench.stats.censoring import FollowUp
from hemobench.stats.coherence import coherent

PREDICTION_COLUMNS = [
    *("protocol", "scheme", "repeat", "fold", "method", "row", "outcome", "predicted", "score"),
]


@dataclass(frozen=True)
class StudyPerformance:
    scored: ScoredSplits
    by_method: PerformanceByMethod
    subgroups: pd.DataFrame


@dataclass(frozen=True)
class Measured:
    outcome: Outcome
    questions: list[StudyPerformance]
    agreements: dict[MethodKey, Agreement]
    """For grades and classes."""
    sparse_counts: dict[MethodKey, int] = field(default_factory=dict)
    """The patient count of each formula that had too few complete cases to be evaluated."""

    def predictions_file(self) -> pd.DataFrame:
        """The outcome is blank for a patient who was censored before the horizon."""
        tables = []
        for question, each in zip(self.outcome.questions, self.questions, strict=True):
            rows = each.scored.predictions
            table = rows[PREDICTION_COLUMNS]
            table["row"] = table["row"].astype("Int64").where(table["row"] > 0)
            if follow_up := FollowUp.among(rows):
                table["outcome"] = table["outcome"].astype("Int64").where(follow_up.known)
            tables.append(table.assign(question=question.name) if self.questions[1:] else table)
        return pd.concat(tables)


def measure_study(
    scored: ScoredSplits, study: Study, cohort: Cohort, rows: pd.DataFrame
) -> Measured:
    scored, sparse_counts = drop_sparse_formulas(scored, cohort.groups)
    if MethodKey(HONEST, study.main_scheme, str(study.headline)) in sparse_counts:
        raise InputError(
            f"Under {FEWEST} tested patients of one outcome have all the inputs of "
            f"'{study.headline}' in the scheme '{study.main_scheme}'. Change 'headline', or test "
            "more patients with a k-fold scheme or a larger 'draw'."
        )
    outcome, agreements = cohort.outcome, {}
    if len(outcome.questions) == 1:
        return Measured(
            outcome, [_measure_question(scored, study, cohort, rows)], {}, sparse_counts
        )
    joint = dict(_jointly_tested(scored.predictions, study.judged_by_question))
    predictions = _with_coherent_risks(scored.predictions, joint.values(), outcome)
    scored = replace(scored, predictions=predictions)
    questions = [
        _measure_question(scored.of_question(place), study, cohort.asking(place), rows)
        for place in range(len(outcome.questions))
    ]
    for key, as_fitted in joint.items() if outcome.has_levels else ():
        by_question = [predictions.loc[each.index] for each in as_fitted]
        refitting = float(np.mean([each.by_method[key].refitting for each in questions]))
        design = questions[0].by_method[key].design
        agreements[key] = agreement(by_question, outcome, design, refitting)
    return Measured(outcome, questions, agreements, sparse_counts)


def _jointly_tested(
    predictions: pd.DataFrame, apart: Collection[str]
) -> Iterator[tuple[MethodKey, list[pd.DataFrame]]]:
    together = predictions[~predictions["method"].isin(apart)]
    for key, rows in together.groupby(list(MethodKey._fields), sort=False):
        if have_the_same_rows(by_question := [its for _, its in rows.groupby("question")]):
            yield MethodKey(*key), by_question


def _with_coherent_risks(
    predictions: pd.DataFrame, joint: Iterable[list[pd.DataFrame]], outcome: Outcome
) -> pd.DataFrame:
    """As a saved model gives them. Each call is made again from its new risk."""
    made = predictions.copy()
    for by_question in joint:
        if by_question[0]["is_probability"].iloc[0]:
            risks = coherent(side_by_side(by_question, "score"), outcome.kind)
            for rows, risk in zip(by_question, risks.T, strict=True):
                made.loc[rows.index, "score"] = risk
                made.loc[rows.index, "predicted"] = 1 * (risk > rows["threshold"])
    return made


def _measure_question(
    scored: ScoredSplits, study: Study, cohort: Cohort, rows: pd.DataFrame
) -> StudyPerformance:
    by_method = measure_methods(scored.predictions, study, cohort)
    key = MethodKey(HONEST, study.main_scheme, str(study.headline))
    headline = scored.predictions.groupby(list(MethodKey._fields)).get_group(tuple(key))
    labels = {name: rows.set_index("row")[SUBGROUP + name] for name in study.subgroup_cuts}
    design = by_method[key].design_to_remeasure
    return StudyPerformance(scored, by_method, subgroup_table(headline, labels, design))


def measure_methods(predictions: pd.DataFrame, study: Study, cohort: Cohort) -> PerformanceByMethod:
    by_method = {}
    for values, rows in predictions.groupby(list(MethodKey._fields), sort=False):
        key = MethodKey(*values)
        by_method[key] = measure(rows, _design(study, cohort, key))
    return by_method


def summary_table(by_method: PerformanceByMethod) -> pd.DataFrame:
    rows = [
        (*key, metric, *estimate)
        for key, performance in by_method.items()
        for metric, estimate in performance.estimates.items()
    ]
    return pd.DataFrame(rows, columns=[*MethodKey._fields, "metric", *Estimate._fields])


def _design(study: Study, cohort: Cohort, key: MethodKey) -> Design:
    leaky, is_external = study.all_protocols[key.protocol].leaky, key.scheme == EXTERNAL
    positive = (
        study.draw.positive / study.draw.size
        if study.draw
        else cohort.answers[cohort.in_main_file].prevalence
    )
    design = Design(
        None,
        leaky,
        prevalence=study.prevalence,
        thresholds=tuple(dict.fromkeys(study.thresholds)) or metrics.thresholds_around(positive),
        patients=cohort.groups,
        is_pipeline=key.method in study.pipelines,
        is_published_risk=key.method in study.published_risks,
    )
    if any(each.is_fixed() for each in study.all_families.values() if key.method in each.methods()):
        design = replace(design, refitting=1, is_formula=True)
    if draw := study.draw:
        return replace(
            design,
            overlap=draw.size / (len(cohort.y) - draw.size),
            fresh_draws=True,
            left_out=is_external,
            case_mix=positive if is_external else None,
        )
    if is_external:
        return design
    scheme = Scheme.named(key.scheme)
    test_share = 1 / scheme.folds if scheme.folds else float(scheme.test_share or 0)
    return replace(design, overlap=test_share / (1 - test_share))
