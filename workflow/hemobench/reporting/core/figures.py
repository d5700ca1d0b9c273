"""The main figures, with a panel for each question and each set of patients."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d

from hemobench.evaluation.curves import (
    GRID,
    calibration_curve,
    mean_curves,
    net_benefit,
    risk_groups,
    share_positive,
    weights_of,
)
from hemobench.evaluation.metrics import CALIBRATION_SLOPE, OBSERVED_OVER_EXPECTED
from hemobench.reporting.core.flow import flow_caption, flow_figure
from hemobench.reporting.core.subject import Setting, Subject, Tested
from hemobench.reporting.core.time_to_event import get_estimator_name
from hemobench.reporting.display import in_words
from hemobench.reporting.style import (
    GUIDE,
    OUTCOME_COLOURS,
    PAPER,
    WIDTH,
    Picture,
    legend_above,
    panels,
    short,
)
from hemobench.wording import capitalised

SURVIVAL_STEPS = 20
THIRDS = ("#9ecae1", "#4292c6", "#08306b")


def pictures_of(subject: Subject) -> Iterator[Picture]:
    model, how = subject.model, subject.tested_by
    caption = flow_caption(subject.flow) + subject.rows_note
    yield Picture("flow", "data", caption, flow_figure(subject.flow, subject.external))
    if model.gives_risk:
        caption = (
            f"Calibration of {model.in_text}, {how}. Risks that can be believed follow the "
            "diagonal. The curve is a local regression, with its 95% confidence band. Below it is "
            "the spread of the risks in patients with and without the outcome."
        )
        yield Picture("calibration", "clinical", caption, _calibration(subject.settings))
        caption = (
            f"Decision curves, {how}. Net benefit is true positives per patient, less false "
            "positives at the threshold's odds. A model is of use where it lies above both acting "
            "on everyone and acting on no one. Vertical lines mark the tabulated thresholds."
        )
        yield Picture("decision", "clinical", caption, _decision(subject.settings))
    if not model.gives_risk or len(subject.settings[0].methods) == 1:
        caption = f"ROC curves, {how}. The diagonal is chance."
        yield Picture("discrimination", "evidence", caption, _roc(subject.settings))
    if subject.answers.follow_up:
        caption = (
            f"Cumulative incidence ({get_estimator_name(subject.answers)}) in each third of the "
            f"patients, by what {model.in_text} predicted, {how}. The curves are read at "
            f"{SURVIVAL_STEPS} even times, so that none shows one patient's date. Below them are "
            f"the numbers at risk.{subject.rows_note}"
        )
        yield Picture("kaplan_meier", "clinical", caption, _draw_cumulative_incidence(subject))


def grid(count: int, height: float, below: float = 0) -> tuple[Figure, list[Any]]:
    """Up to three panels a row. With ``below``, each is a pair, the second that much as tall."""
    columns = 2 if count == 4 else min(count, 3)
    rows, ratios = -(-count // columns), [1, below] if below else [1]
    scale = (1, 0.95, 0.8)[columns - 1]
    figure, axes = panels(
        height * scale * rows, rows * len(ratios), columns, height_ratios=ratios * rows
    )
    pairs = list(axes.reshape(rows, len(ratios), columns).swapaxes(1, 2).reshape(-1, len(ratios)))
    for unused in (each for pair in pairs[count:] for each in pair):
        unused.set_visible(False)
    return figure, [pair if below else pair[0] for pair in pairs[:count]]


def _titled(axes: Axes, setting: Setting) -> None:
    axes.set_title(short(capitalised(setting.label), 44))


def _in_percent(*axes: Any) -> None:
    for each in axes:
        each.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


def draw_calibration(axes: Axes, method: Tested) -> float:
    """Return the highest risk that the axes show."""
    curve = calibration_curve(method.rows, method.performance.design.patients)
    top = min(1, np.ceil(10 * max(curve.index.max(), curve["observed"].max()) + 0.5) / 10)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.fill_between(
        curve.index, curve["low"], curve["high"], color=method.colour, alpha=0.18, lw=0
    )
    axes.plot(curve["observed"], color=method.colour)
    axes.set(xlim=(0, top), ylim=(0, top))
    _in_percent(axes.xaxis, axes.yaxis)
    return top


def _calibration(settings: list[Setting]) -> Figure:
    figure, pairs = grid(len(settings), 4.4, below=0.24)
    for (curve, spread), setting in zip(pairs, settings, strict=True):
        top, performance = draw_calibration(curve, setting.model), setting.model.performance
        _titled(curve, setting)
        curve.set_ylabel("Observed risk")
        curve.tick_params(labelbottom=False)
        figures = (
            f"{name} {in_words(performance[metric])}".replace("95% CI ", "")
            for name, metric in (("Slope", CALIBRATION_SLOPE), ("O/E", OBSERVED_OVER_EXPECTED))
        )
        curve.text(0.99, 0.02, "\n".join(figures), transform=curve.transAxes, ha="right", size=7.5)
        _draw_spread(spread, setting.model.rows, top)
    if len(settings) == 1:
        figure.set_layout_engine("constrained", rect=(1.3 / WIDTH, 0, 4.7 / WIDTH, 1))
    return figure


def _draw_spread(axes: Axes, rows: pd.DataFrame, top: float) -> None:
    """Smoothed, so that no single patient shows."""
    edges, weights = np.linspace(0, top, 81), weights_of(rows)
    for label, shade in enumerate(OUTCOME_COLOURS):
        counts, _ = np.histogram(rows["score"], edges, weights=weights * (rows["outcome"] == label))
        density = gaussian_filter1d(counts, 2.5)
        height = (2 * label - 1) * density / max(density.max(), 1e-9)
        axes.fill_between((edges[1:] + edges[:-1]) / 2, height, color=shade, linewidth=0)
    axes.set_yticks([-0.5, 0.5], ["Without", "With"])
    axes.set(xlim=(0, top), ylim=(-1.1, 1.1), xlabel="Predicted risk")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    _in_percent(axes.xaxis)


def _decision(settings: list[Setting]) -> Figure:
    figure, axes = grid(len(settings), 3.3)
    for panel, setting in zip(axes, settings, strict=True):
        marked, share = (
            setting.model.performance.design.thresholds,
            share_positive(setting.model.rows),
        )
        highest = min(0.99, max(min(0.9, max(0.3, 2 * share)), 1.1 * max(marked)))
        thresholds = np.linspace(min(0.01, min(marked) / 2), highest, 60)
        for method in (each for each in setting.methods if each.is_drawn and each.gives_risk):
            y, risk = method.rows["outcome"].to_numpy(), method.rows["score"].to_numpy()
            benefit = net_benefit(y, risk, thresholds, weights_of(method.rows))
            panel.plot(thresholds, benefit, **_line_of(method, setting))
        everyone = (share - thresholds) / (1 - thresholds)
        panel.plot(thresholds, everyone, "--", color=PAPER, label="Act on everyone")
        panel.axhline(0, color=PAPER, linewidth=0.8, label="Act on no one")
        for threshold in marked:
            panel.axvline(threshold, **GUIDE)
        panel.set(xlabel="Risk at which one would act", ylabel="Net benefit")
        panel.set(xlim=(0, highest), ylim=(-0.15 * share, 1.05 * share))
        _titled(panel, setting)
        _in_percent(panel.xaxis)
    legend_above(figure, axes[0])
    return figure


def _line_of(method: Tested, setting: Setting) -> dict[str, Any]:
    is_model = method is setting.model
    style = {"linewidth": 2 if is_model else 1.1, "zorder": 3 if is_model else 2}
    return {"color": method.colour, "label": short(method.name), **style}


def draw_roc(axes: Axes, rows: pd.DataFrame, **style: Any) -> None:
    axes.plot(np.append(0, GRID), np.append(0, mean_curves(rows)["sensitivity"]), **style)


def roc_axes(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="1 − specificity", xlim=(-0.02, 1), ylim=(0, 1.02))


def _roc(settings: list[Setting]) -> Figure:
    figure, axes = grid(len(settings), 3.8)
    for panel, setting in zip(axes, settings, strict=True):
        for method in (each for each in setting.methods if each.is_drawn):
            draw_roc(panel, method.rows, **_line_of(method, setting))
        roc_axes(panel)
        panel.set(ylabel="Sensitivity", aspect="equal")
        _titled(panel, setting)
    legend_above(figure, axes[0])
    return figure


def _draw_cumulative_incidence(subject: Subject) -> Figure:
    """For the last horizon, whose curves cover the earlier ones."""
    last, unit = subject.answers.outcome.horizon[-1], subject.answers.outcome.time_unit
    settings = [each for each in subject.settings if each.model.rows["horizon"].iloc[0] == last]
    times, ticks = np.linspace(0, last, SURVIVAL_STEPS + 1), np.linspace(0, last, 6)
    figure, pairs = grid(len(settings), 4.0, below=0.2)
    for (curves, counts), setting in zip(pairs, settings, strict=True):
        groups = list(risk_groups(setting.model.rows, setting.model.performance.design.patients))
        for place, ((name, _, follow_up), shade) in enumerate(zip(groups, THIRDS, strict=False)):
            incidence = follow_up.risk_by(times)
            curves.step(times, incidence, where="post", color=shade, label=capitalised(name))
            for tick in ticks:
                counts.text(
                    tick, place, f"{(follow_up.time >= tick).sum():,}", ha="center", va="center"
                )
        curves.set(ylim=(0, None), ylabel="Cumulative incidence", xticks=ticks)
        curves.set_xlabel(f"Follow-up, in {unit}" if unit else "Follow-up")
        _titled(curves, setting)
        _in_percent(curves.yaxis)
        counts.set_yticks(range(len(groups)), [capitalised(name) for name, _, _ in groups])
        counts.set(xlim=curves.get_xlim(), ylim=(max(len(groups), 1) - 0.5, -0.5), xticks=[])
        counts.spines[:].set_visible(False)
        counts.tick_params(length=0)
    legend_above(figure, pairs[0][0])
    return figure
