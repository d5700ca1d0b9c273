"""Censoring weights that depend on the predictors, and the positivity check."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hemobench.config.stage import SplitStage
from hemobench.config.study import Demands
from hemobench.errors import InputError
from hemobench.evaluation import metrics
from hemobench.evaluation.performance import Design, measure
from hemobench.stages.feasibility import check_feasible
from hemobench.stages.splitting import split
from hemobench.stats.censoring import FollowUp
from tests.benchmarks.follow_up import coverage_of_follow_up
from tests.outcomes import EFFECTS, TESTS, follow_up_of, followed
from tests.support import InMemory, cohort_of, study_of

OUTCOME = {"outcome": "Status", "positive": "dead", "time": "Days", "horizon": 365}


def make_runner(frame, **settings):
    study = study_of(cohort={"file": "patients.csv", **OUTCOME}, **settings)
    return InMemory(study, cohort_of(frame.drop(columns="Truth"), **OUTCOME))


def test_fitted_risks_are_unbiased_where_censoring_is_heaviest():
    frame = followed(8000, seed=0, mean_stay=800, censoring_effect=0.9)
    settings = {"families": {"bedside": None}, "compare": {"Urea": {"features": "Urea"}}}
    predictions = make_runner(frame, **settings).scored().predictions
    has_event, is_high = frame["Truth"] <= 365, frame["CRP"] > frame["CRP"].quantile(5 / 6)
    risks = predictions.pivot(index="row", columns="method", values="score").set_axis(frame.index)
    assert risks["bedside"][is_high].mean() == pytest.approx(has_event[is_high].mean(), abs=0.03)
    # The weights use every predictor, also for a model that lacks the one that censoring follows.
    assert risks.mean().to_numpy() == pytest.approx(has_event.mean(), abs=0.012)


def test_metrics_match_uncensored_values_under_dependent_censoring():
    frame = followed(40_000, seed=1, mean_stay=800, censoring_effect=0.8)
    illness = np.log(frame[TESTS].to_numpy() / 10) / 0.3 @ EFFECTS
    risk = 1 - np.exp(-365 / 900 * np.exp(illness))

    def measure_risks(follow_up):
        rows = pd.DataFrame({"score": risk, "outcome": follow_up.y, **follow_up.columns()})
        rows = rows.assign(row=rows.index, predicted=1 * (risk > 0.3), repeat=0, fold=0)
        return measure(rows.assign(is_probability=True), Design(None))

    uncensored = measure_risks(follow_up_of(frame.assign(Days=frame["Truth"], Status="dead")))
    weighted = measure_risks(follow_up_of(frame).fit_censoring_model(frame[TESTS]))
    for metric in (metrics.AUC, metrics.BRIER, metrics.SPECIFICITY, metrics.OBSERVED_OVER_EXPECTED):
        assert weighted[metric].mean == pytest.approx(uncensored[metric].mean, abs=0.01)
    kaplan_meier = measure_risks(follow_up_of(frame))[metrics.SPECIFICITY].mean
    assert kaplan_meier > uncensored[metrics.SPECIFICITY].mean + 0.03


def test_intervals_cover_under_dependent_censoring():
    found = coverage_of_follow_up(400, 800, repeats=1, cohorts=80, censoring_effect=0.7)
    assert found["coverage"].min() > 0.86


@pytest.mark.parametrize("column_count", [5, 300])
def test_independent_censoring_seldom_gets_a_model(column_count):
    dependent_count = 0
    for seed in range(40):
        noise = pd.DataFrame(np.random.default_rng(seed + 99).normal(size=(200, column_count)))
        follow_up = follow_up_of(followed(200, seed)).fit_censoring_model(noise)
        dependent_count += follow_up.has_dependent_censoring
    assert dependent_count <= 5


@pytest.mark.parametrize("kind", ["category", "missing", "wide"])
def test_censoring_model_recovers_hazard_ratio(kind):
    rng = np.random.default_rng(0)
    is_exposed = rng.random(1000) < 0.4
    X = pd.DataFrame(rng.normal(size=(1000, 500 if kind == "wide" else 3))).add_prefix("x")
    X["exposure"] = {
        "category": pd.Categorical(np.where(is_exposed, "a", rng.choice(["b", "c"], 1000))),
        "missing": np.where(is_exposed, np.nan, rng.normal(size=1000)),
        "wide": 1.0 * is_exposed,
    }[kind]
    time = rng.exponential(np.exp(-1.0 * is_exposed))
    follow_up = FollowUp.from_times(time, np.zeros(1000, bool), 1).fit_censoring_model(X)
    log_hazard = follow_up.censoring_log_hazard
    assert log_hazard[is_exposed].mean() - log_hazard[~is_exposed].mean() == pytest.approx(1, 0.2)


def test_training_weights_ignore_test_rows():
    frame = followed(400, seed=0, mean_stay=800, censoring_effect=0.9)
    (whole,) = make_runner(frame, families={"cox": None}).parts("repeats-0-0")
    fold = next(split([whole], SplitStage(scheme="5-fold")))
    X, follow_up = whole.train.X.copy(), whole.train.follow_up
    X.loc[np.isin(whole.train.ids, fold.test.ids), "CRP"] = 1000
    altered = replace(whole.train, X=X, follow_up=follow_up.fit_censoring_model(X))
    altered_fold = next(split([replace(whole, train=altered)], SplitStage(scheme="5-fold")))
    assert fold.train.follow_up.has_dependent_censoring
    assert not np.array_equal(altered.weights, whole.train.weights)
    assert np.array_equal(altered_fold.train.weights, fold.train.weights)


@pytest.mark.parametrize("closed_share", [0.06, 0.3])
def test_horizon_past_one_groups_follow_up_is_refused(closed_share):
    frame = followed(1000, seed=0, mean_stay=3000).drop(columns="Truth")
    is_closed = np.random.default_rng(1).random(1000) < closed_share
    last_day = np.where(is_closed, np.random.default_rng(2).integers(150, 200, 1000), np.inf)
    frame["Status"] = frame["Status"].where(frame["Days"] <= last_day, "alive")
    frame = frame.assign(Days=frame["Days"].clip(upper=last_day), Arm=np.where(is_closed, "a", "b"))
    with pytest.raises(InputError, match="Positivity.*'Arm'.*'competing'") as error:
        check_feasible(cohort_of(frame, **OUTCOME), Demands(folds=5))
    horizon = float(str(error.value).split("'horizon: ")[1].split("'")[0])
    assert 100 < horizon <= 200
    check_feasible(cohort_of(frame, **OUTCOME | {"horizon": horizon}), Demands(folds=5))


def test_repeated_rows_are_no_evidence_of_dependent_censoring():
    dependent_count = 0
    for seed in range(20):
        patient_ids = np.repeat(np.arange(200), 8)
        frame = followed(200, seed).iloc[patient_ids]
        follow_up = follow_up_of(frame).fit_censoring_model(frame[TESTS], patient_ids)
        dependent_count += follow_up.has_dependent_censoring
    assert dependent_count <= 3


@pytest.mark.parametrize("seed", range(3))
def test_subgroup_exhausted_by_events_is_accepted(seed):
    rng = np.random.default_rng(seed)
    frame = followed(2000, seed).drop(columns="Truth")
    z = np.log(frame["CRP"] / 10) / 0.3
    event_day = 440 * (rng.exponential(size=2000) * np.exp(-1.6 * z)) ** (2 / 3)
    last_day = rng.uniform(0, 900, 2000)
    status = np.where(event_day <= last_day, "dead", "alive")
    frame = frame.assign(Days=np.ceil(np.minimum(event_day, last_day)), Status=status)
    assert (frame["Days"][z > z.quantile(0.9)] >= 365).sum() <= 1
    check_feasible(cohort_of(frame, **OUTCOME), Demands(folds=5))
