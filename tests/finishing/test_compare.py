import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from tests.support import OUTCOME, InMemory, cohort_of, finished_study, prose_of, study_of

from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError
from hemobench.models.additive import ridge_logistic, with_ones
from hemobench.reporting.tables import write_tables

pytestmark = pytest.mark.xdist_group("compare")

BEDSIDE = {"bedside": None}
RIVALS = {
    "Age and sex": {"features": ["Age", "Sex"]},
    "Best": {"best_test": True},
    "Ratio": {"score": "CRP / Lymphocytes"},
    "Rule": {"score": "Eosinophils < 0.1"},
    "Two": {"features": ["WBC", "CRP"], "method": "LR"},
    "Same": {"features": list(simulate(5, 0).columns[:-1]), "method": "bedside"},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    config = study_of(families=BEDSIDE, compare=RIVALS, repeats=2, thresholds=0.15, save=["Two"])
    return finished_study(simulate(600, seed=2), tmp_path_factory.mktemp("compare"), config)


def net_benefit(y, risk):
    acted = y[risk >= 0.15]
    return (acted.sum() - (acted == 0).sum() * 0.15 / 0.85) / len(y)


@pytest.mark.parametrize(
    ("name", "function", "sign"),
    [
        ("AUC", roc_auc_score, 1),
        ("Brier score", brier_score_loss, -1),
        ("net benefit at 15%", net_benefit, 1),
    ],
)
def test_each_gain_is_the_paired_difference_over_the_same_folds(
    study, tmp_path, name, function, sign
):
    tables = {table.name: table.frame for table in write_tables(study, tmp_path)}
    gains = tables["added_value"].set_index(["against", "metric"])
    for rival in RIVALS.keys() - ({"Rule"} if name == "Brier score" else set()):
        ours, theirs = (study.predictions(method) for method in ("bedside", rival))
        ours = ours[ours["row"].isin(theirs["row"])]
        assert np.array_equal(ours[["repeat", "fold", "row"]], theirs[["repeat", "fold", "row"]])
        values = [
            rows.groupby(["repeat", "fold"] if name == "AUC" else "repeat")
            .apply(lambda group: function(group["outcome"], group["score"]))
            .mean()
            for rows in (ours, theirs)
        ]
        line = gains.loc[rival, name]
        assert line["gain"] == pytest.approx(sign * (values[0] - values[1]))
        assert line["gain low"] < line["gain"] < line["gain high"]


def test_threshold_table_counts_give_its_rates(study, tmp_path):
    (table,) = (each for each in write_tables(study, tmp_path) if each.name == "thresholds")
    tp, fp, fn, tn = table.frame.iloc[:, 1:5].astype(float).to_numpy().T
    expected = [tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn)]
    rates = table.frame[["sensitivity", "specificity", "PPV", "NPV"]].to_numpy().T
    assert rates == pytest.approx(np.array(expected))


def test_the_three_sentences(study, tmp_path):
    said = prose_of(study)
    assert re.search("The model beat [^.]*‘Age and sex’", said)
    assert re.search(r"added under 0.02 of AUC to [^.]*‘Same’", said)
    config = study_of(families=BEDSIDE, compare={"Best": RIVALS["Best"]})
    few = finished_study(simulate(40, seed=3, prevalence=0.4), tmp_path, config)
    assert "too few patients to tell whether the model beats" in prose_of(few)


def test_the_best_test_is_chosen_inside_each_fold_and_is_no_age():
    study, ours, afterwards = study_of(families=BEDSIDE, compare={"Best": RIVALS["Best"]}), [], []
    for rng in map(np.random.default_rng, range(5)):
        tests = pd.DataFrame(rng.normal(9, 1, (120, 80)).round(2)).add_prefix("test ")
        ill = np.arange(120) % 2
        frame = tests.assign(Age=rng.normal(50 + 15 * ill, 10).round(), Diagnosis=ill)
        summary = InMemory(study, cohort_of(frame, positive=1)).summary()
        ours.append(summary["mean"]["leak_free", "auc", "Best"])
        afterwards.append(max(roc_auc_score(ill, values) for _, values in tests.items()))
    assert np.mean(ours) < 0.56 < 0.6 < np.mean(afterwards)


def test_the_same_patients_get_the_same_folds_whatever_the_features():
    frame = simulate(90, seed=0, gaps=0).assign(WBC=lambda rows: rows["WBC"].round())
    frame = pd.concat([frame, frame.head(4).assign(Age=33)])
    folds = [
        InMemory(study_of(families=BEDSIDE), cohort_of(frame, **keys)).scored().predictions
        for keys in ({}, {"features": ["Sex", "WBC"]}, {"exclude": ["CRP", "Age"]})
    ]
    assert all(each[["fold", "row"]].equals(folds[0][["fold", "row"]]) for each in folds)


@pytest.mark.parametrize("columns", [4, 200])
def test_the_solver_is_scikit_learns_ridge(columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, columns))
    y = 1 * (X[:, 0] > 0)  # The classes separate.
    theirs = LogisticRegression(C=0.5, tol=1e-10).fit(X, y)
    ours = ridge_logistic(with_ones(X), y, np.ones(len(y)), np.array([0] + [2] * columns))
    assert ours == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-4)


@pytest.mark.parametrize(
    ("keep", "rule"),
    [
        ({"Age": [">= 40", "<65"]}, "40 <= Age < 65"),
        ({"Sex": "Female", "Age": "≤ 60"}, "Sex != 'male' and Age <= 60"),
    ],
)
def test_keep_restricts_the_rows_and_the_flow_counts_the_rest(keep, rule):
    frame = simulate(300, seed=0)
    frame.loc[:20, "Sex"] = frame.loc[:20, "Sex"].replace({"female": "F"})
    frame.loc[:3, "Age"] = np.nan
    cohort, wanted = cohort_of(frame, keep=keep), frame.query(rule)
    assert list(cohort.y.index) == list(wanted.index + 1)
    assert sum(rows for step, rows in cohort.flow if "Left out: '" in step) == 300 - len(wanted)


@pytest.mark.parametrize(
    ("keep", "message"),
    [
        ({"Sex": "femal"}, "Did you mean 'female'"),
        ({"Sex": "> 1"}, "no numbers"),
        ({"Age": "> 900"}, "meets 'keep'"),
    ],
)
def test_a_keep_that_fits_no_row_is_refused(keep, message):
    with pytest.raises(InputError, match=message):
        cohort_of(simulate(60, seed=0), keep=keep)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"compare": {"A": {"score": "open('x')"}}}, "calls something other"),
        ({"compare": {"A": {"features": "Age", "method": "recomended"}}}, "mean 'recommended'"),
        ({"compare": {"A": {"features": "Age", "score": "Age"}}}, "give one of"),
        ({"compare": {"LR": {"features": "Age"}}}, "no other method has"),
        ({"panel": {"always": "Age", "tests": {"T": ["Age"]}}}, "listed twice"),
        ({"panel": {"tests": {"T": ["Hb"]}, "costs": {"Hb": 2}}}, "not ordered alone"),
        ({"families": {"bedside": {"chain": ["impute", "resample"]}}}, "can't after resampling"),
        ({"cohort": {"file": "a", **OUTCOME, "keep": {"Age": [">1", 5]}}}, "values or limits"),
    ],
)
def test_mistakes_in_the_config(keys, message):
    with pytest.raises(ValueError, match=message):
        study_of(**keys)


def test_a_score_with_the_wrong_sign_is_no_win_and_a_rival_that_leads_is_shuffled(tmp_path):
    rivals = {"Age": {"features": "Age"}, "Wrong": {"score": "Lymphocytes"}}
    protocols = {"leak_free": None, "leak_free_shuffled": None}
    config = study_of(families=BEDSIDE, compare=rivals, headline="Age", protocols=protocols)
    text = prose_of(finished_study(simulate(400, seed=0), tmp_path, config))
    assert "worse than guessing, so it is not compared" in text
    assert "As a control" in text
