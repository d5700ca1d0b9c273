"""One method's performance within subgroups of its patients."""

import pandas as pd

from hemobench.data.counting import MISSING, with_rare_joined
from hemobench.evaluation import metrics
from hemobench.evaluation.performance import Design, measure

SUBGROUP_METRICS = [
    *(metrics.SENSITIVITY, metrics.SPECIFICITY, metrics.PPV, metrics.NPV),
    *(metrics.AUC, metrics.CALIBRATION_INTERCEPT),
]
SMALLEST_SUBGROUP = 10
"""Fewer patients get no metrics, which would mean little and could expose them."""


def subgroup_table(
    predictions: pd.DataFrame, labels: dict[str, pd.Series], design: Design
) -> pd.DataFrame:
    """``labels`` has each row's subgroup, by row, for each column that gives subgroups."""
    lines = [
        {"subgroup": name, "level": MISSING if pd.isna(level) else level} | _line(members, design)
        for name, by_row in labels.items()
        for level, members in predictions.groupby(
            _levels_of(predictions, by_row, design).array, dropna=False
        )
    ]
    frame = pd.DataFrame(lines)
    return frame.astype({"events": "Int64"}) if "events" in frame else frame


def _levels_of(predictions: pd.DataFrame, by_row: pd.Series, design: Design) -> pd.Series:
    """A few patients join another subgroup. Left apart, even with no figures, their outcomes would
    be the whole less the other subgroups.
    """
    once_each = predictions.drop_duplicates("row")
    patients = _patients_of(once_each, design).set_axis(once_each["row"])
    return with_rare_joined(by_row[patients.index], patients)[predictions["row"]]


def _patients_of(predictions: pd.DataFrame, design: Design) -> pd.Series:
    return predictions["row"] if design.patients is None else design.patients[predictions["row"]]


def _line(members: pd.DataFrame, design: Design) -> dict[str, float]:
    once_each = members.drop_duplicates("row")
    line: dict[str, float] = {"rows": len(once_each)}
    if _patients_of(once_each, design).nunique() < SMALLEST_SUBGROUP:
        return line
    line["events"] = once_each["outcome"].sum()
    estimates = measure(members, design).estimates
    for key in (metric.key for metric in SUBGROUP_METRICS if metric.key in estimates):
        mean, _, low, high = estimates[key]
        line |= {key: mean, f"{key} low": low, f"{key} high": high}
    return line
