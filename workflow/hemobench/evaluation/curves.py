"""ROC, precision-recall, calibration and decision curves of held-out predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hemobench.data.privacy import FEWEST_PATIENTS
from hemobench.evaluation.intervals import wilson
from hemobench.stats.censoring import FollowUp, Weights, or_ones
from hemobench.stats.ranking import ranked_counts

GRID = np.linspace(0, 1, 101)
CURVE_POINTS, SPAN = 40, 0.75
THIRDS = ("low", "middle", "high")


def weights_of(rows: pd.DataFrame) -> np.ndarray:
    follow_up = FollowUp.among(rows)
    return follow_up.weights if follow_up else np.ones(len(rows))


def share_positive(rows: pd.DataFrame) -> float:
    return float(np.average(rows["outcome"], weights=weights_of(rows)))


def mean_curves(rows: pd.DataFrame) -> pd.DataFrame:
    """Sensitivity at each false positive rate, and precision at each recall, on ``GRID``.

    Each split's scores come from a different model, so its curve is drawn alone, then averaged.
    """
    y, score = rows["outcome"].to_numpy(), rows["score"].to_numpy()
    curves, weights = [], weights_of(rows)
    for split in rows.groupby(["repeat", "fold"]).indices.values():
        counts = ranked_counts(y[split], score[split], weights[None, split])
        tp, fp = (np.append(0, count.cumsum()) for count in counts)
        if tp[-1] and fp[-1]:
            reached = np.searchsorted(tp / tp[-1], GRID.clip(1e-9) - 1e-12)
            precision = tp[reached] / (tp + fp)[reached]
            curves.append([np.interp(GRID, fp / fp[-1], tp / tp[-1]), precision])
    means = np.mean(curves, axis=0).T if curves else np.nan
    return pd.DataFrame(means, GRID, ["sensitivity", "precision"])


def calibration_curve(rows: pd.DataFrame, patients: pd.Series | None = None) -> pd.DataFrame:
    """The observed risk at each predicted one, by local linear regression, with a 95% band.

    ``patients`` has each row's, by row. The curve stops short of the most extreme patients.
    """
    patient = pd.factorize(rows["row"] if patients is None else patients[rows["row"]])[0]
    y, risk, weights = rows["outcome"].to_numpy(), rows["score"].to_numpy(), weights_of(rows)
    tail = min(0.25, max(0.01, 2 / (patient.max() + 1)))
    lowest, highest = np.quantile(risk, [tail, 1 - tail])
    points = np.unique(np.linspace(lowest, highest, CURVE_POINTS))
    smoothers = [_local_line(risk, weights, point) for point in points]
    observed = np.array([each @ y for each in smoothers]).clip(0, 1)
    # The band is Wilson's, for the number of patients that each point effectively rests on.
    nearby = np.array([1 / (np.bincount(patient, each) ** 2).sum() for each in smoothers])
    low, high = wilson(observed, nearby)
    return pd.DataFrame({"observed": observed, "low": low, "high": high}, points)


def _local_line(x: np.ndarray, weights: np.ndarray, point: float) -> np.ndarray:
    """What each row's outcome counts for in the fit at one point, with Cleveland's weights."""
    apart = x - point
    reach = 1.001 * np.quantile(abs(apart[weights > 0]), SPAN) + 1e-12
    near = weights * (1 - np.minimum(abs(apart) / reach, 1) ** 3) ** 3
    near /= near.sum()
    centred = apart - near @ apart
    return near * (1 - centred * (near @ apart) / max(near @ centred**2, 1e-12))


def net_benefit(
    y: np.ndarray, risk: np.ndarray, thresholds: np.ndarray, weights: Weights = None
) -> np.ndarray:
    """True positives less false positives at the threshold's odds, per patient (Vickers 2006).

    >>> net_benefit(np.array([1, 1, 0, 0]), np.array([0.9, 0.1, 0.3, 0.1]), np.array([0.2]))
    array([0.1875])
    """
    weights, reached = or_ones(weights, len(y)), np.searchsorted(thresholds, risk, "right")
    tp, fp = (
        np.bincount(reached, weights * side, len(thresholds) + 1)[:0:-1].cumsum()[::-1]
        for side in (y, 1 - y)
    )
    return (tp - fp * thresholds / (1 - thresholds)) / weights.sum()


def risk_groups(
    rows: pd.DataFrame, patients: pd.Series | None = None
) -> Iterator[tuple[str, float, FollowUp]]:
    """Each third by its held-out score: its name, its mean score and its follow-up."""
    once = rows.assign(score=rows.groupby("row")["score"].transform("mean")).drop_duplicates("row")
    third = np.ceil(3 * once["score"].rank(pct=True)).astype(int)
    for place, members in once.groupby(third):
        who = members["row"] if patients is None else patients[members["row"]]
        if who.nunique() >= FEWEST_PATIENTS and (follow_up := FollowUp.among(members)):
            yield f"{THIRDS[place - 1]} risk", members["score"].mean(), follow_up
