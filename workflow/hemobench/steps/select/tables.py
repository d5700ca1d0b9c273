"""Which features were selected, and how much that depends on the patients."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hemobench.reporting.display import ReportTable
from hemobench.reporting.labels import in_text, protocol_label
from hemobench.reporting.study import FinishedStudy, where
from hemobench.steps.select.settings import RankedFeature

TOP = 6


def rankings(study: FinishedStudy) -> pd.DataFrame:
    """Each split's ranking: the headline family's, or else that of the first family to select."""
    ranked = where(
        study.logged(RankedFeature), scheme=study.scheme, protocol=list(study.config.protocols)
    )
    if not len(ranked):
        return ranked
    families = list(ranked["family"].unique())
    headline = study.config.headline_family
    return where(ranked, family=headline if headline in families else families[0])


def whose(study: FinishedStudy, ranked: pd.DataFrame) -> str:
    return in_text(study, study.config.leading_methods[ranked["family"].iloc[0]])


def mean_ranking(ranked: pd.DataFrame) -> pd.DataFrame:
    means = ranked.groupby(["protocol", "feature"], sort=False)[["importance", "selected"]].mean()
    rank = means.groupby("protocol")["importance"].rank(ascending=False, method="first").astype(int)
    frame = means.assign(rank=rank, selected_share=means["selected"]).reset_index()
    columns = ["protocol", "feature", "importance", "rank", "selected_share"]
    return frame.sort_values(["protocol", "rank"])[columns]


def _agreement(splits: pd.DataFrame) -> Iterator[tuple[str, float, float]]:
    """Between folds and between repeats: the mean rank correlation, and top features shared."""
    ranks = splits.pivot_table("rank", ["repeat", "fold"], "feature").dropna(axis=1)
    repeat = ranks.index.get_level_values("repeat").to_numpy()
    same_repeat = repeat[:, None] == repeat
    centred = ranks.sub(ranks.mean(axis=1), axis=0).to_numpy()
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
    in_top = (ranks <= TOP).to_numpy(float)
    correlation, shared = unit @ unit.T, in_top @ in_top.T
    for between, pairs in (("folds", np.triu(same_repeat, 1)), ("repeats", ~same_repeat)):
        if pairs.any():
            yield between, correlation[pairs].mean(), shared[pairs].mean()


def ranking(study: FinishedStudy) -> Iterator[ReportTable]:
    if not len(ranked := rankings(study)):
        return
    caption = (
        f"Each feature's mean importance in the forest of {whose(study, ranked)}, and the "
        "share of splits in which it was selected. "
        "A protocol that selects before the split is leaky."
    )
    yield ReportTable("ranking", None, caption, mean_ranking(ranked))

    rows = [
        (protocol_label(study, protocol), *agreement)
        for protocol, splits in ranked.groupby("protocol", sort=False)
        for agreement in _agreement(splits)
    ]
    columns = ["protocol", "between", "rank correlation", f"shared of the top {TOP}"]
    caption = (
        "How alike two rankings are, on average. A ranking made before the split is the same in "
        "every fold, which hides how much it depends on the patients."
    )
    frame = pd.DataFrame(rows, columns=columns)
    if ranked["feature"].nunique() <= TOP:
        frame = frame.drop(columns=columns[-1])
    yield ReportTable("ranking_stability", "detail", caption, frame, digits=2)


MAKERS = [ranking]
