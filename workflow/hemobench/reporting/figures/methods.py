"""Figures that compare methods or features."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from hemobench.evaluation.metrics import (
    AUC,
    Metric,
)
from hemobench.reporting.colours import BLUE, method_colour, protocol_colour
from hemobench.reporting.labels import (
    in_text,
    method_name,
    names_for_readers,
    protocol_label,
    tested_on,
)
from hemobench.reporting.study import FinishedStudy, where
from hemobench.reporting.style import (
    MOST_FEATURES,
    PAPER,
    Picture,
    legend_above,
    offsets,
    panels,
    rows_of,
)
from hemobench.reporting.subject import MOST_METHODS
from hemobench.reporting.tables.performance import importance_frame
from hemobench.reporting.tables.with_paper import scores_with_paper
from hemobench.wording import capitalised


def intervals(study: FinishedStudy) -> Iterator[Picture]:
    methods = study.methods(study.scheme)
    if len(methods) <= MOST_METHODS:  # The main table has them all.
        return
    figure, (panel,) = rows_of([method_name(study, method) for method in methods])
    for place, method in enumerate(methods):
        score, shade = study.estimate(AUC, method), method_colour(study, method)
        panel.plot([score.ci_low, score.ci_high], [place, place], color=shade)
        panel.plot(score.mean, place, "o", color=shade, markersize=4)
    panel.set_xlabel(AUC.name)
    caption = (
        f"Every method's AUC with its 95% confidence interval, {tested_on(study, study.scheme)}"
    )
    yield Picture("intervals", "evidence", caption, figure)


def importance(study: FinishedStudy) -> Iterator[Picture]:
    if len(frame := importance_frame(study).head(MOST_FEATURES)):
        figure, (axes,) = rows_of(list(frame["feature"]))
        spread = {"xerr": frame["AUC lost sd"].fillna(0), "error_kw": {"linewidth": 0.8}}
        axes.barh(frame.index, frame["AUC lost"], color=BLUE, **spread)
        axes.set_xlabel("AUC lost when the predictor is permuted, mean ± SD over splits")
        caption = (
            f"What {in_text(study)} relies on, in held-out rows. Correlated predictors stand "
            "in for each other, so each may look less important than they are together."
        )
        yield Picture("importance", "clinical", caption, figure)


def bars_with_paper(
    study: FinishedStudy, scheme: str, methods: list[str], metrics: list[Metric]
) -> Figure:
    """A panel for each metric, with a group of bars for each method: the paper's, then ours."""
    frame = scores_with_paper(study, scheme, methods, metrics)
    sources = {"paper": PAPER} if "paper" in frame else {}
    sources |= {
        protocol_label(study, name): protocol_colour(study, name)
        for name in study.protocols(scheme, methods[0])
    }
    names = names_for_readers(study)
    figure, axes = panels(1.9 + 1.25 * len(metrics), len(metrics), sharex=True)
    for (panel,), metric in zip(axes, metrics, strict=True):
        rows = where(frame, metric=metric.name)
        for (source, shade), offset in zip(
            sources.items(), offsets(len(sources), 0.8), strict=True
        ):
            places, style = (
                np.arange(len(rows)) + offset,
                {"color": shade, "label": names.get(source, "The paper")},
            )
            panel.bar(places, rows[source], 0.8 / len(sources), **style)
            spread = rows[f"{source} sd"]
            panel.vlines(
                places, rows[source] - spread, rows[source] + spread, "black", linewidth=0.6
            )
        panel.set(ylabel=capitalised(metric.name), ylim=(min(0, panel.get_ylim()[0]), 1.03))
    panel.set_xticks(
        range(len(methods)), [names[each] for each in methods], rotation=35, ha="right"
    )
    legend_above(figure, panel)
    return figure
