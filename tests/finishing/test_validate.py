import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn import metrics as sk
from tests.support import ROOT, finished_study, study_of

from hemobench.data.cohorts.simulated import simulate
from hemobench.reporting.validation.findings import are_too_many

OLD = ROOT / "tests" / "fixtures" / "format-1"
OUTCOME = ["--outcome", "Diagnosis", "--positive", "positive"]


def summary(folder="out"):
    return pd.read_csv(f"{folder}/tables/summary.csv").set_index("metric")


def simulate_format_1_patients(patient_count=60, seed=11):
    """Return new patients with the columns of the format 1 fixtures."""
    training = pd.read_csv(OLD / "patients.csv")
    frame = training.sample(patient_count, replace=True, random_state=seed, ignore_index=True)
    numbers = ["Age", "Leukocytes", "Neutrophils", "Lymphocytes", "CRP"]
    noise = np.random.default_rng(seed).normal(1, 0.1, (patient_count, len(numbers)))
    bounds = training[numbers].quantile([0.02, 0.98])
    frame[numbers] = (frame[numbers] * noise).clip(*bounds.to_numpy()).round(2)
    return frame.assign(MRN=[f"N{2000 + index}" for index in frame.index])


def risks(rows=600, seed=0):
    """Risks that are too low by 1 in the log odds, and twice too extreme."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(-0.5, 1.2, rows)
    outcomes = np.where(rng.random(rows) < expit(truth), "positive", "negative")
    ages = rng.integers(20, 90, rows)
    return pd.DataFrame({"Risk": expit(2 * truth - 1).round(6), "Diagnosis": outcomes, "Age": ages})


def test_the_published_values_for_adnex(command, real_data):
    options = ["--outcome", "Outcome1", "--positive", "1", "--threshold", "0.1", "--dir", "out"]
    command("validate", real_data / "clinical" / "adnex.txt", "--risk", "pmalwo", *options)
    published = {
        **{"auc": "0.9114", "brier": "0.1326", "observed_over_expected": "1.228"},
        **{"calibration_intercept": "0.810", "calibration_slope": "0.93", "mcc": "0.6246"},
        **{"sensitivity": "0.9539", "specificity": "0.6435", "net_benefit_0.1": "0.4427"},
    }
    ours = {key: f"{summary()['mean'][key]:.{len(text) - 2}f}" for key, text in published.items()}
    assert ours == published
    recalibrated = (
        pd.read_csv("out/tables/recalibration.csv").set_index("metric").loc["Brier score"]
    )
    assert round(recalibrated["apparent"], 3) == 0.118 < recalibrated["cross-validated"] < 0.12


@pytest.mark.parametrize("method", ["recommended", "SVM", "KNE-k2"])
def test_a_model_of_format_1_gets_what_scikit_learn_makes_of_predicts_scores(command, method):
    model, file = shutil.copy(OLD / f"{method}.skops", "m.skops"), "new.csv"
    simulate_format_1_patients().to_csv(file, index=False)
    said = command("validate", file, "--model", model, *OUTCOME, "--dir", "out")
    assert "can't rule out that some of these patients were in the model's training set" in said
    assert (OLD / f"{method}.skops").read_bytes() == Path(model).read_bytes()
    assert list(summary()) == ["protocol", "scheme", "method", "mean", "sd", "ci_low", "ci_high"]
    assert set(summary()["scheme"]) == {"external"}

    command("predict", model, file, "--out", "before.csv")
    command("predict", "out/recalibrated.skops", file, "--out", "after.csv")
    before, after = pd.read_csv("before.csv"), pd.read_csv("after.csv")
    y = pd.read_csv(file)["Diagnosis"] == "positive"
    assert summary()["mean"]["auc"] == pytest.approx(sk.roc_auc_score(y, before.iloc[:, -3]))
    assert summary()["mean"]["mcc"] == pytest.approx(sk.matthews_corrcoef(y, before["predicted"]))
    assert after["predicted"].equals(before["predicted"])
    assert after["probability"].mean() == pytest.approx(y.mean(), abs=0.02)


def test_a_known_miscalibration_is_named_and_undone(command):
    risks(3000).to_csv("t.csv", index=False)
    said = command("validate", "t.csv", "--risk", "Risk", *OUTCOME, "--dir", "out")
    assert "too low on average and too extreme" in said
    assert "1,199 (40%) had the outcome" in said
    risks(50, seed=1).to_csv("new.csv", index=False)
    command("predict", "out/recalibrated.skops", "new.csv", "--out", "scores.csv")
    truth = expit((logit(risks(50, seed=1)["Risk"]) + 1) / 2)
    assert np.allclose(pd.read_csv("scores.csv")["probability"], truth, atol=0.03)


def test_the_same_risks_as_people_save_them(command):
    frame = risks()
    frame.to_csv("t.csv", index=False)
    command("validate", "t.csv", "--risk", "Risk", *OUTCOME, "--dir", "plain")
    percent = frame.assign(Risk=(100 * frame["Risk"]).round(4)).rename(columns={"Risk": "Risk (%)"})
    percent.to_csv("t.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    command("validate", "t.csv", "--risk", "Risk (%)", *OUTCOME, "--dir", "out")
    assert np.allclose(summary()["mean"], summary("plain")["mean"], atol=1e-5)


def test_a_patients_rows_count_once_and_subgroups_have_their_own(command):
    frame = risks(200).assign(MRN=[f"zq{row}" for row in range(200)])
    frame.to_csv("once.csv", index=False)
    pd.concat([frame] * 3).to_csv("t.csv", index=False)
    words = ["--risk", "Risk", *OUTCOME, "--patient", "MRN", "--keep", "Age>=30"]
    command("validate", "once.csv", *words, "--dir", "once")
    command("validate", "t.csv", *words, "--subgroups", "Age:60", "--dir", "out")
    assert np.allclose(summary()["ci_low"], summary("once")["ci_low"], atol=1e-6)
    old, line = frame.query("Age >= 60"), pd.read_csv("out/tables/subgroups.csv").iloc[1]
    assert line["auc"] == pytest.approx(sk.roc_auc_score(old["Diagnosis"], old["Risk"]))
    assert pd.read_csv("out/tables/flow.csv")["rows"][1] == 3 * (frame["Age"] < 30).sum()
    assert not [file for file in Path("out/tables").iterdir() if "zq" in file.read_text()]


def test_how_the_patients_differ(command):
    frame = simulate(200, seed=3)
    frame.assign(Age=frame["Age"] + 15).to_csv("t.csv", index=False)
    model = ROOT / "tests" / "fixtures" / "recommended-1.skops"
    said = command("validate", "t.csv", "--model", model, *OUTCOME, "--dir", "out")
    assert "The median of Age has moved" in said
    assert "40 positive and 160 negative patients" in said
    here = pd.read_csv("out/tables/shift.csv").set_index("feature")["here"]
    assert here["Age"] == frame["Age"].median() + 15


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--risk", "Age"], "A risk lies from 0 to 1"),
        (["--risk", "Rsik"], "Did you mean 'Risk'"),
        (["--risk", "Risk", "--subgroups", "Sex"], "no column 'Sex'"),
        (["--risk", "Risk", "--keep", "Age>85"], "The minimum is 5"),
        (["--risk", "Risk", "--keep", "Age>99"], "meets --keep"),
        (["--risk", "Risk", "--keep", "adults"], "takes a condition"),
        (["--model", OLD / "LR.skops"], "no column"),
    ],
)
def test_a_refusal_writes_nothing(command, tmp_path, words, message):
    risks(100).to_csv("t.csv", index=False)
    assert message in command("validate", "t.csv", *words, *OUTCOME, "--dir", "out", fails=True)
    assert not (tmp_path / "out").exists()


def test_only_an_earlier_validation_is_replaced_and_never_the_model(command, tmp_path):
    risks(100).to_csv("t.csv", index=False)
    words = ["validate", "t.csv", *OUTCOME, "--dir", "out"]
    command(*words, "--risk", "Risk", "--subgroups", "Age")
    (tmp_path / "out/tables/notes.csv").write_text("mine")
    command(*words, "--risk", "Risk")
    assert (tmp_path / "out/tables/notes.csv").exists()
    assert not (tmp_path / "out/tables/subgroups.csv").exists()
    assert "would overwrite" in command(*words, "--model", "out/recalibrated.skops", fails=True)
    (tmp_path / "out/tables/recalibration.csv").unlink()
    assert "Only an earlier validation" in command(*words, "--risk", "Risk", fails=True)


def test_units_and_spellings_are_checked_in_the_rows_that_are_kept(command):
    frame, model = simulate(400, seed=3), ROOT / "tests" / "fixtures" / "recommended-1.skops"
    frame["Site"] = np.where(frame.index < 330, "a", "b")
    words = ["validate", "t.csv", "--model", model, *OUTCOME, "--keep", "Site=b", "--dir", "out"]
    frame.assign(WBC=frame["WBC"] * np.where(frame.index < 330, 1, 10)).to_csv("t.csv")
    assert "other units" in command(*words, fails=True)
    frame.replace({"male": "gentleman"}).to_csv("t.csv")
    assert "of the column 'Sex'" in command(*words, fails=True)
    assert "35 cells of 'Sex', taken as missing" in command(*words, "--confirm", "Sex")


def test_small_percentages_are_never_taken_for_fractions(command):
    frame = risks(200)
    frame.rename(columns={"Risk": "Risk %"}).to_csv("t.csv", index=False)
    words = ["validate", "t.csv", *OUTCOME, "--dir", "out", "--risk"]
    assert "no risk is over 1" in command(*words, "Risk %", fails=True)
    frame.assign(Risk=frame["Risk"].map("{:.4f}%".format)).to_csv("t.csv", index=False)
    command(*words, "Risk")
    ratio = (frame["Diagnosis"] == "positive").sum() / (frame["Risk"].sum() / 100)
    assert summary()["mean"]["observed_over_expected"] == pytest.approx(ratio, rel=1e-3)


def test_reversed_risks_get_no_recalibrated_model(command, tmp_path):
    risks().assign(Risk=lambda rows: (1 - rows["Risk"]).round(6)).to_csv("t.csv", index=False)
    said = command("validate", "t.csv", "--risk", "Risk", *OUTCOME, "--dir", "out")
    assert "worse than guessing" in said and "too extreme" not in said
    assert not (tmp_path / "out" / "recalibrated.skops").exists()


def test_one_patients_outcome_is_named_nowhere(command):
    frame = risks()
    frame.loc[frame["Diagnosis"].eq("negative").idxmax(), "Diagnosis"] = "moved to a hospice"
    frame.to_csv("t.csv", index=False)
    others = ["--negative", "negative", "--negative", "moved to a hospice"]
    said = command("validate", "t.csv", "--risk", "Risk", *OUTCOME, *others, "--dir", "out")
    texts = [path.read_text() for path in (Path("out/report.html"), *Path("out/tables").iterdir())]
    assert "600 patients" in said and "TRIPOD+AI" in texts[0]
    assert not [text for text in texts if "hospice" in text]
    assert b"hospice" not in Path("out/recalibrated.skops").read_bytes()


def test_patients_unlike_the_models_own_and_harm_are_limits(command):
    frame = simulate_format_1_patients().fillna({"Age": 50})
    frame.to_csv("same.csv", index=False)
    frame.assign(Age=frame["Age"].mask(frame.index % 4 == 0, 9)).to_csv("young.csv", index=False)
    for name in ("same", "young"):
        model = OLD / "recommended.skops"
        said = command("validate", f"{name}.csv", "--model", model, *OUTCOME, "--dir", name)
        assert ("In 25% of those with a value, 'Age' lies outside" in said) == (name == "young")
    risks().assign(Risk=lambda each: each["Risk"] / 20).to_csv("low.csv", index=False)
    said = command("validate", "low.csv", "--risk", "Risk", *OUTCOME, "--dir", "low")
    assert "too low in these patients" in said
    assert "less net benefit than acting on everyone" in said


@pytest.mark.parametrize(("in_training", "patients"), [(30, 50), (30, 2000), (100, 200), (500, 60)])
def test_patients_like_the_models_own_are_seldom_said_to_lie_outside(in_training, patients):
    rng, predictors = np.random.default_rng(0), 10

    def share_warned(shift):
        old = rng.normal(size=(200, predictors, in_training))
        new = rng.normal(size=(200, predictors, patients))
        new[:, 0] += shift
        counts = ((new < old.min(2, keepdims=True)) | (new > old.max(2, keepdims=True))).sum(2)
        said = {n: are_too_many(n, patients, in_training, predictors) for n in np.unique(counts)}
        return np.vectorize(said.get)(counts).any(axis=1).mean()

    assert share_warned(shift=0) <= 0.08
    assert share_warned(shift=3) >= 0.9


def test_one_patient_with_many_rows_outside_the_training_range_is_no_warning(command):
    frame = simulate_format_1_patients().dropna()
    frame = frame.assign(Who=np.arange(500, 500 + len(frame)))
    frame.loc[frame.index[:20], ["Who", "Age", "Diagnosis"]] = 499, 9, "positive"
    frame.to_csv("t.csv", index=False)
    model = ["--model", OLD / "recommended.skops", "--often-tested", "keep"]
    said = command("validate", "t.csv", *model, *OUTCOME, "--patient", "Who", "--dir", "out")
    assert "AUC" in said
    assert "lies outside" not in said


def test_draws_on_several_days_get_advice_that_validate_can_follow(command):
    frame = risks(200).assign(MRN=np.arange(500, 700))
    days = [frame.assign(**{"Sample date": day}) for day in ("2024-03-14", "2024-03-19")]
    days[1]["Risk"] /= 2
    pd.concat(days).to_csv("t.csv", index=False)
    words = ["validate", "t.csv", "--risk", "Risk", *OUTCOME, "--patient", "MRN", "--dir", "out"]
    assert "give --every-row" in command(*words)
    assert "several days" not in command(*words, "--every-row")


def test_a_category_that_is_much_commoner_here_is_named(command):
    frame = simulate_format_1_patients()
    frame.to_csv("own.csv", index=False)
    frame.assign(Sex=frame["Sex"].mask(frame.index % 4 > 0, "male")).to_csv("men.csv", index=False)
    config = study_of(
        cohort={"file": "t.csv", "outcome": "Diagnosis", "positive": "positive"},
        families={"recommended": None},
    )
    training = pd.read_csv(OLD / "patients.csv", usecols=["Sex", "Age", "CRP", "Diagnosis"])
    finished_study(training, Path.cwd(), config)
    for name in ("own", "men"):
        command(
            "validate",
            f"{name}.csv",
            "--model",
            "models/recommended.skops",
            *OUTCOME,
            "--dir",
            name,
        )
        page = Path(name, "report.html").read_text()
        assert ("‘Sex: male’ is commoner here" in page) == (name == "men")


def test_a_category_that_was_rare_in_training_is_not_called_blank(command):
    frame = simulate(400, seed=0, prevalence=0.4)[["Age", "CRP", "Diagnosis"]]
    is_ill = frame["Diagnosis"] == "positive"
    frame["Dipstick"] = np.where(is_ill ^ (frame.index % 7 == 0), "trace", "negative")
    frame[200:].replace({"trace": "positive"}).to_csv("new.csv", index=False)
    frame = frame[:200]
    frame.loc[is_ill.idxmax(), "Dipstick"] = "positive"
    finished_study(frame, Path.cwd(), study_of(families={"bedside": None}))
    command("validate", "new.csv", "--model", "models/bedside.skops", *OUTCOME, "--dir", "out")
    page = Path("out/report.html").read_text()
    assert "a category that was too rare in training" in page
    assert "commoner here" not in page
    assert "another name" not in page
    assert "AUC" not in set(pd.read_csv("out/tables/recalibration.csv")["metric"])
