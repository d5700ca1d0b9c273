"""Model files and archives store no rare value, and an archive's config reproduces its tables."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.outcomes import graded
from tests.support import OUTCOME, cohort_of, finished_study, study_of, table_of

from hemobench.config.cohort import CohortConfig
from hemobench.config.load import parse_config
from hemobench.data.cohort import build_cohort
from hemobench.data.cohorts.simulated import simulate
from hemobench.data.public_config import INCOMPLETE_LINE
from hemobench.errors import InputError
from hemobench.reporting.archive import write_archive
from hemobench.reporting.tables import write_tables
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import check_unlisted_categories, predict, score_table

MARKER = "zq"
"""Every rare value in these tables contains it."""
ROW_COUNT = 120


def make_column(common_values, rare_values):
    column = np.resize(np.array(common_values, object), ROW_COUNT)
    column[: len(rare_values)] = rare_values
    return np.random.default_rng(len(rare_values)).permutation(column)


def simulate_patients():
    frame = simulate(ROW_COUNT, seed=0, prevalence=0.4)[["Age", "WBC", "CRP", "Diagnosis"]]
    frame = frame.astype({"WBC": object})
    frame.loc[:2, "WBC"] = "zq interference"
    return frame.assign(
        Disease=make_column(["Asthma", "COPD"], [f"Zq{letter}" for letter in "abcdef" * 3]),
        Ward=make_column(["north", "south"], ["zq wing"] * 2),
        Code=make_column([11, 12, 13], [70707]),
        Job=make_column(["clerk", "nurse"], ["zq pilot"] * 4),
        Discharge=make_column(["home", "hostel"], ["zq prison", "zq ship"] * 3),
    )


def read_archive(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    columns = {name: {} for name in ("Age", "WBC", "CRP", "Disease", "Ward", "Discharge")}
    columns["Code"] = {"type": "category"}
    columns["Job"] = {"role": "ignore", "values": ["clerk", "nurse", "zq pilot"]}
    steps = {"fill": "sklearn.impute:SimpleImputer", "scale": None}
    config = study_of(
        cohort={"file": "t.csv", **OUTCOME, "columns": columns, "after_outcome": ["Discharge"]},
        families={"bedside": None, "baselines": {"classifiers": ["LR"], "tune_threshold": False}},
        pipelines={"Bayes": {"steps": steps, "classifier": "sklearn.naive_bayes:GaussianNB"}},
        compare={"Formula": {"score": "Age + 50 * (Disease == 'other')"}},
        steps={"impute": {"rounds": 1}},
        schemes=["2-fold"],
        subgroups=["Disease", "Job"],
        headline="bedside",
        save=["LR", "Bayes", "Formula"],
    )
    output_directory = tmp_path_factory.mktemp("rare")
    return output_directory, finished_study(simulate_patients(), output_directory, config)


@pytest.mark.parametrize("method", ["bedside", "LR", "Bayes", "Formula"])
def test_model_file_stores_no_rare_value(study, method):
    members = read_archive(study[0] / "models" / f"{method}.skops")
    text = members["schema.json"].decode().lower()
    assert "asthma" in text
    assert MARKER not in text
    assert '\\"70707\\"' not in text
    for name, data in members.items():
        assert MARKER.encode("utf-32-le") not in data.lower(), name


def test_predict_pools_rare_and_unseen_categories(study):
    model = load_model(study[0] / "models" / "LR.skops")
    diseases = ["other", "Zqa", "Measles", None, "not known", "asthma"]
    patients = simulate_patients().iloc[[10] * 6].assign(Disease=diseases)
    output = predict(model, table_of(patients))
    other, rare, unseen, blank, unknown, common = output["probability"]
    assert other == rare == unseen != blank == unknown
    assert other != common
    assert output["note"].str.contains("counts as 'other'").tolist() == [0, 1, 1, 0, 0, 0]


def test_saved_model_reads_training_table_as_the_study_did(study):
    model = load_model(study[0] / "models" / "LR.skops")
    scored = score_table(model, table_of(simulate_patients()))
    pd.testing.assert_frame_equal(scored.features.X, study[1].cohort.X)
    check_unlisted_categories(scored, model.card, confirmed=[])


def test_validate_rejects_other_spellings(study, command):
    simulate_patients()[:90].replace("COPD", "BPCO").to_csv("new.csv", index=False)
    options = ["--model", study[0] / "models" / "LR.skops", "--dir", "out"]
    options += ["--outcome", "Diagnosis", "--positive", "positive"]
    assert "'Disease' matches none" in command("validate", "new.csv", *options, fails=True)


def test_check_unlisted_categories_rejects_other_spellings(study):
    model = load_model(study[0] / "models" / "LR.skops")
    scored = score_table(model, table_of(simulate_patients().replace("COPD", "BPCO")))
    with pytest.raises(InputError, match="'Disease' matches none.*In training, 15% was 'other'"):
        check_unlisted_categories(scored, model.card, confirmed=[])
    check_unlisted_categories(scored, model.card, confirmed=["Disease"])


def test_archived_config_reproduces_tables(study, tmp_path):
    original = study[1]
    config = {"studies": {"s": original.config.model_dump(mode="json")}}
    cohorts = [original.cohort.public_config]
    write_archive(tmp_path / "archive.zip", config, {"s": {}}, cohorts, {"python": "3"})
    text = read_archive(tmp_path / "archive.zip")["config.yaml"].decode()
    assert MARKER not in text.lower()
    assert "70707" not in text
    assert INCOMPLETE_LINE.split(",")[0] not in " ".join(text.split())

    archived = parse_config(yaml.safe_load(text)).studies["s"]
    rerun = finished_study(simulate_patients(), tmp_path, archived)
    tables = {}
    for name, results in {"original": original, "rerun": rerun}.items():
        write_tables(results, tmp_path / name)
        tables[name] = {path.name: path.read_text() for path in (tmp_path / name).glob("*.csv")}
    assert {"summary.csv", "table_1.csv", "subgroups.csv"} <= tables["original"].keys()
    assert tables["rerun"] == tables["original"]
    pd.testing.assert_frame_equal(rerun.cohort.late, original.cohort.late)


@settings(max_examples=12)
@given(st.lists(st.integers(1, 6), max_size=4), st.sampled_from(["west", "Other"]))
def test_public_config_builds_same_features(patient_counts, third_ward):
    names = [f"{MARKER if n < 5 else 'unit'} {'abcd'[i]}" for i, n in enumerate(patient_counts)]
    wards = make_column(["north", "south", third_ward], np.repeat(names, patient_counts).tolist())
    frame = simulate_patients()[["Age", "CRP", "Diagnosis"]].assign(Ward=wards)
    cohort = cohort_of(frame)
    assert MARKER not in str(cohort.public_config)
    rebuilt = build_cohort([table_of(frame)], CohortConfig(**cohort.public_config))
    pd.testing.assert_frame_equal(rebuilt.X, cohort.X)


def test_withheld_spelling_of_common_category_is_reported():
    frame = simulate_patients()[["CRP", "Ward", "Diagnosis"]]
    values = {"north": ["zq wing", "nord"], "south": []}
    line = cohort_of(frame, columns={"CRP": {}, "Ward": {"values": values}}).public_config[
        "columns"
    ]
    # 'nord' is in no row, so it is kept for new tables.
    assert line["Ward"]["values"] == {"north": ["nord"], "south": []}
    assert line["Ward"]["doubt"] == INCOMPLETE_LINE


@pytest.mark.parametrize(
    "outcome",
    [
        {"positive": ["severe", "zq a", "zq b"], "negative": ["mild", "moderate"]},
        {"positive": ["severe"], "negative": ["mild", "moderate"], "leave_out": ["zq a", "zq b"]},
        {"positive": [], "grades": ["mild", "moderate", ["severe", "zq a", "zq b"]]},
    ],
)
def test_public_config_restores_withheld_outcomes(outcome):
    frame = graded(ROW_COUNT, seed=0).replace("critical", "severe")
    frame.loc[:3, "Grade"] = ["zq a", "zq b"] * 2
    cohort = cohort_of(frame, outcome="Grade", **outcome)
    assert MARKER not in str([cohort.public_config, cohort.outcome])
    config = CohortConfig(**cohort.public_config)
    rebuilt = build_cohort([table_of(frame)], config)
    assert rebuilt.answers.value.equals(cohort.answers.value)
    assert rebuilt.public_config == cohort.public_config


def test_public_config_keeps_common_spelling_of_external_file():
    first = simulate_patients()[["Age", "CRP", "Ward", "Diagnosis"]]
    second = simulate(60, seed=1)[["Age", "CRP", "Diagnosis"]]
    second["Ward"] = ["zq annexe", *["nord"] * 30, *["south"] * 29]
    tables = [table_of(first), table_of(second)]
    tables[1].number_rows_after(len(first))
    values = {"north": ["nord", "zq annexe"], "south": []}
    columns = {"Age": {}, "CRP": {}, "Ward": {"values": values}}
    config = CohortConfig(file="a.csv", external={"file": "b.csv"}, columns=columns, **OUTCOME)
    line = build_cohort(tables, config).public_config["columns"]["Ward"]
    assert line["values"] == {"north": ["nord"], "south": []}
