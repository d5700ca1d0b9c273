"""Withholding the results of a formula that has too few complete cases in a set of patients."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from hemobench.data.enough import FEWEST
from hemobench.evaluation.performance import MethodKey
from hemobench.stages.facts import ExcludedRows
from hemobench.stages.scored import ScoredSplits
from hemobench.stats.censoring import FollowUp


def drop_sparse_formulas(
    scored: ScoredSplits, patients: pd.Series
) -> tuple[ScoredSplits, dict[MethodKey, int]]:
    """Return ``scored`` without the sparse formulas' predictions, and their patient counts.

    A formula is sparse in a protocol and scheme if it excluded rows, and its median repeat has
    under ``FEWEST`` patients of either outcome for any target.
    """
    if ExcludedRows not in scored.logs:
        return scored, {}
    incomplete_keys = set(
        scored.logs[ExcludedRows][["protocol", "scheme", "family"]].itertuples(index=False)
    )
    predictions, patient_counts = scored.predictions, {}
    for key, rows in scored.predictions.groupby(list(MethodKey._fields), sort=False):
        if key in incomplete_keys and min(_count_patients_by_outcome(rows, patients)) < FEWEST:
            patient_counts[MethodKey(*key)] = rows["row"].map(patients).nunique()
            predictions = predictions.drop(rows.index)
    return replace(scored, predictions=predictions), patient_counts


def _count_patients_by_outcome(predictions: pd.DataFrame, patients: pd.Series) -> Iterator[float]:
    """Yield the median count over repeats, for each target and outcome. Censored rows have none."""
    for _, rows in predictions.groupby("question"):
        follow_up = FollowUp.among(rows)
        is_known = follow_up.known if follow_up else True
        for outcome in (0, 1):
            patient_ids = rows["row"].map(patients).where(is_known & (rows["outcome"] == outcome))
            yield patient_ids.groupby(rows["repeat"]).nunique().median()
