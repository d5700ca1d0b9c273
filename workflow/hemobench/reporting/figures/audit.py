"""Figures of what survives an honest split."""

from collections.abc import Iterator

import numpy as np

from hemobench.config.protocol import EXTERNAL, HONEST
from hemobench.evaluation.metrics import (
    ACCURACY,
    AUC,
    AUC_FROM_LABELS,
)
from hemobench.reporting.colours import GREEN, protocol_colour
from hemobench.reporting.labels import (
    in_text,
    protocol_name,
    scheme_name,
    step_name,
)
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.style import PAPER, WHITE_BOX, Picture, mark_chance, panels, rows_of, short
from hemobench.wording import capitalised


def headline(study: FinishedStudy) -> Iterator[Picture]:
    if not study.is_audit:
        return
    protocols = study.protocols()
    labels = ["The paper"] * bool(study.paper) + [protocol_name(study, name) for name in protocols]
    from_labels = study.paper and AUC_FROM_LABELS in study.paper.tabulated
    metrics = list(
        dict.fromkeys([study.main_metric, AUC_FROM_LABELS if from_labels else AUC, ACCURACY])
    )[:2]
    figure, axes = rows_of(labels, 2)
    figure.set_figheight(1.1 + 0.33 * len(labels))
    for panel, metric in zip(axes, metrics, strict=True):
        bars = [(study.printed(metric), PAPER)] if study.paper else []
        for name in protocols:
            score = study.estimate(metric, protocol=name)
            panel.plot([score.ci_low, score.ci_high], [len(bars)] * 2, color="black", zorder=3)
            mark_chance(panel, study.chance(metric, protocol=name), len(bars))
            bars.append((score.mean, protocol_colour(study, name)))
        for place, (value, shade) in enumerate(bars):
            panel.barh(place, np.nan_to_num(value), 0.7, color=shade)
            absent = "not reported" if shade == PAPER else "undefined"
            shown = f"{value:.3f}" if np.isfinite(value) else absent
            panel.text(0.015, place, shown, va="center", bbox=WHITE_BOX)
        lowest, highest = panel.get_xlim()
        panel.set(
            xlim=(min(0, lowest) if metric.low < 0 else 0, 1 if metric.is_bounded else highest),
            xlabel=capitalised(metric.name),
        )
    is_shuffled = any(study.config.protocols[name].shuffle for name in protocols)
    caption = (
        f"{in_text(study)} under each protocol, by {scheme_name(study.scheme)}. Black lines are "
        "95% confidence intervals, and the dotted line is what guessing can score on those test "
        "rows."
    ) + " With shuffled outcomes, a score that stands clear of it shows a leak." * is_shuffled
    yield Picture("headline", "verdict", caption, figure)


def chains(study: FinishedStudy) -> Iterator[Picture]:
    family, protocols = study.config.headline_family, study.protocols()
    if not any(study.config.protocols[name].leaky for name in protocols):
        return
    chain = [short(step_name(name).split()[-1], 12) for name in study.config.steps_of(family)]
    figure, ((axes,),) = panels(0.3 + 0.42 * len(protocols))
    for place, name in enumerate(protocols):
        protocol, shade = study.config.protocols[name], protocol_colour(study, name)
        early = chain[: len(study.families[family].steps_before(protocol.split_after))]
        start = "shuffle" if protocol.shuffle else "draw" if study.config.draw else "patients"
        steps = [start, *early, "SPLIT", *chain[len(early) :], "fit", "score"]
        axes.plot([0, len(steps) - 1], [place, place], color=PAPER, linewidth=0.8)
        for position, step in enumerate(steps):
            fill = shade if step == "SPLIT" else "white"
            box = {"boxstyle": "round,pad=0.4", "facecolor": fill, "edgecolor": shade}
            axes.text(position, place, step, ha="center", va="center", bbox=box)
    axes.set_yticks(range(len(protocols)), [protocol_name(study, name) for name in protocols])
    axes.set(xticks=[], xlim=(-0.5, len(chain) + 3.5), ylim=(len(protocols) - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    caption = (
        f"The steps behind {in_text(study)} under each protocol. A step to the left of the split "
        "sees the test patients. The methods list any other leak."
    )
    yield Picture("chains", "methods", caption, figure)


def truth(study: FinishedStudy) -> Iterator[Picture]:
    if not study.has_truth:
        return
    sources = [
        (protocol_name(study, name), name, study.scheme, protocol_colour(study, name))
        for name in reversed(study.protocols_by_split())
    ]
    sources.append(("The truth: patients left out", HONEST, EXTERNAL, GREEN))
    figure, (axes,) = rows_of([source[0] for source in sources])
    figure.set_figheight(0.9 + 0.55 * len(sources))
    for place, (_, protocol, scheme, shade) in enumerate(sources):
        draws = study.performance(protocol=protocol, scheme=scheme).by_repeat[study.main_metric.key]
        axes.plot(draws, place + np.linspace(-0.2, 0.2, len(draws)), "o", color=shade, alpha=0.6)
        axes.plot([draws.mean()] * 2, [place - 0.35, place + 0.35], color="black")
    axes.axvline(draws.mean(), color=GREEN, linestyle=":")
    axes.set_xlabel(capitalised(f"{study.main_metric.name} of {in_text(study)}"))
    caption = (
        "Which protocol tells the truth. Each dot is one draw of patients, and each bar a mean. An "
        "honest estimate centres on the dotted line, and its spread shows how little one small "
        "study can say."
    )
    yield Picture("truth", "verdict", caption, figure)
