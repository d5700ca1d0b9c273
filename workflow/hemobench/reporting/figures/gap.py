"""Figures of what each leak is worth, and what each unstated choice is."""

from collections.abc import Iterator
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hemobench.evaluation.metrics import ACCURACY
from hemobench.reporting.colours import BLUE, RED, protocol_colour
from hemobench.reporting.gap import Audited, protocols_run, readings, short_name, subjects
from hemobench.reporting.labels import (
    in_text,
    protocol_name,
)
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.style import PAPER, WHITE_BOX, Picture, mark_chance, panels, short
from hemobench.reporting.tables.gap import ladders
from hemobench.wording import capitalised

LABEL_WIDTH = 52


def _stacked(
    study: FinishedStudy, labels: dict[Audited, list[str]]
) -> tuple[Figure, dict[Audited, Axes]]:
    """A panel for each method, with its labels from the top down and the paper's figure."""
    wrapped = [[fill(short(text, 160), LABEL_WIDTH) for text in each] for each in labels.values()]
    heights = [
        0.7 + len(each) * (0.14 + 0.13 * max(t.count("\n") + 1 for t in each)) for each in wrapped
    ]
    figure, axes = panels(0.3 + sum(heights), len(labels), height_ratios=heights)
    for (panel,), subject, texts in zip(axes, labels, wrapped, strict=True):
        panel.set_yticks(range(len(texts)), texts)
        panel.set_ylim(len(texts) - 0.4, -0.6)
        panel.set_xlabel(capitalised(f"{subject.metric.name} of {in_text(study, subject.method)}"))
        if np.isfinite(subject.printed):
            panel.axvline(subject.printed, color=PAPER, linestyle="--", label="the paper")
    return figure, dict(zip(labels, axes[:, 0], strict=True))


def _legend(figure: Figure) -> None:
    named = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(named.values(), named, loc="outside upper right", ncols=len(named))


def leak_by_leak(study: FinishedStudy) -> Iterator[Picture]:
    if not (every := ladders(study)):
        return
    controls = {subject: protocols_run(study, subject, shuffled=True) for subject in every}
    figure, axes = _stacked(
        study,
        {
            subject: [protocol_name(study), *(f"+ {rung.leak}" for rung in rungs[1:])]
            + [protocol_name(study, name) for name in controls[subject]]
            for subject, rungs in every.items()
        },
    )
    for subject, panel in axes.items():
        marks = [(rung.protocol, rung.added) for rung in every[subject]]
        marks += [(name, np.nan) for name in controls[subject]]
        for place, (protocol, added) in enumerate(marks):
            value, step = subject.score(study, protocol).mean, np.nan_to_num(added)
            shade = protocol_colour(study, protocol)
            mark_chance(panel, subject.chance(study, protocol), place)
            panel.barh(place, step, 0.6, value - step, color=shade, alpha=0.5)
            panel.plot(value, place, "o", color=shade)
            shown = f"{value:z.3f}" + (f" ({added:+z.3f})" if np.isfinite(added) else "")
            beside = (max(value, value - step), place)
            panel.annotate(shown, beside, (6, -3), textcoords="offset points", bbox=WHITE_BOX)
        panel.use_sticky_edges = False
        panel.margins(x=0.3)
    _legend(figure)
    caption = "The leaks are let in one at a time, and each bar is what one adds."
    if any(subject.metric == ACCURACY for subject in every):
        caption += " For accuracy, guessing is calling all those test rows the commoner outcome."
    yield Picture("ladder", "verdict", caption, figure)


def other_readings(study: FinishedStudy) -> Iterator[Picture]:
    every = {subject: found for subject in subjects(study) if (found := readings(study, subject))}
    if not every:
        return
    labels = {
        subject: {each.in_words: short_name(each, found) for each in found}
        for subject, found in every.items()
    }
    figure, axes = _stacked(
        study, {subject: list(each.values()) for subject, each in labels.items()}
    )
    for subject, panel in axes.items():
        for reading in every[subject]:
            place, (mean, _, low, high) = (
                list(labels[subject]).index(reading.in_words),
                reading.score,
            )
            shade, marker, kind = (
                (RED, "D", "leaky") if reading.is_leaky else (BLUE, "o", "leak-free")
            )
            panel.plot([low, high], [place, place], color=shade, linewidth=0.8)
            panel.plot(mean, place, marker, color=shade, markersize=4.5, label=kind)
    _legend(figure)
    caption = (
        "Every reading of what the paper leaves unstated, against its figure. Leak-free scores "
        "have 95% confidence intervals."
    )
    yield Picture("readings", "verdict", caption, figure)
