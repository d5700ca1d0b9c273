"""Models that reveal their training patients' outcomes are marked as patient data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from tests.outcomes import GRADES, graded
from tests.support import ROOT, cohort_of, finished_study, study_of, table_of

from hemobench.data.cohorts.simulated import simulate
from hemobench.reporting.sections.report import in_brief
from hemobench.reporting.tables.cohort import saved_models
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("format-1/RF", "yes"),
        ("format-1/XGBoost", "yes"),
        ("format-1/LR", "no"),
        ("format-2/binary/GBDT", "yes"),
        ("format-2/binary/XGBoost-recalibrated", "yes"),
        ("format-2/binary/bedside-recalibrated", "no"),
        ("format-2/pipelines/Histogram", "yes"),
        ("format-2/pipelines/Trees", "yes"),
        ("format-2/pipelines/Linear", "no"),
        ("format-2/two-horizons/Cox", "no"),
    ],
)
def test_load_model_marks_stored_trees_as_patient_data(model, expected):
    assert load_model(FIXTURES / f"{model}.skops").card.holds_training_rows == expected


@pytest.fixture(scope="module")
def noise_study(tmp_path_factory):
    frame = simulate(150, seed=0, prevalence=0.5, gaps=0)[["Age", "WBC", "MCV", "Diagnosis"]]
    frame["Diagnosis"] = np.random.default_rng(0).permutation(frame["Diagnosis"].to_numpy())
    selector = {
        "use": "sklearn.feature_selection:SelectFromModel",
        "estimator": {"use": "sklearn.ensemble:RandomForestClassifier", "n_estimators": 2},
    }
    linear = "sklearn.linear_model:LogisticRegression"
    config = study_of(
        families={"bedside": None, "baselines": {"classifiers": ["RF", "XGBoost"]}},
        pipelines={"Selected": {"steps": {"forest": selector}, "classifier": linear}},
        headline="RF",
        save=["XGBoost", "Selected"],
        schemes=["2-fold"],
    )
    output_directory = tmp_path_factory.mktemp("noise")
    return frame, output_directory, finished_study(frame, output_directory, config)


@pytest.mark.parametrize("method", ["RF", "XGBoost", "bedside"])
def test_marking_matches_outcome_recovery_on_noise(noise_study, method):
    frame, output_directory, _ = noise_study
    model = load_model(output_directory / "models" / f"{method}.skops")
    auc = roc_auc_score(cohort_of(frame).y, predict(model, table_of(frame))["probability"])
    assert auc > 0.95 or auc < 0.7
    assert model.card.holds_training_rows == ("yes" if auc > 0.95 else "no")


def test_run_summary_and_report_name_model_to_share(noise_study):
    study = noise_study[2]
    (table,) = saved_models(study)
    assert "Treat RF.skops, XGBoost.skops and Selected.skops as patient data." in in_brief(study)
    assert "The model to share is bedside.skops" in in_brief(study)
    assert "Treat the random forest, XGBoost and" in table.caption
    assert "The model to share is the bedside model" in table.caption


def test_model_with_single_patient_term_is_not_offered_for_sharing(tmp_path):
    frame = simulate(80, seed=0, prevalence=0.4)[["WBC", "Diagnosis"]]
    frame["Dipstick"] = pd.Series(["positive", *["trace", "negative"] * 40])
    config = study_of(families={"baselines": {"classifiers": ["LR"]}}, schemes=["2-fold"])
    assert "The model to share" not in in_brief(finished_study(frame, tmp_path, config))


def test_study_with_several_targets_saves_additive_model_to_share(tmp_path):
    config = study_of(
        cohort={"file": "t.csv", "outcome": "Grade", "grades": [*GRADES[:2], GRADES[2:]]},
        families={"baselines": {"classifiers": ["XGBoost", "LR"], "tune_threshold": False}},
        schemes=["2-fold"],
    )
    summary = in_brief(finished_study(graded(90, seed=0), tmp_path, config))
    assert "Treat XGBoost.skops as patient data. The model to share is LR.skops" in summary
    assert load_model(tmp_path / "models" / "LR.skops").card.holds_training_rows == "no"


def test_validate_reports_recalibrated_trees_as_patient_data(command):
    directory = FIXTURES / "format-2" / "binary"
    patients = pd.read_csv(directory / "patients.csv")
    patients.assign(WBC=(patients["WBC"] * 1.05).round(2))[:70].to_csv("new.csv", index=False)
    options = ["--outcome", "Diagnosis", "--positive", "positive", "--dir", "out"]
    output = command("validate", "new.csv", "--model", directory / "XGBoost.skops", *options)
    assert "treat it as patient data" in output
    assert load_model(Path("out/recalibrated.skops")).card.holds_training_rows == "yes"
