"""What is published says only what the run knows, and nothing of any one patient."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from tests.support import OUTCOME, finished_study, prose_of, study_of, table_of, visits

from hemobench.config.load import parse_config
from hemobench.data.cohorts.simulated import simulate
from hemobench.data.privacy import telling_cells
from hemobench.families.bedside.pages import calculator
from hemobench.reporting.archive import write_archive
from hemobench.reporting.figures import write_figures
from hemobench.reporting.page import render
from hemobench.reporting.sections.report import report_of
from hemobench.reporting.tables import write_tables
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict
from hemobench.stages.facts import Chosen


def results_of(frame, folder, subgroups=(), **cohort_keys):
    study = study_of(
        cohort={"file": "patients.csv", **OUTCOME, **cohort_keys},
        families={"baselines": {"classifiers": ["LR"], "tune_threshold": False}},
        steps={"impute": {"rounds": 1}},
        schemes=["2-fold"],
        subgroups=list(subgroups),
    )
    return finished_study(frame, folder, study)


def prose(results):
    return prose_of(results)


def archive_of(results, folder, with_figures):
    study = folder / "s"
    tables = write_tables(results, study / "stages/tables")
    figures = write_figures(results, study / "stages/figures") if with_figures else []
    (study / "report.html").write_text(
        render(report_of(results, [*figures, *tables]), study / "stages/figures")
    )
    config = {"studies": {"s": results.config.model_dump(mode="json")}}
    write_archive(
        folder / "all.zip", config, {"s": {}}, [results.cohort.public_config], {"python": "3"}
    )
    with zipfile.ZipFile(io.BytesIO((folder / "all.zip").read_bytes())) as archive:
        return {name: archive.read(name).decode(errors="ignore") for name in archive.namelist()}


PLACES = ["Ward", "Note", "Name", "WBC", "Diagnosis", "Sex"]


@settings(max_examples=6, phases=[Phase.generate])  # Shrinking would take minutes.
@given(st.permutations(range(40)), st.integers(1, 4), st.text("bcdfgk", min_size=2, max_size=4))
def test_no_rare_text_appears_in_the_archive(tmp_path_factory, order, sharing, word):
    """Each secret is in every row of up to four patients, who have three rows each."""
    frame, who = visits(40, 3, seed=0)
    frame = frame.assign(
        x=who + 7000,
        Ward=np.array(["north", "south"])[who % 2],
        Note="",
        Name=[f"zq{word} {'abcdefgh'[n // 5]}{'lmnop'[n % 5]}" for n in who],
    ).astype(object)
    for place, name in enumerate(PLACES):
        frame.loc[np.isin(who, order[4 * place :][:sharing]), name] = f"zq{word}{'abcdef'[place]}"
    folder, leave_out = tmp_path_factory.mktemp("published"), f"zq{word}e"
    results = results_of(frame, folder, ["Ward", "Sex"], leave_out=leave_out)
    assert {"Ward", "Sex", "WBC"} <= set(results.cohort.X)
    members = archive_of(results, folder, with_figures=False)
    assert [name for name, text in members.items() if "zq" in text.lower()] == []
    assert "north" in members["config.yaml"]
    assert parse_config(yaml.safe_load(members["config.yaml"])).studies["s"].cohort.patient == "x"


def test_no_figure_is_labelled_with_rare_text(tmp_path, monkeypatch):
    labels = []

    def keep_labels(figure, *_):
        labels.extend(
            each.get_text() for each in figure.findobj(lambda each: hasattr(each, "get_text"))
        )

    monkeypatch.setattr("hemobench.reporting.figures.save", keep_labels)
    frame = simulate(60, 0, prevalence=0.4).assign(
        Ward=["zqsecret"] + ["north", "south"] * 29 + ["east"]
    )
    write_figures(results_of(frame, tmp_path), tmp_path)
    assert "Ward: south" in labels
    assert not [text for text in labels if re.search("zq|east", text)]


def test_the_report_claims_whole_patients_only_where_it_knows_them(tmp_path):
    frame = simulate(120, seed=0).assign(MRN=np.arange(120) // 2)
    whole, split = (prose(results_of(frame, tmp_path, **keys)) for keys in ({}, {"exclude": "MRN"}))
    assert "held-out patients" in whole
    assert "the same 'MRN'" in whole
    assert "held-out patients" not in split
    assert "kept on one side" not in split
    assert not re.search("in advance|before the run", whole)


@pytest.mark.parametrize("columns", [40, 41])
def test_the_report_says_where_chained_equations_stop(tmp_path, columns):
    values = np.random.default_rng(0).normal(size=(60, columns)).round(3)
    values[0, -1] = np.nan
    frame = pd.DataFrame(values).add_prefix("test ").assign(Diagnosis=["positive", "negative"] * 30)
    assert ("took the training mean" in prose(results_of(frame, tmp_path))) == (columns > 40)


def test_one_patient_with_many_rows_gets_no_mean_and_no_subgroup_result(tmp_path):
    frame, who = visits(41, [14] + [2] * 40, seed=0)
    frame = frame.assign(x=who + 500, Drug=np.where(who == 0, frame["WBC"], np.nan), Unit=who == 0)
    results = results_of(frame, tmp_path, ["Unit"], patient="x", often_tested="keep")
    write_tables(results, tmp_path)
    drug = pd.read_csv(tmp_path / "characteristics.csv").set_index("feature").loc["Drug"]
    assert drug[["positive", "negative"]].isna().all()
    assert results.measured.subgroups["rows"].tolist() == [len(frame)]


def with_one_carrier():
    frame = simulate(120, seed=0, prevalence=0.4)
    return frame.assign(HIV=["yes"] + ["no"] * 119)


def test_a_column_that_singles_out_one_patient_is_no_predictor(tmp_path):
    study = results_of(with_one_carrier(), tmp_path, subgroups=["HIV", "Sex"])
    assert "HIV" not in study.cohort.X
    write_tables(study, tmp_path)
    events = pd.read_csv(tmp_path / "subgroups.csv", index_col="level")["events"]
    assert list(events.index) == ["no or yes", "female", "male"]
    assert events["no or yes"] == events["female"] + events["male"] == 48


def test_a_lone_patients_category_is_in_no_table_and_no_equation(tmp_path):
    frame = simulate(200, seed=0, prevalence=0.4)[["Age", "CRP", "Diagnosis"]]
    is_ill = frame["Diagnosis"] == "positive"
    frame["Dipstick"] = np.where(is_ill ^ (frame.index % 7 == 0), "trace", "negative")
    frame["Group"] = ["asian", "white"] * 100
    frame.loc[is_ill.idxmax(), ["Dipstick", "Group"]] = "positive", "roma"
    config = study_of(cohort={"file": "t.csv", **OUTCOME}, families={"bedside": None})
    write_tables(finished_study(frame, tmp_path, config), tmp_path)
    table_1 = pd.read_csv(tmp_path / "table_1.csv", index_col=0)
    assert table_1.filter(like="Group", axis=0)["missing, n"].tolist() == [1]
    (label, overall), *others = table_1.filter(like="Dipstick", axis=0).iloc[:, 0].items()
    assert (label, others) == ("Dipstick: positive or trace, n (%)", [])
    assert overall.startswith(f"{(frame['Dipstick'] != 'negative').sum()} ")
    assert (tmp_path / "characteristics.csv").read_text().count("Dipstick") == 1
    equation = (tmp_path / "equation.csv").read_text()
    assert "trace" in equation
    assert '""positive""' not in equation


def with_a_frequent_visitor(their_dipstick):
    """Patient 0 has six rows, and no one else has their dipstick result."""
    frame, who = visits(150, [6] + [1] * 149, seed=0)
    is_ill = frame["Diagnosis"] == "positive"
    dipstick = np.where(is_ill ^ (frame.index % 7 == 0), "trace", "negative")
    frame = frame[["Age", "CRP", "Diagnosis"]].assign(MRN=who + 500, Dipstick=dipstick)
    return frame.assign(Dipstick=frame["Dipstick"].mask(who == 0, their_dipstick))


def test_the_bedside_equation_is_as_if_one_patients_own_category_were_blank(tmp_path):
    cohort, equations = {"file": "t.csv", "patient": "MRN", **OUTCOME}, {}
    for name, cell in {"rare": "positive", "blank": None}.items():
        (folder := tmp_path / name).mkdir()
        config = study_of(cohort=cohort, families={"bedside": None})
        write_tables(finished_study(with_a_frequent_visitor(cell), folder, config), folder)
        equations[name] = (folder / "equation.csv").read_text()
    assert "trace" in equations["rare"]
    assert equations["rare"] == equations["blank"]
    captions = (tmp_path / "rare" / "captions.txt").read_text()
    assert "For Dipstick, positive counts as missing" in captions
    model = load_model(tmp_path / "rare" / "models" / "bedside.skops")
    new = pd.DataFrame({"Age": 60, "CRP": [20.5, 20.5], "Dipstick": ["positive", None]})
    rare, blank = predict(model, table_of(new))[["probability", "note"]].to_numpy().tolist()
    assert rare == [blank[0], "'Dipstick' has a value that the model takes as missing"]
    assert blank[1] == "blank: 'Dipstick'"


@pytest.mark.parametrize(("own", "called"), [(2, "1 or 2"), (37.2, "1 or other")])
def test_no_table_tells_which_outcome_had_one_patients_score(tmp_path, own, called):
    frame, said = simulate(150, seed=0, prevalence=0.4)[["CRP", "Diagnosis"]], []
    frame["Stones"] = 1.0 * (frame.index % 3 == 0)
    for outcome in ("positive", "negative"):
        (folder := tmp_path / outcome).mkdir()
        theirs = ((frame["Diagnosis"] == outcome) & (frame["Stones"] == 1)).idxmax()
        stones = frame["Stones"].mask(frame.index == theirs, own)
        write_tables(results_of(frame.assign(Stones=stones), folder), folder)
        tables = [(folder / f"{name}.csv").read_text() for name in ("table_1", "characteristics")]
        said.append(re.findall("Stones.*", "".join(tables)))
    assert said[0] == said[1]
    assert said[0][0].startswith(f"Stones: {called}, n (%)")


def test_a_patient_with_many_rows_does_not_choose_the_best_single_test(tmp_path):
    frame, who = visits(200, [40] + [1] * 199, seed=0)
    is_ill, rng = frame["Diagnosis"] == "positive", np.random.default_rng(0)
    frame = frame[["Diagnosis"]].assign(MRN=who + 500)
    frame["Useful"] = rng.normal(1.0 * is_ill).round(2)
    frame["Useless"] = (rng.normal(size=len(who)) + 6 * (who == 0)).round(2)
    frame.loc[who == 0, "Diagnosis"] = "positive"
    cohort = {"file": "t.csv", "patient": "MRN", "often_tested": "keep", **OUTCOME}
    config = study_of(cohort=cohort, families={"bedside": None}, compare={"B": {"best_test": True}})
    study = finished_study(frame, tmp_path, config)
    assert set(study.logged(Chosen)["value"]) == {"Useful"}
    assert "no patient counted for more rows" in prose(study)


def test_which_cells_a_coefficient_would_give_away():
    """Patient 0 has the first six rows, and the next four patients' outcomes are unknown."""
    patients = pd.Series([0] * 6 + [None] * 4 + list(range(1, 31)))
    X = pd.DataFrame(
        {
            "one patient's numbers": [3, 4, 5, 4, 3, 6] + [0] * 34,
            "five patients' numbers": [0] * 35 + [1] * 5,
            "an assay": range(40),
            "one known outcome": pd.Categorical(["a"] * 6 + ["b"] * 5 + ["a"] * 29),
        }
    )
    assert telling_cells(X, patients).sum().tolist() == [6, 0, 0, 5]


@pytest.mark.parametrize("cells", [["no"] * 8 + ["yes"] * 4, ["no", "yes", "trace"] * 4])
def test_a_bedside_model_with_no_value_left_to_learn_from_has_a_report(tmp_path, cells):
    frame = pd.DataFrame({"Test": cells, "Diagnosis": ["positive", "negative"] * 6})
    cohort = {"file": "t.csv", "different_patients": True, **OUTCOME}
    config = study_of(cohort=cohort, families={"bedside": None}, schemes=["2-fold"])
    study = finished_study(frame.assign(MRN=range(500, 512)), tmp_path, config)
    write_tables(study, tmp_path)
    assert pd.read_csv(tmp_path / "equation.csv")["term"].tolist() == ["(intercept)"]
    assert "counts as not known" in calculator(study)
    drawn = {each.name for each in write_figures(study, tmp_path)}
    assert drawn & {"flow", "violins", "correlations"} == {"flow"}


@pytest.mark.parametrize(("cell", "is_printed"), [("positive", False), ("trace", True)])
def test_a_baselines_equation_is_withheld_if_one_patient_has_a_term(tmp_path, cell, is_printed):
    study = results_of(with_a_frequent_visitor(cell), tmp_path, patient="MRN")
    write_tables(study, tmp_path)
    assert (tmp_path / "equation.csv").exists() == is_printed
    assert ("is not printed" in prose(study)) != is_printed


def test_table_1_hides_such_a_column_if_it_is_asked_for(tmp_path):
    frame = with_one_carrier().rename(columns={"RBC": "RBC (10^12/L)"})
    write_tables(results_of(frame, tmp_path, features=["HIV", "RBC (10^12/L)"]), tmp_path)
    table = pd.read_csv(tmp_path / "table_1.csv", index_col=0)
    assert sorted(table.index) == ["HIV: yes, n (%)", "RBC (10^12/L), mean (SD)"]
    assert table.loc["HIV: yes, n (%)"].iloc[:3].tolist() == ["–"] * 3
    assert table["p"].isna().sum() == 1


def test_the_best_single_test_of_a_class_rests_on_that_test_alone(tmp_path):
    rng = np.random.default_rng(0)
    truth = np.arange(240) % 3
    frame = pd.DataFrame(rng.normal(size=(240, 3)) + 2 * np.eye(3)[truth], columns=list("XYZ"))
    frame = frame.round(4).assign(Kind=np.array(["first", "second", "third"])[truth])
    config = study_of(
        cohort={"file": "t.csv", "outcome": "Kind", "classes": ["first", "second", "third"]},
        families={"baselines": {"classifiers": ["LR"]}},
        compare={"One test": {"best_test": True}},
    )
    study = finished_study(frame, tmp_path, config)
    for test, asked in zip("XYZ", study.questions.values(), strict=True):
        for _, rows in asked.predictions("One test").groupby(["repeat", "fold"]):
            in_order = rows["score"].to_numpy()[study.cohort.X[test][rows["row"]].argsort()]
            assert (np.diff(in_order) >= 0).all()
    assert [key.method for key in study.all_measured.agreements] == ["LR"]


def test_a_categorys_capitals_change_its_name_and_no_result(tmp_path):
    frame = simulate(120, seed=0, prevalence=0.4)
    frame["Sex"] = frame["Sex"].replace({"male": "Male"})
    frame["Ward"] = ["CCU", "Other", "North"] * 39 + ["Rare", "Yes", "Yes"]
    found = {}
    for spell in (str.lower, str):
        columns = {"Age": {}} | {
            name: {"values": [spell(each) for each in sorted(set(frame[name]))]}
            for name in ("Sex", "Ward")
        }
        config = study_of(
            cohort={"file": "t.csv", **OUTCOME, "columns": columns},
            families={"baselines": {"classifiers": ["LR"]}, "bedside": None},
            compare={"Men": {"score": 'Age * (Sex == "male")'}},
        )
        found[spell] = finished_study(frame, tmp_path, config)
    assert list(found[str].cohort.X["Ward"].cat.categories) == ["CCU", "North", "Other", "Yes"]
    for method in ("LR", "bedside", "Men"):
        assert np.allclose(*(each.predictions(method)["score"] for each in found.values()))
