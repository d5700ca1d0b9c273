"""Figures of the patients' values. None marks a single patient."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from hemobench.data.counting import is_a_score
from hemobench.evaluation.description import as_numbers
from hemobench.reporting.labels import predictor_names
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.style import (
    MOST_FEATURES,
    OUTCOME_COLOURS,
    PAPER,
    Picture,
    legend_above,
    panels,
    rows_of,
    short,
)
from hemobench.reporting.tables.cohort import shift_frame

SIDES = {"Without the outcome": (0, OUTCOME_COLOURS[0]), "With it": (1, OUTCOME_COLOURS[1])}
REACH = 3.5
FEWEST_SHOWN = 10
TAIL = 0.05


def _shown(study: FinishedStudy, with_categories: bool = True) -> tuple[pd.DataFrame, str]:
    X = study.cohort.X[study.cohort.in_main_file]
    if with_categories:
        X = as_numbers(X, study.cohort.groups)
    else:
        X = X[
            [name for name, values in X.select_dtypes("number").items() if not is_a_score(values)]
        ]
    X = X.set_axis(predictor_names(study, X), axis=1)
    note = f" The first {MOST_FEATURES} predictors are shown." if X.shape[1] > MOST_FEATURES else ""
    return X.iloc[:, :MOST_FEATURES], note


def distributions(study: FinishedStudy) -> Iterator[Picture]:
    """Violins of the continuous predictors, or boxes of all where the study's paper draws those."""
    boxes = bool(study.paper and "boxes" in study.paper.labels)
    X, note = _shown(study, with_categories=boxes)
    if X.empty:
        return
    spread = (X.quantile(0.75) - X.quantile(0.25)) / 1.35
    scaled = (X - X.median()) / spread.where(spread > 0, X.std()).where(X.std() > 0, 1)
    figure, ((axes,),) = panels(4.0)
    edges = np.linspace(-REACH, REACH, 71)
    for side, (label, shade) in SIDES.items():
        towards = 2 * label - 1
        axes.fill([], [], color=shade, label=side)
        rows = scaled[study.cohort.answers.having(label)[X.index]]
        for place, (_, column) in enumerate(rows.groupby(study.cohort.groups).first().items()):
            values = column.dropna()
            if (patients := len(values)) < FEWEST_SHOWN:
                continue
            # No mark stands for the two most extreme patients at either end.
            tail = max(TAIL, 2 / (patients - 1))
            low, lower, median, upper, high = values.quantile([tail, 0.25, 0.5, 0.75, 1 - tail])
            at = place + 0.19 * towards
            if boxes:
                axes.vlines(at, low, high, shade, linewidth=0.8)
                axes.fill_between([at - 0.16, at + 0.16], lower, upper, color=shade, linewidth=0)
            else:
                density = gaussian_filter1d(
                    np.histogram(values[values.between(low, high)], edges)[0].astype(float), 2.5
                )
                width = 0.46 * towards * density / max(density.max(), 1e-9)
                centres = (edges[1:] + edges[:-1]) / 2
                axes.fill_betweenx(centres, place, place + width, color=shade, linewidth=0)
            axes.plot([at - 0.16, at + 0.16], [median] * 2, color="black", linewidth=0.9)
    axes.set_xticks(range(X.shape[1]), map(short, X.columns), rotation=45, ha="right")
    axes.set(ylabel="robust SDs from the cohort's median", ylim=(-REACH, REACH))
    legend_above(figure, axes)
    parts = (
        "Boxes span the quartiles, and lines up to 90% of values"
        if boxes
        else "Shapes show up to the middle 90% of values, and black marks are medians"
    )
    what = "predictor" if boxes else "continuous predictor"
    caption = f"Each {what} by outcome, from each patient's first value. {parts}.{note}"
    yield Picture("boxes" if boxes else "violins", "data", caption, figure)


def correlations(study: FinishedStudy) -> Iterator[Picture]:
    X, note = _shown(study)
    if X.shape[1] < 2:
        return
    figure, ((axes,),) = panels(min(6.2, 2.5 + 0.2 * X.shape[1]))
    image = axes.imshow(X.corr(min_periods=FEWEST_SHOWN), cmap="RdBu_r", vmin=-1, vmax=1)
    axes.set_xticks(range(X.shape[1]), map(short, X.columns), rotation=90)
    axes.set_yticks(range(X.shape[1]), map(short, X.columns))
    figure.colorbar(image, label="Pearson correlation", shrink=0.7)
    caption = f"Correlations between predictors. Dark pairs carry much the same information.{note}"
    yield Picture("correlations", "data", caption, figure)


def shift(study: FinishedStudy) -> Iterator[Picture]:
    if not study.config.cohort.external:
        return
    frame = shift_frame(study).sort_values("standardised difference", key=abs, ascending=False)
    frame = frame.head(MOST_FEATURES).reset_index()
    figure, (means, gaps) = rows_of(predictor_names(study, frame["feature"]), 2)
    means.barh(frame.index, frame["standardised difference"], color=PAPER)
    means.set_xlabel("external less training mean, in SDs")
    gaps.barh(frame.index, frame["missing in external"] - frame["missing in training"], color=PAPER)
    gaps.set_xlabel("external less training share missing")
    caption = "The shift in each predictor. Long bars mark where the models meet unfamiliar values."
    yield Picture("shift", "data", caption, figure)
