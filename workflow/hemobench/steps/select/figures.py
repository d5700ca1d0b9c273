from collections.abc import Iterator

import numpy as np

from hemobench.reporting.colours import protocol_colour
from hemobench.reporting.labels import predictor_names, protocol_name
from hemobench.reporting.study import FinishedStudy, where
from hemobench.reporting.style import MOST_FEATURES, Picture, legend_above, offsets, rows_of
from hemobench.reporting.tables.with_paper import printed_rows
from hemobench.steps.select.tables import mean_ranking, rankings, whose


def ranking_bars(study: FinishedStudy) -> Iterator[Picture]:
    if not len(ranked := rankings(study)):
        return
    frame = mean_ranking(ranked)
    protocols = [name for name in study.protocols_by_split() if name in set(frame["protocol"])]
    if not protocols:
        return
    features = list(where(frame, protocol=protocols[0])["feature"].head(MOST_FEATURES))
    printed = printed_rows(study, "ranking", "feature")
    labels = [
        f"{shown} (paper: {printed[name,]['rank']})" if (name,) in printed else shown
        for name, shown in zip(features, predictor_names(study, features), strict=True)
    ]
    figure, axes = rows_of(labels, 2)
    for place, protocol in enumerate(protocols):
        offset = offsets(len(protocols), 0.8)[place]
        rows = where(frame, protocol=protocol).set_index("feature").reindex(features)
        style = {"color": protocol_colour(study, protocol), "label": protocol_name(study, protocol)}
        for panel, column in zip(axes, ("importance", "selected_share"), strict=True):
            panel.barh(np.arange(len(rows)) + offset, rows[column], 0.8 / len(protocols), **style)
    axes[0].set_xlabel("mean importance in the forest")
    axes[1].set(xlabel="share of splits in which it was selected", xlim=(0, 1))
    legend_above(figure, axes[0])
    caption = (
        f"The forest's ranking for {whose(study, ranked)}. A feature that is dependably useful "
        "is selected nearly always."
    )
    yield Picture("ranking_bars", "detail", caption, figure)


MAKERS = [ranking_bars]
