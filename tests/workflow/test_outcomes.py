"""Each kind of outcome through the installed command, from init to validate."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.outcomes import GRADES, TESTS, export, followed, graded
from tests.workflow import hemobench


def run(folder, *options, after=()):
    hemobench("init", "t.csv", *options, "--repeats", 1, "--name", "s", cwd=folder)
    hemobench("run", ".", "--cores", 1, *after, cwd=folder)
    return folder / "results" / "s"


@pytest.mark.parametrize("kind", ["grades", "classes"])
def test_grades_and_classes(tmp_path, command, kind):
    graded(150, seed=0).to_csv("t.csv", index=False)
    graded(200, seed=1).to_csv("new.csv", index=False)
    names = [*GRADES[:2], "severe or critical"]
    results = run(tmp_path, "--outcome", "Grade", f"--{kind}", ",".join(names))
    questions = names if kind == "classes" else [f"at least {name}" for name in names[1:]]
    summary, rows = (pd.read_csv(results / n) for n in ("tables/summary.csv", "predictions.csv.gz"))
    assert list(summary.iloc[:, -1].unique()) == [*questions, "overall"]
    assert (rows.columns[-1], list(rows["question"].unique())) == ("question", questions)
    assert pd.read_csv(results / "tables/confusion.csv").iloc[:, 1:].sum(axis=None) == 150

    model = results / "models/recommended.skops"
    command("validate", "new.csv", "--model", model, "--outcome", "Grade", "--dir", "v")
    for each in ("v/recalibrated.skops", model):
        command("predict", each, "new.csv", "--out", "out.csv")
        risks = pd.read_csv("out.csv")[[f"probability_{name}" for name in names]].to_numpy()
        assert risks.min() >= 0
        assert risks.sum(axis=1) == pytest.approx(1)
        assert pd.read_csv("out.csv")["predicted"].tolist() == [names[at] for at in risks.argmax(1)]
    true = graded(200, seed=1)["Grade"].map(GRADES.index).clip(upper=2)
    validated = pd.read_csv("v/tables/summary.csv").set_index(["question", "metric"])["mean"]
    assert validated["overall", "accuracy"] == pytest.approx((risks.argmax(1) == true).mean())
    swapped = ["--outcome", "Grade", f"--{kind}", ",".join(names[::-1]), "--dir", "v"]
    assert "order" in command("validate", "new.csv", "--model", model, *swapped, fails=True)


def test_two_horizons(tmp_path, command):
    for name, seed in (("t.csv", 0), ("new.csv", 1)):
        followed(300, seed).drop(columns="Truth").to_csv(name, index=False)
    outcome = ["--outcome", "Status", "--positive", "dead"]
    results = run(tmp_path, *outcome, "--time", "Days", "--horizon", "180,365")
    assert "median follow-up" in (results / "report.html").read_text("utf-8")
    assert "Cox" in set(pd.read_csv(results / "tables/summary.csv")["method"])
    model = ["--model", results / "models/recommended.skops"]
    command("predict", model[1], "new.csv", "--out", "out.csv")
    out = pd.read_csv("out.csv")
    assert (out["probability_180"] <= out["probability_365"]).all()
    validate = ["validate", "new.csv", *model, *outcome, "--dir", "v"]
    assert "--horizon" in command(*validate, fails=True)
    command(*validate, "--time", "Days", "--horizon", "180,365")
    found = pd.read_csv("v/tables/summary.csv").set_index(["question", "metric"])["mean"]
    new = followed(300, 1)
    seen = (new["Status"] == "dead") | (new["Days"] >= 365)
    assert found["by 365 days", "auc"] == pytest.approx(
        roc_auc_score(new["Truth"][seen] <= 365, out["probability_365"][seen]), abs=0.04
    )


def test_a_follow_up_from_an_export(tmp_path, command):
    for names, seed in ((("t.csv", "p.csv"), 0), (("new.csv", "new-p.csv"), 1)):
        for frame, name in zip(export(200, seed), names, strict=True):
            frame.drop(columns="Hours", errors="ignore").to_csv(name, index=False)
    outcome = ["--outcome", "Died", "--positive", "yes", "--time", "Discharged", "--horizon", "20"]
    layout = ["--long", "Test,Value", "--index", "Admitted", "--window", "-1d,48h", "--take", "max"]
    results = run(
        tmp_path, *outcome, *layout, "--outcomes", tmp_path / "p.csv", after=["--", "publish"]
    )
    assert (results / "calculator.html").exists()
    with zipfile.ZipFile(results.parent / "hemobench-results.zip") as archive:
        assert str(tmp_path) not in archive.read("config.yaml").decode()

    def risks(file, *options):
        command("predict", results / "models/recommended.skops", file, "--out", "o.csv", *options)
        return pd.read_csv("o.csv").dropna(subset="probability").set_index("MRN")

    long, people = export(200, seed=1)
    together = risks("new.csv", "--outcomes", "new-p.csv")["probability"]
    by_hand = long.query("Hours < 48").pivot_table("Value", "MRN", "Test", aggfunc="max")[TESTS]
    by_hand.join(people.set_index("MRN")["Age"]).to_csv("wide.csv")
    assert np.allclose(risks("wide.csv")["probability"], together)
    one = long.query("MRN == 'H1007'").drop(columns="Hours")
    one.to_csv("one.csv", index=False)
    assert risks("one.csv", "--outcomes", "new-p.csv")["probability"].item() == together["H1007"]
    one.query("Test != 'Urea'").to_csv("one.csv", index=False)
    assert "blank: 'Urea'" in risks("one.csv", "--outcomes", "new-p.csv")["note"].item()
    one.replace({"Urea": "BUN"}).to_csv("one.csv", index=False)
    model = results / "models/bedside.skops"
    words = ["predict", results / "models/recommended.skops", "one.csv", "--out", "o.csv"]
    assert "'BUN'" in command(*words, "--outcomes", "new-p.csv", fails=True)
    options = [*outcome, "--outcomes", "new-p.csv", "--dir", "v"]
    assert "200 patients" in command("validate", "new.csv", "--model", model, *options)
