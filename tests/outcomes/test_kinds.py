"""Grades, classes, cut-offs and follow-ups, from the table to the results."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix

from hemobench.config.study import Demands
from hemobench.errors import InputError
from hemobench.families.declared.trial import try_out
from hemobench.stages.feasibility import check_feasible
from hemobench.stages.scoring import score_part
from tests.benchmarks.follow_up import coverage_of_grades
from tests.outcomes import GRADES, followed, graded
from tests.support import InMemory, cohort_of, finished_study, study_of

BY_GRADE = {"outcome": "Grade", "positive": [], "grades": GRADES}
BY_CLASS = {"outcome": "Grade", "positive": [], "classes": GRADES}
BY_TIME = {"outcome": "Status", "positive": "dead", "time": "Days", "horizon": 365}
FOREST = {"baselines": {"classifiers": ["RF"]}}
TIMED = followed(300, seed=0).drop(columns="Truth")


def study_with(keys, **settings):
    return study_of(cohort={"file": "patients.csv", **keys}, **{"families": FOREST} | settings)


def held_out(study):
    """Each question's scores and outcomes, by row."""
    rows = study.all_measured.predictions_file()
    table = rows.pivot(index=["row", "fold"], columns="question")
    return (table[part][list(study.questions)].to_numpy(float) for part in ("score", "outcome"))


@pytest.mark.parametrize("keys", [BY_GRADE, BY_CLASS], ids=["grades", "classes"])
def test_risks_agree_and_so_does_scikit_learn(keys, tmp_path):
    study = finished_study(graded(200, seed=0), tmp_path, study_with(keys))
    risks, answers = held_out(study)
    assert len(risks) == 200  # Each row is in the same fold for every question.
    if "grades" in keys:
        risks, answers = (-np.diff(each, prepend=1, append=0) for each in (risks, answers))
    assert risks.min() >= 0
    assert risks.sum(axis=1) == pytest.approx(1)
    true, called, (found,) = answers.argmax(1), risks.argmax(1), study.agreements("5-fold").values()
    assert [GRADES[place] for place in true] == graded(200, seed=0)["Grade"].tolist()
    assert np.array_equal(found.confusion, confusion_matrix(true, called))
    kappa = cohen_kappa_score(true, called, weights="quadratic" if "grades" in keys else None)
    means = [estimate.mean for estimate in found.estimates.values()]
    assert means == pytest.approx([accuracy_score(true, called), kappa])


def test_risks_rise_with_the_horizon_and_the_censored_have_no_outcome(tmp_path):
    study = finished_study(TIMED, tmp_path, study_with(BY_TIME | {"horizon": [365, 300, 100]}))
    risks, answers = held_out(study)
    assert list(study.questions) == ["by 100 days", "by 300 days", "by 365 days"]
    assert (np.diff(risks) >= 0).all()
    censored = (TIMED["Status"] == "alive") & (TIMED["Days"] < 300)
    assert np.array_equal(np.isnan(answers[:, 1]), censored)


def test_folds_keep_patients_together_and_share_out_each_grade():
    frame = graded(150, seed=1).assign(MRN=lambda rows: "H" + rows.index.astype(str))
    frame = pd.concat([frame, frame.head(40).assign(CRP=lambda rows: rows["CRP"] + 1)])
    cohort = cohort_of(frame, **BY_GRADE, patient="MRN")
    parts = InMemory(study_with(BY_GRADE), cohort).parts("repeats-0-0/split-5-fold")
    assert len(parts) == 15
    assert not any(set(part.train.groups) & set(part.test.groups) for part in parts)
    once_each = [part.test[np.unique(part.test.groups, return_index=True)[1]] for part in parts]
    assert np.ptp([np.bincount(rows.strata) for rows in once_each], axis=0).max() == 1


def test_the_intervals_of_agreement_cover():
    assert coverage_of_grades(patients=200, repeats=1, cohorts=80)["coverage"].min() > 0.88


def test_no_fit_sees_the_test_patients_times():
    families = {"recommended": None, "bedside": None, "cox": None, "baselines": None}
    study = study_with(BY_TIME, families=families, panel=None, compare={"CRP": {"score": "CRP"}})
    runner = InMemory(study, cohort_of(TIMED, **BY_TIME))
    test = runner.parts("repeats-0-0/split-5-fold")[0].test.ids - 1
    changed = TIMED.copy()
    changed.loc[test, "Days"] = changed["Days"].where(changed["Days"] >= 365, 1)
    other = InMemory(study, cohort_of(changed, **BY_TIME))
    for each in (runner, other):
        del each.parts("repeats-0-0/split-5-fold")[1:]
    for run in runner.plan.runs:
        ours, theirs = (score_part(*each.fitted(run.folder)[0]) for each in (runner, other))
        assert ours.predictions[["score", "threshold"]].equals(
            theirs.predictions[["score", "threshold"]]
        )
        assert not ours.predictions["time"].equals(theirs.predictions["time"])


def test_every_risk_allows_for_censoring():
    frame = followed(1500, seed=4, mean_stay=300).drop(columns="Truth")
    families = {"bedside": None, "cox": None, "baselines": {"classifiers": ["LR"]}}
    mine = {"Mine": {"classifier": "sklearn.linear_model:LogisticRegression"}}
    study = study_with(
        BY_TIME, families=families, pipelines=mine, compare={"CRP": {"score": "CRP"}}
    )
    summary = InMemory(study, cohort_of(frame, **BY_TIME)).summary()["mean"]["leak_free"]
    assert summary["observed_over_expected"].tolist() == pytest.approx([1] * 5, abs=0.06)


@pytest.mark.parametrize(
    ("keys", "settings", "message"),
    [
        (BY_TIME, {"families": {"hmcbcg": None}}, "'hmcbcg', can't take the weights"),
        (BY_TIME, {"families": {"baselines": {"chain": ["impute", "resample"]}}}, "'resample'"),
        (BY_TIME, {"compare": {"A": {"features": "Hb", "method": "KNE-k2"}}}, "'A' can't take"),
        (BY_GRADE, {"families": {"bedside": None}}, "'bedside' answers one"),
        (BY_GRADE, {"families": {"cox": None}}, "'Cox' is for a follow-up"),
        (BY_GRADE | {"grades": GRADES[:2]}, {}, "three or more grades"),
        (BY_GRADE | {"cutoff": 3}, {}, "give one of"),
        (BY_TIME | {"horizon": []}, {}, "'time' needs 'horizon'"),
    ],
)
def test_what_the_config_refuses(keys, settings, message):
    with pytest.raises(ValidationError, match=message):
        study_with(keys, **settings)


@pytest.mark.parametrize(
    ("pipeline", "named"),
    [
        ({"classifier": "sklearn.neighbors:KNeighborsClassifier"}, "KNeighborsClassifier"),
        ({"steps": {"more": "imblearn.over_sampling:SMOTE"}}, "'more'"),
        ({"steps": {"best": {"use": "sklearn.feature_selection:SelectKBest", "k": 2}}}, "'best'"),
    ],
)
def test_a_pipeline_that_takes_no_weights_is_refused_by_name(pipeline, named):
    study = study_with(BY_TIME, pipelines={"P": {"classifier": "sklearn.svm:SVC"} | pipeline})
    with pytest.raises(InputError, match=f"{named}.*can't take the weights"):
        try_out(study.all_families["P"], cohort_of(TIMED, **BY_TIME))


def refusal(frame, keys):
    with pytest.raises(InputError) as refused:
        check_feasible(cohort_of(frame, **keys), Demands(folds=5))
    return str(refused.value)


@pytest.mark.parametrize("horizon", [5000, 1])
def test_a_horizon_is_refused_with_one_that_would_do(horizon):
    said = refusal(TIMED, BY_TIME | {"horizon": horizon})
    other = float(said.split("'horizon: ")[1].split("'")[0])
    assert 1 < other < TIMED["Days"].max()
    check_feasible(cohort_of(TIMED, **BY_TIME | {"horizon": other}), Demands(folds=5))


def test_a_small_grade_is_refused_with_the_merge_that_would_do():
    frame = graded(200, seed=0)
    frame = frame.drop(frame.index[frame["Grade"] == "critical"][3:])
    assert "'grades: [mild, moderate, [severe, critical]]'" in refusal(frame, BY_GRADE)
    merged = cohort_of(frame, **BY_GRADE | {"grades": ["mild", "moderate", GRADES[2:]]})
    check_feasible(merged, Demands(folds=5))
    assert "critical" not in str([merged.flow, merged.public_config])


def test_a_cutoff_reads_limits_and_is_no_feature():
    frame = graded(60, seed=0).astype({"Hb": object})
    cells = ["10", "9.99", "<10", ">10", "<12", ">8", "14 H", "999", ""]
    frame.loc[:8, "Hb"] = cells
    cohort = cohort_of(frame, outcome="Hb", positive=[], cutoff=10)
    assert cohort.y.loc[:9].to_dict() == {1: 1, 2: 0, 3: 0, 4: 1, 7: 1}
    assert "Hb" not in cohort.X
    assert ("Left out: a limit that could lie on either side of the cut-off", 2) in cohort.flow


@pytest.mark.parametrize(
    ("more", "keys", "message"),
    [
        ({"Same": TIMED["Hb"] * 0.62}, {"outcome": "Hb", "positive": [], "cutoff": 10}, "'Same'"),
        ({"Same": TIMED["Days"] / 30.4}, BY_TIME, "'Same' only restates 'Days'"),
        ({"Same": TIMED["Status"] == "dead"}, BY_TIME, "'Same' only recodes"),
        ({"Days": TIMED["Days"] - 20}, BY_TIME, "before the start of follow-up"),
    ],
)
def test_what_the_table_refuses(more, keys, message):
    assert message in refusal(TIMED.assign(**more), keys)


def test_a_follow_up_from_dates_is_the_same_as_from_days():
    start = pd.Timestamp("2020-01-13") + pd.to_timedelta(TIMED.index, "D")
    end = start + pd.to_timedelta(TIMED["Days"].to_numpy(), "D")
    dated = TIMED.assign(Start=start.strftime("%d/%m/%Y"), Days=end.strftime("%d/%m/%Y"))
    assert (
        cohort_of(dated, **BY_TIME, index="Start")
        .frame()
        .equals(cohort_of(TIMED, **BY_TIME).frame())
    )
