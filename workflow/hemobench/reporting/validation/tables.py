from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hemobench.config.protocol import EXTERNAL, HONEST
from hemobench.data.units import range_of
from hemobench.evaluation.metrics import (
    ACCURACY,
    AUC,
    BRIER,
    CALIBRATION_INTERCEPT,
    CALIBRATION_SLOPE,
    CONCORDANCE,
    MCC,
    NPV,
    OBSERVED_OVER_EXPECTED,
    PPV,
    SENSITIVITY,
    SPECIFICITY,
    Metric,
    net_benefit_at,
)
from hemobench.evaluation.performance import MethodKey, Performance
from hemobench.evaluation.study import summary_table
from hemobench.evaluation.subgroups import SMALLEST_SUBGROUP
from hemobench.evaluation.validation import FOLDS, REPEATS, Validation
from hemobench.reporting.display import ReportTable, category_names, with_interval
from hemobench.reporting.questions import merged, with_overall
from hemobench.saved.card import Card

FEWEST_FOR_PERCENTILES = 40
"""With fewer patients, the 5th percentile is near one patient's own value."""
SIZE_IF_UNKNOWN = 100
"""Of the training cohort, which a model of format 1 does not record."""


def _metrics(validation: Validation) -> list[Metric]:
    return [
        AUC,
        *[CONCORDANCE] * bool(validation.patients.answers.follow_up),
        *(BRIER, OBSERVED_OVER_EXPECTED, CALIBRATION_INTERCEPT, CALIBRATION_SLOPE),
        *map(net_benefit_at, validation.performance.design.thresholds),
        *(SENSITIVITY, SPECIFICITY, PPV, NPV, ACCURACY, MCC),
    ]


def _side_by_side(metrics: list[Metric], columns: dict[str, Performance]) -> pd.DataFrame:
    rows = []
    for metric in metrics:
        row: dict[str, Any] = {"metric": metric.name}
        for name, performance in columns.items():
            row |= with_interval(name, performance[metric])
        rows += [row] * any(metric.key in each.estimates for each in columns.values())
    return pd.DataFrame(rows)


def tables_of(each: list[Validation]) -> Iterator[ReportTable]:
    first, method = each[0], each[0].model.card.method
    agreed = {MethodKey(HONEST, EXTERNAL, method): first.agreement} if first.agreement else {}
    for table in merged({one.patients.answers.question.name: _of_question(one) for one in each}):
        yield with_overall(table, agreed) if table.name == "summary" else table
    yield from _of_patients(first)


def _of_question(validation: Validation) -> Iterator[ReportTable]:
    key = MethodKey(HONEST, EXTERNAL, validation.model.card.method)
    summary = summary_table({key: validation.performance})
    yield ReportTable("summary", None, "Every metric, with a 95% confidence interval.", summary)

    caption = (
        "The model as it is, on these patients, with 95% confidence intervals. Calls are made at a "
        f"{'risk' if validation.gives_risk else 'score'} of {validation.threshold:.3g}."
    )
    frame = _side_by_side(_metrics(validation), {"value": validation.performance})
    yield ReportTable("performance", "verdict", caption, frame)

    if len(validation.subgroups):
        caption = (
            "Within subgroups, with 95% confidence intervals. A subgroup of under "
            f"{SMALLEST_SUBGROUP} patients gets no figures."
        )
        yield ReportTable("subgroups", "evidence", caption, validation.subgroups)

    both = {"as it is": validation.performance, "cross-validated": validation.cross_validated}
    changed = [metric for metric in _metrics(validation) if metric not in (AUC, CONCORDANCE)]
    frame = _side_by_side(changed, both)
    frame["apparent"] = [validation.refitted[metric].mean for metric in changed]
    caption = (
        f"The model as it is, and recalibrated. The recalibration is cross-validated in {FOLDS} "
        f"folds, {REPEATS} times, which is the figure to report. 'apparent' scores it on the "
        "patients that it was fitted on, which flatters it. The AUC is not given, since "
        "recalibration keeps the order of the risks."
    )
    yield ReportTable("recalibration", "recalibration", caption, frame)


def _of_patients(validation: Validation) -> Iterator[ReportTable]:
    if validation.wishes.has_model:
        caption = (
            "How these patients differ from those that the model was developed on, as far as its "
            "file tells. A number has its median, and its 5th to 95th percentiles. The shift is in "
            "SDs of the training values. A category's value has its share of those that "
            "the model does not take as missing."
        )
        frame, levels = shift_frame(validation), validation.model.card.dictionary.levels
        yield ReportTable("shift", "data", caption, frame, 2, predictors=category_names(levels))


def shift_frame(validation: Validation) -> pd.DataFrame:
    card, rows = validation.model.card, []
    for name, values in validation.patients.X.loc[validation.patients.first_rows].items():
        missing = {
            "missing in training": card.missing.get(name, np.nan),
            "missing here": values.isna().mean(),
        }
        if name in card.quantiles:
            rows.append({"feature": name} | _of_a_number(validation, name, values) | missing)
        elif isinstance(values.dtype, pd.CategoricalDtype) and values.count() >= SMALLEST_SUBGROUP:
            for level, share in values.value_counts(normalize=True, sort=False).items():
                training = card.shares.get(name, {}).get(level, np.nan)
                rows.append(
                    {"feature": f"{name}={level}", "training": training, "here": share} | missing
                )
    sides = [f"{side}{part}" for side in ("training", "here") for part in ("", " low", " high")]
    others = ["shift", "outside the training range", "missing in training", "missing here"]
    return pd.DataFrame(rows, columns=["feature", *sides, *others])


def measured_in_training(card: Card, name: str) -> float:
    """About how many patients had a value."""
    return (card.patients or SIZE_IF_UNKNOWN) * (1 - card.missing.get(name, 0))


def _of_a_number(validation: Validation, name: str, values: pd.Series) -> dict[str, float]:
    card, patients = validation.model.card, values.count()
    usual, in_training, line = card.quantiles[name], measured_in_training(card, name), {}
    if in_training >= SMALLEST_SUBGROUP:
        line["training"] = usual.middle
    if in_training >= FEWEST_FOR_PERCENTILES:
        line["training low"], line["training high"] = usual.low, usual.high
    if patients >= SMALLEST_SUBGROUP:
        line["here"] = values.median()
        line["outside the training range"] = usual.outside(values.dropna()).mean()
        if deviation := (usual.high - usual.low) / (2 * 1.645):
            line["shift"] = (values.median() - usual.middle) / deviation
    if patients >= FEWEST_FOR_PERCENTILES:
        here = range_of(values, validation.patients.groups)
        line["here low"], line["here high"] = here.low, here.high
    return line
