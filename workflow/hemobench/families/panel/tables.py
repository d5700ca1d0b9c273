from collections.abc import Iterator

import numpy as np
import pandas as pd

from hemobench.config.protocol import HONEST
from hemobench.evaluation.comparisons import gain_of
from hemobench.evaluation.metrics import AUC
from hemobench.evaluation.performance import Estimate, Performance, measure
from hemobench.families.panel.settings import METHOD, CurvePoint, InPanel, Panel
from hemobench.reporting.display import ReportTable, with_interval
from hemobench.reporting.study import FinishedStudy, where


def _honest(study: FinishedStudy, kind: type) -> pd.DataFrame:
    return where(study.logged(kind), protocol=HONEST, scheme=study.scheme)


def curve_frame(study: FinishedStudy) -> pd.DataFrame:
    if not len(points := _honest(study, CurvePoint)):
        return points
    by_size = {size: _measure_size(study, its) for size, its in points.groupby("tests")}
    full = by_size[max(by_size)]
    rows = [
        {"tests": size, "cost": points.loc[points["tests"] == size, "cost"].mean()}
        | {"AUC": performance[AUC].mean}
        | with_interval(
            "against all",
            Estimate(0, 0, 0, 0)
            if performance is full
            else gain_of(performance, full, AUC).estimate,
        )
        for size, performance in by_size.items()
    ]
    return pd.DataFrame(rows)


def _measure_size(study: FinishedStudy, points: pd.DataFrame) -> Performance:
    """Return the AUC of one panel size, in the splits that ``points`` has."""
    chosen = study.performance(METHOD)
    positions = chosen.rows.groupby(["repeat", "fold"]).indices
    scores = np.full(len(chosen.rows), np.nan)
    for point in points.itertuples():
        scores[positions[point.repeat, point.fold]] = point.scores
    rows = chosen.rows.assign(score=scores, is_probability=False).dropna(subset="score")
    return measure(rows, chosen.design, only=[AUC])


def chosen_in_splits(study: FinishedStudy) -> pd.DataFrame:
    """The number of tests in each split's panel, and their cost."""
    rows = _honest(study, InPanel)
    rows = rows.assign(tests=rows["place"].notna(), cost=rows["cost"].where(rows["place"].notna()))
    return rows.groupby(["repeat", "fold"])[["tests", "cost"]].sum()


def final_panel(study: FinishedStudy) -> pd.DataFrame:
    rows = study.final(InPanel).reindex(columns=list(InPanel._fields))
    return rows.dropna(subset="place").sort_values("place")


def panel(study: FinishedStudy) -> Iterator[ReportTable]:
    if len(curve := curve_frame(study)):
        caption = (
            "Held-out AUC with the first few tests, which are chosen afresh in each split, and its "
            "difference from that with all the tests, with a 95% confidence interval. To pick a "
            "size from this table would flatter it: report the smallest panel, which picks inside "
            "each fold."
        )
        shown = curve if study.family(Panel).costs else curve.drop(columns="cost")
        yield ReportTable("panel_curve", "clinical", caption, shown)
    if len(rows := _honest(study, InPanel)):
        shares = rows["place"].notna().groupby(rows["test"], sort=False).mean()
        final = final_panel(study).set_index("test")["place"].reindex(shares.index)
        frame = pd.DataFrame(
            {"place in the final panel": final, "share of splits that chose it": shares}
        )
        frame = frame.iloc[np.lexsort([-shares, final])].astype(
            {"place in the final panel": "Int64"}
        )
        caption = (
            "The final panel, chosen on all the patients, and how often each test was chosen. "
            "Tests that stand in for each other are each chosen in only some splits."
        )
        yield ReportTable("panel_tests", "clinical", caption, frame.reset_index(), digits=2)


MAKERS = [panel]
