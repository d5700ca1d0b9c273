"""Competing events, against statsmodels, a known truth and van Geloven et al. (BMJ 2022)."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

from hemobench.config.study import Demands
from hemobench.errors import InputError
from hemobench.evaluation import metrics
from hemobench.evaluation.weighted import Weighted
from hemobench.models.cox import CoxRisk
from hemobench.reporting.core.characteristics import groups_of
from hemobench.stages.feasibility import check_feasible
from hemobench.stats.censoring import FollowUp
from tests.outcomes import simulate_competing_events
from tests.support import InMemory, cohort_of, finished_study, prose_of, study_of

CENSORED, EVENT, COMPETING = range(3)
OUTCOME = {"outcome": "Status", "positive": "progressed", "time": "Years", "horizon": 10}
WITH_COMPETING = OUTCOME | {"competing": "died"}
ROWS = st.lists(st.tuples(st.integers(1, 8), st.integers(0, 2), st.integers(0, 5)), min_size=3)


def make_follow_up(time, status, horizon=5):
    return FollowUp.from_times(time, status == EVENT, horizon, status == COMPETING)


@given(ROWS)
def test_weighted_risk_matches_aalen_johansen(rows):
    time, status, _ = map(np.array, zip(*rows, strict=True))
    assume(EVENT in status)
    follow_up = make_follow_up(time, status)
    with np.errstate(all="ignore"):
        reference = CumIncidenceRight(time, status)
    expected = np.append(0, reference.cinc[0])[np.searchsorted(reference.times, [3, 5], "right")]
    assert follow_up.risk_by(np.array([3, 5])) == pytest.approx(expected)


@given(ROWS)
def test_concordance_counts_competing_events_as_event_free(rows):
    pairs = [
        (case_score > score) + (case_score == score) / 2
        for (case_time, case_status, case_score), (time, status, score) in permutations(rows, 2)
        if case_status == EVENT and case_time <= 5
        if case_time < time or status == COMPETING or (case_time == time and status == CENSORED)
    ]
    assume(pairs)
    time, status, score = map(np.array, zip(*rows, strict=True))
    follow_up, counts = make_follow_up(time, status), np.ones((1, len(rows)))
    predictions = Weighted(follow_up.y, follow_up.y, score, counts, follow_up=follow_up)
    assert metrics.CONCORDANCE(predictions) == pytest.approx(np.mean(pairs))


def test_median_follow_up_matches_reverse_kaplan_meier():
    frame, _ = simulate_competing_events(500, seed=0)
    follow_up = cohort_of(frame, **WITH_COMPETING).answers.follow_up
    expected = SurvfuncRight(frame["Years"], frame["Status"] == "alive").quantile(0.5)
    assert follow_up.estimate_median_follow_up() == expected


def test_models_predict_true_incidence_within_age_groups():
    frame, incidence = simulate_competing_events(1500, seed=0)
    baselines = {"classifiers": ["LR", "RF", "XGBoost"]}
    families = {"recommended": None, "bedside": None, "cox": None, "baselines": baselines}
    study = study_of(cohort={"file": "patients.csv", **WITH_COMPETING}, families=families)
    predictions = InMemory(study, cohort_of(frame, **WITH_COMPETING)).scored().predictions
    risks = predictions.pivot(index="row", columns="method", values="score").set_axis(frame.index)
    errors = risks.sub(incidence, axis=0)
    assert errors.mean().abs().max() < 0.02
    assert errors.groupby(frame["Age"] >= 75).mean().abs().max(axis=None) < 0.03


def test_undeclared_competing_event_breaks_positivity():
    frame, _ = simulate_competing_events(1000, seed=0)
    check_feasible(cohort_of(frame, **WITH_COMPETING), Demands(folds=5))
    frame["Status"] = frame["Status"].replace("died", "alive")
    with pytest.raises(InputError, match="Positivity.*'Age'"):
        check_feasible(cohort_of(frame, **OUTCOME), Demands(folds=5))


def test_cohort_without_censoring_or_survivors_is_accepted():
    frame, _ = simulate_competing_events(400, seed=0)
    frame = frame[frame["Status"] != "alive"]
    cohort = cohort_of(frame, **WITH_COMPETING | {"horizon": 30})
    check_feasible(cohort, Demands(folds=5))
    assert cohort.answers.prevalence == pytest.approx((frame["Status"] == "progressed").mean())


def test_table_1_groups_partition_the_patients():
    frame, _ = simulate_competing_events(300, seed=0)
    cohort = cohort_of(frame, **WITH_COMPETING)
    groups = pd.DataFrame(groups_of(cohort.answers, cohort.groups))
    assert (groups.sum(axis=1) == 1).all()
    died_count = ((frame["Status"] == "died") & (frame["Years"] <= 10)).sum()
    assert groups["competing event by then"].sum() == died_count


@pytest.mark.parametrize("has_competing_events", [True, False])
def test_report_mentions_competing_events_only_if_declared(tmp_path, has_competing_events):
    frame, _ = simulate_competing_events(300, seed=0)
    outcome = WITH_COMPETING
    if not has_competing_events:
        frame, outcome = frame[frame["Status"] != "died"], OUTCOME
    study = study_of(cohort={"file": "patients.csv", **outcome}, families={"cox": None})
    text = prose_of(finished_study(frame, tmp_path, study))
    assert ("competing" in text) == ("Aalen-Johansen" in text) == has_competing_events
    assert "median follow-up" in text


def test_cause_specific_coefficients_match_van_geloven(real_data):
    frame = pd.read_csv(real_data / "clinical/recurrence-development.csv")
    is_positive, is_negative = frame["ncat"] == "positive", frame["hr_status"] == "ER-/PR-"
    X = np.column_stack([frame["age"], frame["size"], is_positive, is_negative])
    status = frame["status"].map({"censor": CENSORED, "rec": EVENT, "nmrec": COMPETING})
    follow_up = make_follow_up(frame["time"].to_numpy(), status.to_numpy())
    model = CoxRisk(penalty=1e-9).fit(X, follow_up.y, follow_up=follow_up)
    assert model.coef_ == pytest.approx([0.0153, 0.251, 0.509, 0.643], rel=0.004)
    assert model.competing_coef_ == pytest.approx([0.112, 0.236, 0.186, 0.240], rel=0.004)

    new = pd.read_csv(real_data / "clinical/recurrence-validation.csv")
    columns = [new["age"], new["size"], new["ncat"] == "positive", new["hr_status"] == "ER-/PR-"]
    assert model.score_samples(np.column_stack(columns)) == pytest.approx(new["risk_5y"], abs=5e-3)


def test_validate_reproduces_van_geloven(real_data, command):
    outcome = ["--outcome", "status", "--positive", "rec", "--competing", "nmrec"]
    options = ["--time", "time", "--horizon", 5, "--risk", "risk_5y", "--threshold", 0.2]
    table = real_data / "clinical/recurrence-validation.csv"
    command("validate", table, *outcome, *options, "--dir", "validation")
    estimates = pd.read_csv("validation/tables/summary.csv").set_index("metric")["mean"]
    published = {"observed_over_expected": 0.81, "auc": 0.71, "brier": 0.09}
    assert estimates[list(published)].round(2).to_dict() == published
    assert round(estimates["net_benefit_0.2"], 3) == 0.014
    observed_risk = estimates["observed_over_expected"] * pd.read_csv(table)["risk_5y"].mean()
    assert observed_risk == pytest.approx(0.1032, abs=2e-4)
