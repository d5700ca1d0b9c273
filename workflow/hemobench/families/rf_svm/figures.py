from collections.abc import Iterator

import numpy as np

from hemobench.families.rf_svm.tables import METRICS, rivals, searches
from hemobench.reporting.colours import method_colour
from hemobench.reporting.figures.methods import bars_with_paper
from hemobench.reporting.labels import (
    method_name,
    protocol_name,
)
from hemobench.reporting.study import FinishedStudy, where
from hemobench.reporting.style import Picture, legend_above, panels


def optimizer_bars(study: FinishedStudy) -> Iterator[Picture]:
    if methods := rivals(study):
        caption = "The optimisers and feature sets on held-out patients, as mean ± SD over repeats."
        figure = bars_with_paper(study, study.scheme, methods, METRICS)
        yield Picture("optimizer_bars", "detail", caption, figure)


def convergence(study: FinishedStudy) -> Iterator[Picture]:
    done = searches(study)
    protocols = [name for name in study.protocols_by_split() if len(where(done, protocol=name))]
    if not protocols:
        return
    figure, (axes,) = panels(3.2, 1, len(protocols), sharey=True)
    for panel, protocol in zip(axes, reversed(protocols), strict=True):
        histories = where(done, protocol=protocol).groupby("method", sort=False)["history"]
        curves = {method: np.mean(list(history), axis=0) for method, history in histories}
        length = max(2, *map(len, curves.values()))
        for method, curve in curves.items():
            padded = np.pad(curve, (0, length - len(curve)), "edge")
            style = {"color": method_colour(study, method), "label": method_name(study, method)}
            panel.plot(range(1, length + 1), padded, "-" if len(curve) > 1 else "--", **style)
        panel.set(title=protocol_name(study, protocol), xlabel="iteration")
    axes[0].set_ylabel("best accuracy in the search")
    legend_above(figure, axes[0])
    caption = (
        "Each search's best fitness by iteration, averaged over splits. A dashed line is a search "
        "with a single pass. Fitness is measured on the training rows' inner folds, so it "
        "overstates accuracy on new patients."
    )
    yield Picture("convergence", "detail", caption, figure)


MAKERS = [optimizer_bars, convergence]
