"""Curves of the primary method beside each formula that the main figures can't show fairly."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from hemobench.evaluation.comparisons import have_same_test_rows, select_common_rows
from hemobench.evaluation.curves import net_benefit, weights_of
from hemobench.evaluation.performance import Performance
from hemobench.reporting.colours import method_colour
from hemobench.reporting.core.figures import draw_roc, roc_axes
from hemobench.reporting.labels import how_tested, in_text, method_name, name_on
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.style import PAPER, Picture, panels, short
from hemobench.wording import counted

THRESHOLD_COUNT = 60


def plot_paired_curves(study: FinishedStudy) -> Iterator[Picture]:
    for scheme in study.schemes_in_full:
        if not (pairs := dict(_find_pairs(study, scheme))):
            continue
        figure, axes = panels(0.3 + 2.5 * len(pairs), len(pairs), 2)
        for (roc, decision), (comparator, pair) in zip(axes, pairs.items(), strict=True):
            for method, performance in zip((study.headline, comparator), pair, strict=True):
                color, label = method_colour(study, method), short(method_name(study, method))
                draw_roc(roc, performance.rows, color=color, label=label)
                _draw_net_benefit(decision, performance, color)
            roc_axes(roc)
            roc.set(ylabel="Sensitivity", title=counted(pair[0].patient_count, "patient"))
            _draw_default_strategies(decision, pair[0])
            roc.legend(loc="lower right")
            decision.legend(loc="upper right")
        caption = (
            f"ROC and decision curves of {in_text(study)} and of each comparator, in the patients "
            f"that both scored, {how_tested(study, scheme)}. A rule, or a score with a cut-off, "
            "treats the same patients at every threshold."
        )
        yield Picture(name_on(scheme, "paired_curves"), "evidence", caption, figure)


def _find_pairs(
    study: FinishedStudy, scheme: str
) -> Iterator[tuple[str, tuple[Performance, Performance]]]:
    """Yield each method that scored other rows than the primary one, and each fixed rule."""
    if study.headline not in (methods := study.methods(scheme)):
        return
    primary = study.performance(scheme=scheme)
    for method in (name for name in methods if name != study.headline):
        other = study.performance(method, scheme=scheme)
        is_rule = other.design.is_formula and not other.gives_risk
        needs_figure = is_rule or not have_same_test_rows(primary, other)
        if needs_figure and (pair := select_common_rows(primary, other)):
            yield method, pair


def _get_thresholds(performance: Performance) -> np.ndarray:
    highest = min(0.99, 1.5 * max(performance.design.thresholds))
    return np.linspace(0, highest, THRESHOLD_COUNT + 1)[1:]


def _draw_net_benefit(axes: Axes, performance: Performance, color: str) -> None:
    if performance.has_net_benefit:
        rows = performance.rows
        risks = rows["score" if performance.gives_risk else "predicted"].to_numpy()
        thresholds, weights = _get_thresholds(performance), weights_of(rows) * rows["weight"]
        benefit = net_benefit(rows["outcome"].to_numpy(), risks, thresholds, weights.to_numpy())
        axes.plot(thresholds, benefit, color=color)


def _draw_default_strategies(axes: Axes, performance: Performance) -> None:
    thresholds, prevalence = _get_thresholds(performance), performance.mix.prevalence
    treat_all = (prevalence - thresholds) / (1 - thresholds)
    axes.plot(thresholds, treat_all, "--", color=PAPER, label="Treat all")
    axes.axhline(0, color=PAPER, linewidth=0.8, label="Treat none")
    top = max(prevalence, 0.01)
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", ylim=(-0.15 * top, 1.05 * top))
    axes.xaxis.set_major_formatter(lambda threshold, _: f"{100 * threshold:.3g}%")
