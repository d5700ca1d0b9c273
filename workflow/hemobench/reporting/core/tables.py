"""The main tables of results."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hemobench.evaluation.comparisons import gain_of, have_same_test_rows
from hemobench.evaluation.curves import risk_groups
from hemobench.evaluation.metrics import (
    AUC,
    BRIER,
    CALIBRATION_SLOPE,
    CONCORDANCE,
    OBSERVED_OVER_EXPECTED,
)
from hemobench.evaluation.performance import Estimate
from hemobench.evaluation.thresholds import SHARES, at_threshold
from hemobench.reporting.core.characteristics import table_1
from hemobench.reporting.core.flow import flow_caption
from hemobench.reporting.core.sentences import count_rate_digits
from hemobench.reporting.core.subject import Setting, Subject, Tested
from hemobench.reporting.core.time_to_event import get_estimator_name
from hemobench.reporting.display import ReportTable, digits_for, with_interval
from hemobench.reporting.labels import describe_extreme_risks
from hemobench.wording import capitalised

GAIN = "the model's gain in AUC"
PATIENTS = "patients"
COUNT_COLUMNS = ["true positives", "false positives", "false negatives", "true negatives"]


def tables_of(subject: Subject) -> Iterator[ReportTable]:
    flow = pd.DataFrame(subject.flow, columns=["step", "rows"])
    yield ReportTable("flow", None, flow_caption(subject.flow) + subject.rows_note, flow)
    yield table_1(subject)
    yield _results(subject)
    yield _thresholds(subject)
    if subject.agreements:
        yield _confusion(subject)
    if subject.answers.follow_up:
        yield _risk_groups(subject)


def _stacked(by_label: dict[str, list[dict[str, Any]]]) -> pd.DataFrame:
    rows = [
        ({"result for": capitalised(label)} if label else {}) | row
        for label, its in by_label.items()
        for row in its
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def _result_line(method: Tested, model: Tested, *, shows_patients: bool) -> dict[str, Any]:
    row: dict[str, Any] = {"model": method.name}
    if shows_patients:
        row[PATIENTS] = method.performance.patient_count
    row |= with_interval(AUC.name, method.performance[AUC])
    gain = Estimate()
    if method is not model:
        gain = gain_of(model.performance, method.performance, AUC).estimate
    row |= with_interval(GAIN, gain)
    for metric in (CONCORDANCE, CALIBRATION_SLOPE, OBSERVED_OVER_EXPECTED, BRIER):
        row |= with_interval(metric.name, method.performance[metric])
    return row


def _results(subject: Subject) -> ReportTable:
    shows_patients = not all(
        have_same_test_rows(method.performance, each.model.performance)
        for each in subject.settings
        for method in each.methods
    )
    frame = _stacked(
        {
            each.label: [
                _result_line(method, each.model, shows_patients=shows_patients)
                for method in each.methods
            ]
            for each in subject.settings
        }
    )
    notes = {
        AUC.name: "An AUC of 0.5 is chance, and 1 is perfect.",
        GAIN: f"The gain is that of {subject.model.in_text} over each other model.",
        PATIENTS: "A formula is evaluated in the patients with all its inputs, and so is the gain.",
        CALIBRATION_SLOPE.name: "The slope and observed over expected events should be near 1.",
        BRIER.name: "A lower Brier score is better.",
    }
    what = "Discrimination and calibration" if BRIER.name in frame else "Discrimination"
    caption = [f"{what}, with 95% confidence intervals, {subject.tested_by}."]
    caption += [note for column, note in notes.items() if column in frame]
    if BRIER.name in frame and frame[BRIER.name].isna().any():
        caption.append("A model that gives no risk has no calibration.")
    caption += [
        f"{capitalised(setting.label)}:{note}" if setting.label else note.strip()
        for setting in subject.settings
        for method in setting.methods
        if (note := describe_extreme_risks(method.in_text, method.performance))
    ]
    digits = digits_for(frame[AUC.name].max())
    return ReportTable("results", "evidence", " ".join(caption), frame, digits)


def whole_counts(counts: np.ndarray) -> list[list[int]]:
    """Rounded so that each row, and the whole, keeps its total.

    >>> whole_counts(np.array([[148.5, 1.5, 0], [0.4, 34.2, 0.4]]))
    [[149, 1, 0], [1, 34, 0]]
    """
    totals = _shared_out(counts.sum(axis=1), round(counts.sum()))
    return [_shared_out(row, total) for row, total in zip(counts, totals, strict=True)]


def _shared_out(parts: np.ndarray, total: int) -> list[int]:
    """What rounding down leaves over goes to the largest remainders."""
    whole = parts.astype(int)
    whole[np.argsort(whole - parts, kind="stable")[: total - whole.sum()]] += 1
    return whole.tolist()


def _threshold_lines(setting: Setting) -> Iterator[dict[str, Any]]:
    model = setting.model
    risks = sorted(model.performance.design.thresholds) if model.gives_risk else []
    labels: dict[str, float | None] = {f"{100 * risk:.3g}% or more": risk for risk in risks}
    for label, risk in (labels | ({setting.threshold: None} if setting.threshold else {})).items():
        counts, estimates = at_threshold(model.rows, model.performance, risk)
        row: dict[str, Any] = {"called positive at": label}
        row |= dict(zip(COUNT_COLUMNS, counts.T.ravel()[::-1].round(6), strict=True))
        for name, estimate in estimates.items():
            row |= with_interval(name, estimate)
        yield row


def _thresholds(subject: Subject) -> ReportTable:
    frame = _stacked({each.label: list(_threshold_lines(each)) for each in subject.settings})
    caption = (
        f"Whom {subject.model.in_text} calls positive at each threshold, with 95% confidence "
        f"intervals, {subject.tested_by}. PPV and NPV are the positive and negative predictive "
        f"values.{subject.rows_note}"
    )
    if subject.is_repeated:
        caption += " Counts are means over the repeats."
    if subject.answers.follow_up:
        caption += " They are estimates for all the patients, censored ones included."
    if frame.isna().any(axis=None):
        caption += " A blank is undefined, since one of its counts is zero."
    rates = frame.filter([metric.name for metric in SHARES]).to_numpy()
    # Rounding a mean count to a whole number would contradict the rates beside it.
    counts = frame[COUNT_COLUMNS]
    if (counts % 1 == 0).all(axis=None):
        shown = frame = frame.astype(dict.fromkeys(COUNT_COLUMNS, int))
    else:
        shown = frame.assign(**counts.map("{:,.1f}".format))
    return ReportTable("thresholds", "clinical", caption, shown, count_rate_digits(rates), frame)


def _of_counts(subject: Subject) -> str:
    if subject.is_repeated:
        return f"{subject.rows_note} Counts are means over the repeats, rounded."
    return subject.rows_note + " Counts are rounded." * bool(subject.answers.follow_up)


def _confusion(subject: Subject) -> ReportTable:
    outcome = subject.answers.outcome
    frame = _stacked(
        {
            label: [
                {"true": true}
                | {f"called {a}": b for a, b in zip(outcome.levels, row, strict=True)}
                for true, row in zip(outcome.levels, whole_counts(found.confusion), strict=True)
            ]
            for label, found in subject.agreements.items()
        }
    )
    caption = (
        f"The true {outcome.kind} against those that {subject.model.in_text} found most likely, "
        f"{subject.tested_by}.{_of_counts(subject)}"
    )
    return ReportTable("confusion", "evidence", caption, frame)


def _risk_group_lines(model: Tested, counted: str) -> Iterator[dict[str, Any]]:
    for name, risk, follow_up in risk_groups(model.rows, model.performance.design.patients):
        yield {
            "group": capitalised(name),
            counted: len(follow_up.time),
            "events": int(follow_up.y.sum()),
            "mean predicted risk": risk if model.gives_risk else None,
            "observed risk": follow_up.risk_by(np.array([follow_up.horizon]))[0],
        }


def _risk_groups(subject: Subject) -> ReportTable:
    counted = "rows" if subject.has_repeated_patients else "patients"
    frame = _stacked(
        {each.label: list(_risk_group_lines(each.model, counted)) for each in subject.settings}
    )
    caption = (
        f"Risk by the horizon in each third of the {counted}, by what {subject.model.in_text} "
        f"predicted, {subject.tested_by}. The observed risk is the "
        f"{get_estimator_name(subject.answers)} estimate."
    )
    return ReportTable("risk_groups", "clinical", caption, frame)
