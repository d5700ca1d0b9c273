"""Each leak is planted where there is nothing else to find, and must show on its own rung."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from tests.support import OUTCOME, InMemory, audit_of, cohort_of, finished_study, prose_of, visits

from hemobench.config.plan import Plan
from hemobench.config.study import Study
from hemobench.reporting.figures import MAKERS
from hemobench.reporting.tables import write_tables

BOTH = {"published": None, "leak_free": None}
NEAREST = {"use": "sklearn.neighbors:KNeighborsClassifier", "n_neighbors": 1}
CLAIM = {"claim": "High", "metric": "auc", "value": 0.99}
RNG = np.random.default_rng(0)
NOISE = pd.DataFrame(RNG.normal(size=(240, 6)).round(3)).add_prefix("x")
NOISE["Diagnosis"] = np.where(np.arange(240) % 4, "negative", "positive")


def tables(frame, folder, pipeline, cohort=(), **study):
    cohort = {"file": "patients.csv", **OUTCOME, **dict(cohort)}
    usual = {"cohort": cohort, "protocols": BOTH, "paper": {"claims": [CLAIM]}, "repeats": 2}
    finished = finished_study(frame, folder, audit_of(pipeline, **usual | study))
    found = {table.name: table.frame for table in write_tables(finished, folder)}
    return finished, found | {"claims": pd.read_csv(folder / "claims.csv")}


def worth(found):
    return found["ladder"].dropna(subset="added").set_index("leak added")["added"]


def test_a_step_and_a_late_column_are_each_worth_what_was_planted(tmp_path):
    frame = NOISE.assign(Stay=RNG.normal(size=240) + 4 * (NOISE["Diagnosis"] == "positive"))
    steps = {"scale": None, "copy": "imblearn.over_sampling:RandomOverSampler"}
    pipeline = {"steps": steps, "classifier": NEAREST}
    _, found = tables(frame, tmp_path, pipeline, {"after_outcome": ["Stay"]})
    scale, copy, late = worth(found)
    assert abs(scale) < 0.03 and copy > 0.25 and late > 0.05
    assert found["ladder"]["score"][0] == pytest.approx(0.5, abs=0.06)
    assert list(worth(found).index)[-1] == "'Stay' (known only after the outcome)"
    assert found["claims"]["verdict"].tolist() == ["contradicted"]


def test_a_patient_on_both_sides(tmp_path):
    frame, who = visits(60, 4, seed=0)
    frame = frame.assign(MRN=who, Diagnosis=np.where(who % 3, "negative", "positive"))
    pipeline = {"steps": {"scale": None}, "classifier": NEAREST}
    _, found = tables(frame, tmp_path, pipeline, {"patient": "MRN"})
    assert worth(found)["a patient on both sides"] > 0.35


def test_a_late_column_and_its_ratios_change_nothing_that_is_leak_free():
    cohort = {"after_outcome": ["Stay"], "ratios": {"Rate": ["x0", "Stay"]}}
    pipelines = {"Paper": {"classifier": NEAREST}, "Named": {"classifier": NEAREST}}
    pipelines["Named"]["features"] = ["Stay", "Rate", "x1"]
    study = audit_of(None, pipelines=pipelines, cohort={"file": "a", **OUTCOME, **cohort})
    stays = (
        RNG.uniform(1, 9, 240),
        1.0 + (NOISE["Diagnosis"] == "positive") + np.arange(240) / 999,
    )
    first, second = (
        InMemory(study, cohort_of(NOISE.assign(Stay=stay), **cohort)).scored() for stay in stays
    )
    assert first.predictions.equals(second.predictions)


def test_tuning_before_the_split_makes_one_choice_from_every_row(tmp_path):
    pipeline = {"classifier": NEAREST, "search": {"n_neighbors": [1, 2, 3, 4, 5, 6]}}
    pipeline |= {"search_metric": "auc"}
    _, found = tables(NOISE, tmp_path, pipeline, repeats=1)
    choices = found["choices"].groupby("protocol")["share of splits"]
    assert choices.size()["published (leaky)"] == 1 < choices.size()["leak_free"]
    assert list(worth(found).index) == ["tuning before the split"]


def test_a_search_comes_before_any_step_that_it_tunes():
    steps = {"scale": None, "pick": "sklearn.feature_selection:SelectKBest"}
    pipeline = {"steps": steps, "classifier": NEAREST, "search": {"pick.k": [1, 2]}}
    plan = Plan(audit_of(pipeline, protocols=BOTH), seed=0)
    paths = {
        run.protocol: " ".join(part.split("-")[1] for part in run.folder.split("/")[1:])
        for run in plan.runs
    }
    assert paths == {
        "leak_free": "5 features search scale pick Paper",
        "after_scale": "features scale 5 search pick Paper",
        "after_pick": "features scale search pick 5 Paper",
        "published": "features scale search pick 5 Paper",
    }


def test_a_paper_with_no_leak_is_not_called_leaky(tmp_path):
    sound = {"published": {"split_after": None}, "leak_free": None}
    pipeline = {"steps": {"scale": None}, "classifier": NEAREST}
    study, found = tables(NOISE, tmp_path, pipeline, protocols=sound)
    assert found["headline"]["source"].tolist()[1:3] == ["published", "leak_free"]
    assert "As published, ‘Paper’ has no leak." in prose_of(study)


def test_each_reading_is_what_that_config_gives_when_declared(tmp_path):
    steps = {"copy": "imblearn.over_sampling:RandomOverSampler"}
    vary = {
        "pipelines.Paper.classifier.n_neighbors": [1, 7],
        "pipelines.Paper.steps.copy": [steps["copy"], "passthrough"],
    }
    study, found = tables(NOISE, tmp_path, {"steps": steps, "classifier": NEAREST}, vary=vary)
    readings = found["readings"]
    assert readings["protocol"].value_counts().to_dict() == {"leak-free": 4, "leaky": 2}

    seven = {"steps": steps, "classifier": NEAREST | {"n_neighbors": 7}}
    alone = InMemory(audit_of(seven, protocols=BOTH, repeats=2), cohort_of(NOISE)).summary()["mean"]
    ours = readings[readings["change"].str.contains("= 7.*Random")].set_index("protocol")["score"]
    assert ours["leaky"] == pytest.approx(alone["published", "auc", "Paper"])
    assert ours["leak-free"] == pytest.approx(alone["leak_free", "auc", "Paper"])

    figures = {picture.name: picture.figure for make in MAKERS for picture in make(study)}
    (axes,) = figures["readings"].axes
    dots = [line.get_xdata()[0] for line in axes.lines if line.get_marker() in "oD"]
    assert dots == pytest.approx(readings["score"].tolist())
    short = readings["short of the paper by"].min()
    assert f"{short:.3f}, up to the paper's figure, is unexplained" in prose_of(study)
    assert Study(**study.config.model_dump(mode="json")).all_protocols == study.config.all_protocols


def test_a_figure_that_the_commoner_outcome_matches_gets_a_warning(tmp_path):
    paper = {"claims": [{"claim": "Accurate", "metric": "accuracy", "value": "74%"}]}
    bayes = {"classifier": "sklearn.naive_bayes:GaussianNB"}
    study, found = tables(NOISE, tmp_path, bayes, {"positive": "negative"}, paper=paper)
    assert found["claims"]["verdict"].tolist() == ["no better than chance"]
    assert "no better than calling everyone positive, which scores 0.750" in prose_of(study)


def test_a_step_or_a_search_that_only_a_reading_has_leaks_as_published():
    steps = [{}, {"copy": "imblearn.over_sampling:RandomOverSampler"}]
    vary = {"pipelines.Paper.steps": steps, "pipelines.Paper.search": [{}, {"p": [1, 2]}]}
    study = audit_of({"classifier": NEAREST}, protocols=BOTH, vary=vary)
    leaks = [leak.words for leak in study.leaks("published_reading_4", "Paper")]
    assert leaks == ["'copy' before the split", "tuning before the split"]


def test_the_order_of_steps_can_be_varied():
    steps = {"scale": None, "smote": "imblearn.over_sampling:SMOTE"}
    vary = {"pipelines.Paper.steps": [steps, dict(reversed(steps.items()))]}
    runs = Plan(audit_of({"steps": steps, "classifier": NEAREST}, vary=vary), seed=0).runs
    assert runs[0].folder == runs[1].folder != runs[2].folder


def test_a_formula_has_no_leak_and_wilsons_interval(tmp_path):
    frame = pd.concat([NOISE, NOISE.head(1)]).assign(MRN=[*range(240), 0])
    study, found = tables(frame, tmp_path, {"score": "x0 > 0"}, {"patient": "MRN"})
    assert "‘Paper’ has no leak" in prose_of(study)
    cleared = (NOISE.query("Diagnosis == 'negative'")["x0"] <= 0).sum()
    wilsons = binomtest(cleared, 180).proportion_ci(method="wilson")
    ours = found["performance"].iloc[0][["specificity low", "specificity high"]]
    assert ours.tolist() == pytest.approx(list(wilsons), abs=1e-3)


def test_copies_that_published_keeps_together_get_a_warning(tmp_path):
    study, _ = tables(pd.concat([NOISE] * 2), tmp_path, {"classifier": NEAREST})
    assert "240 rows repeat a patient or another row" in prose_of(study)


def test_a_model_that_calls_no_one_positive_contradicts_a_high_mcc(tmp_path):
    levels = {"brier": 0.1, "mcc": 0.9, "ppv": 0.9, "specificity": 0.99}
    claims = [{"claim": key, "metric": key, "value": value} for key, value in levels.items()]
    flat = {"steps": {"scale": None}, "classifier": {"use": "sklearn.svm:SVC", "C": 0.001}}
    study, found = tables(NOISE, tmp_path, flat, paper={"claims": claims})
    assert found["claims"]["verdict"].tolist() == [
        "not tested: Paper gives no probability",
        *["contradicted"] * 2,
        "too few patients to tell",
    ]
    text = prose_of(study)
    assert "the MCC of ‘Paper’ is 0.000" in text
    assert "nan" not in text and "Warning" not in text
