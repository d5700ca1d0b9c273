"""Curves for every method and protocol."""

from collections.abc import Iterator
from textwrap import fill

from hemobench.evaluation.curves import mean_curves, share_positive
from hemobench.reporting.colours import method_colour
from hemobench.reporting.core.figures import draw_calibration, draw_roc, grid, roc_axes
from hemobench.reporting.labels import method_name, name_on, protocol_name, tested_on
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.style import GUIDE, Picture, legend_above, panels, short
from hemobench.reporting.subject import tested

LINES_IN_A_PANEL = 8


def _line_of(study: FinishedStudy, method: str) -> dict[str, str]:
    return {"color": method_colour(study, method), "label": short(method_name(study, method))}


def roc_by_protocol(study: FinishedStudy) -> Iterator[Picture]:
    if not study.is_audit or len(protocols := study.protocols()) < 2:
        return
    methods = list(dict.fromkeys([study.headline, *study.featured]))[:LINES_IN_A_PANEL]
    figure, (axes,) = panels(1.4 + 6.0 / len(protocols), 1, len(protocols), sharey=True)
    for panel, protocol in zip(axes, protocols, strict=True):
        for method in (each for each in methods if study.ran(protocol, study.scheme, each)):
            draw_roc(panel, study.predictions(method, protocol), **_line_of(study, method))
        roc_axes(panel)
        panel.set_title(fill(protocol_name(study, protocol), 22), fontsize=8)
    axes[0].set_ylabel("Sensitivity")
    legend_above(figure, max(axes, key=lambda panel: len(panel.lines)))
    caption = "ROC curves under each protocol, averaged over splits. The diagonal is chance."
    yield Picture("roc", "evidence", caption, figure)


def _groups(study: FinishedStudy, scheme: str) -> list[list[str]]:
    """The methods in panels, as their families would have them if they are many."""
    groups: dict[str, list[str]] = {}
    methods = study.list_methods_on_same_rows(scheme)
    for method in methods:
        family = study.families[study.config.methods[method]]
        key = family.panel_of(method) if len(methods) > LINES_IN_A_PANEL + 2 else ""
        groups.setdefault(key, []).append(method)
    return list(groups.values())


def all_methods(study: FinishedStudy) -> Iterator[Picture]:
    for scheme in study.schemes_in_full:
        groups = _groups(study, scheme)
        figure, axes = panels(0.4 + 2.3 * len(groups), len(groups), 2)
        for (roc, precision), methods in zip(axes, groups, strict=True):
            for method in methods:
                rows = study.predictions(method, scheme=scheme)
                draw_roc(roc, rows, **_line_of(study, method))
                precision.plot(mean_curves(rows)["precision"], **_line_of(study, method))
            roc_axes(roc)
            roc.set_ylabel("Sensitivity")
            precision.axhline(share_positive(rows), **GUIDE)
            precision.set(xlabel="Sensitivity", ylabel="Positive predictive value", ylim=(0, 1.02))
            precision.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        caption = f"ROC and precision-recall curves, {tested_on(study, scheme)} Dots mark chance."
        yield Picture(name_on(scheme, "curves"), "evidence", caption, figure)


def other_calibrations(study: FinishedStudy) -> Iterator[Picture]:
    for scheme in study.schemes_in_full:
        shown = (study.headline, *study.config.compare)
        if not (methods := [name for name in study.risk_methods(scheme) if name not in shown]):
            continue
        figure, axes = grid(max(len(methods), 3), 2.9)
        for panel, method in zip(axes, methods, strict=False):
            draw_calibration(panel, tested(study, method, scheme))
            panel.set(title=short(method_name(study, method)), xlabel="Predicted risk")
        for unused in axes[len(methods) :]:
            unused.set_visible(False)
        axes[0].set_ylabel("Observed risk")
        caption = (
            "Calibration of some other models, with 95% confidence bands, "
            f"{tested_on(study, scheme)}"
        )
        yield Picture(name_on(scheme, "other_calibrations"), "evidence", caption, figure)
