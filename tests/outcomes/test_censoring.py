"""The statistics of a follow-up, against statsmodels, counting by hand and a known truth."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.metrics import roc_auc_score
from statsmodels.duration.survfunc import SurvfuncRight

from hemobench import RecommendedClassifier
from hemobench.data.cohort import build_cohort
from hemobench.data.loading import load_tables
from hemobench.evaluation import metrics
from hemobench.evaluation.weighted import Weighted
from hemobench.models.boosting import BoostedTrees
from hemobench.models.cox import CoxRisk
from hemobench.models.forest import ExtraTrees, RandomForest
from hemobench.stats.censoring import FollowUp
from tests.benchmarks.follow_up import coverage_of_follow_up
from tests.outcomes import EFFECTS, TESTS, follow_up_of, followed
from tests.support import InMemory, study_of

rows = st.lists(st.tuples(st.integers(1, 8), st.booleans(), st.integers(0, 5)), min_size=3)


def kaplan_meier(follow_up):
    curve = SurvfuncRight(follow_up.time, follow_up.event)
    return 1 - np.append(1, curve.surv_prob)[(curve.surv_times <= follow_up.horizon).sum()]


def weighted(follow_up, score):
    return Weighted(follow_up.y, 1 * (score > 0.3), score, np.ones((1, len(score))), 0.1, follow_up)


@given(rows)
def test_the_weighted_share_of_events_is_kaplan_meiers_whatever_the_ties(rows):
    time, event, _ = map(np.array, zip(*rows, strict=True))
    assume(event.any() and time.max() >= 5)
    follow_up = FollowUp.from_times(time, event, 5)
    assert follow_up.weights.sum() == pytest.approx(len(time))
    assert follow_up.weights @ follow_up.y / len(time) == pytest.approx(kaplan_meier(follow_up))
    assert follow_up.risk_by(np.array([3])) == pytest.approx(
        kaplan_meier(FollowUp.from_times(time, event, 3))
    )


@given(rows)
def test_concordance_is_a_count_of_pairs(rows):
    pairs = [
        (first_score > score) + (first_score == score) / 2
        for (first, is_event, first_score), (time, event, score) in permutations(rows, 2)
        if is_event and first <= 5 and (first < time or (first == time and not event))
    ]
    assume(pairs)
    time, event, score = map(np.array, zip(*rows, strict=True))
    assert metrics.CONCORDANCE(
        weighted(FollowUp.from_times(time, event, 5), score)
    ) == pytest.approx(np.mean(pairs))


def true_risk(frame):
    illness = np.log(frame[TESTS].to_numpy() / 10) / 0.3 @ EFFECTS
    return 1 - np.exp(-365 / 900 * np.exp(illness))


def test_each_metric_recovers_what_censoring_hid():
    frame = followed(40_000, seed=0)
    risk, follow_up = true_risk(frame), follow_up_of(frame)
    uncensored = FollowUp.from_times(frame["Truth"].to_numpy(), np.ones(len(frame), bool), 365)
    assert follow_up.known.mean() < 0.55
    for metric in metrics.applicable(True, True, [0.3]):
        ours, truth = (metric(weighted(each, risk)) for each in (follow_up, uncensored))
        assert ours == pytest.approx(truth, abs=0.04 if metric.needs_whole_repeat else 0.01)


@pytest.mark.parametrize(
    "metric",
    [metrics.BRIER, metrics.OBSERVED_OVER_EXPECTED, metrics.SENSITIVITY, metrics.CONCORDANCE],
    ids=lambda metric: metric.key,
)
def test_a_rows_influence_is_what_leaving_it_out_changes(metric):
    frame = followed(400, seed=1)
    risk, follow_up, rows = true_risk(frame), follow_up_of(frame), np.arange(400)
    whole = metric(weighted(follow_up, risk))[0]
    changes = [whole - metric(weighted(follow_up[rows != at], risk[rows != at]))[0] for at in rows]
    influence = metric.influence(weighted(follow_up, risk), np.zeros(400))
    assert influence == pytest.approx(changes, abs=0.05 * max(map(abs, changes)))


def test_intervals_cover():
    found = coverage_of_follow_up(patients=300, mean_stay=400, repeats=1, cohorts=120)
    assert found["coverage"].min() > 0.88
    assert found.loc[["auc", "concordance", "brier"], "width"].max() < 1.35


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RandomForest(20, 0), RandomForestClassifier(20, random_state=0)),
        (ExtraTrees(20, random_state=0), ExtraTreesClassifier(20, max_features=1, random_state=0)),
        (BoostedTrees(0), GradientBoostingClassifier(random_state=0)),
    ],
)
def test_weighted_trees_are_scikit_learns(ours, theirs):
    frame = followed(200, seed=3)
    frame, follow_up = frame[follow_up_of(frame).known], follow_up_of(frame)
    X, y, weights = frame[TESTS].to_numpy(), follow_up.y[follow_up.known], follow_up.weights
    found = [each.fit(X, y, weights[follow_up.known]).predict_proba(X) for each in (ours, theirs)]
    assert found[0] == pytest.approx(found[1], abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_recommended_keeps_up_with_cox_under_heavy_censoring(seed):
    frame, new = followed(500, seed, mean_stay=250), followed(4000, 99)
    follow_up, aucs = follow_up_of(frame), []
    X, new_X = (np.log(each[TESTS].to_numpy()) for each in (frame, new))
    assert follow_up.known.mean() < 0.45
    for model in (CoxRisk(), RecommendedClassifier(random_state=0)):
        model.fit(X, follow_up.y, follow_up=follow_up)
        aucs.append(roc_auc_score(new["Truth"] <= 365, model.score_samples(new_X)))
    assert aucs[1] > aucs[0] - 0.02
    assert model.score_samples(X).mean() == pytest.approx(kaplan_meier(follow_up), abs=0.02)


def as_in_the_worked_example(frame, time, event, size, most_nodes):
    """Giardiello and colleagues' predictors, with follow-up cut at five years."""
    nodes, years = frame["nodes"].clip(upper=most_nodes), time / 365.25
    cubes = [(nodes - knot).clip(lower=0) ** 3 for knot in (0, 1, 9)]
    columns = {
        "over 20": 1 * (size > 20),
        "over 50": 1 * (size > 50),
        "grade 3": 1 * (frame["grade"] == 3),
        "nodes": nodes,
        "curve": (cubes[0] - cubes[1] * 9 / 8 + cubes[2] / 8) / 81,
        "years": years.clip(upper=5),
        "event": 1 * (event & (years <= 5)),
    }
    return pd.DataFrame(columns)


def test_the_published_values_from_rotterdam_to_gbsg(real_data, tmp_path):
    first, second = (
        pd.read_csv(real_data / "clinical" / f"{n}.csv") for n in ("rotterdam", "gbsg")
    )
    time = first["rtime"].where(first["recur"] == 1, first["dtime"].where(first["death"] == 1))
    size, most = (
        first["size"].map({"<=20": 20, "20-50": 50, ">50": 99}),
        first["nodes"].quantile(0.99),
    )
    trained = as_in_the_worked_example(first, time.fillna(first["rtime"]), time.notna(), size, most)
    tested = as_in_the_worked_example(
        second, second["rfstime"], second["status"] == 1, second["size"], most
    )
    assert trained["event"].sum() == 1275
    pd.concat({"Rotterdam": trained, "GBSG": tested}, names=["site", None]).reset_index(
        "site"
    ).to_csv(tmp_path / "t.csv", index=False)
    cohort = {"file": str(tmp_path / "t.csv"), "outcome": "event", "positive": 1, "time": "years"}
    cohort |= {"horizon": 5, "external": {"column": "site", "values": "GBSG"}}
    study = study_of(cohort=cohort | {"different_patients": True}, families={"cox": None})
    runner = InMemory(study, build_cohort(load_tables(study.cohort, []), study.cohort))
    found = runner.summary().query("scheme == 'external'")["mean"]["leak_free"]
    published = {"concordance": 0.65, "auc": 0.68, "observed_over_expected": 1.02, "brier": 0.22}
    print(found)
    assert {key: round(found[key, "Cox"], 2) for key in published} == published
