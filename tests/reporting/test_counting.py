"""Patients are counted once, and no table less another gives a few patients' outcomes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from tests.reporting.test_honesty import results_of
from tests.support import OUTCOME, finished_study, prose_of, study_of, visits

from hemobench.config.outcome import Outcome
from hemobench.data.answers import Answers
from hemobench.data.cohorts.simulated import simulate
from hemobench.data.counting import as_categories, with_rare_joined
from hemobench.data.privacy import few_who_differ
from hemobench.data.units import range_of
from hemobench.reporting.tables import write_tables
from hemobench.reporting.tables.cohort import by_outcome, shift_frame


def counts_by_outcome(frame, folder):
    """What each table says of the column 'Kind'."""
    folder.mkdir()
    write_tables(results_of(frame, folder, ["Kind"]), folder)
    subgroups = pd.read_csv(folder / "subgroups.csv")[["level", "rows", "events"]]
    rows = [
        line
        for name in ("table_1", "characteristics")
        for line in (folder / f"{name}.csv").read_text().splitlines()
        if "Kind" in line
    ]
    return subgroups.to_dict("list"), rows


@pytest.mark.parametrize(
    ("common", "lone", "host"),
    [
        (["male", "male", "female"], None, "female"),
        (["lung", "lung", "urine", "urine", "skin"], None, "skin"),
        (["lung", "lung", "urine", "urine", "skin"], "brain", "skin"),
        ([1, 2, 2, 3, 3], 4, 3),
        ([0, 2, 2, 3, 3], None, 3),
    ],
)
def test_the_tables_are_the_same_whichever_outcome_a_lone_patient_had(tmp_path, common, lone, host):
    frame = simulate(150, seed=0, prevalence=0.4, gaps=0)[["Age", "CRP", "Diagnosis"]]
    kinds = pd.Series(np.resize(common, len(frame)), frame.index, object)
    found = []
    for outcome in ("positive", "negative"):
        who = ((kinds == host) & (frame["Diagnosis"] == outcome)).idxmax()
        with_one = frame.assign(Kind=kinds.mask(kinds.index == who, lone))
        found.append(counts_by_outcome(with_one, tmp_path / outcome))
    assert found[0] == found[1]
    assert len(found[0][0]["level"]) == len(set(common))
    assert len(found[0][1]) >= 2


def test_a_category_is_rare_whatever_a_second_file_has(tmp_path):
    frame = simulate(120, seed=0, prevalence=0.4)[["Age", "CRP", "Diagnosis"]]
    dipstick = ["positive", *np.resize(["trace", "negative", "negative"], 59), *["positive"] * 60]
    study = results_of(frame.assign(Dipstick=dipstick), tmp_path)
    cohort = replace(study.cohort, in_main_file=study.cohort.groups < 60)
    _, characteristics = by_outcome(replace(study, cohort=cohort))
    assert characteristics.frame["feature"].tolist() == ["Age", "CRP", "Dipstick=negative"]


def test_the_commonest_value_is_the_one_that_most_patients_have():
    patients = pd.Series([0] * 32 + [1] * 32 + list(range(2, 62)))
    titres = pd.Series(np.where(patients < 2, 160.0, 0))
    assert few_who_differ(titres, patients).tolist() == (patients < 2).tolist()


def test_numbers_that_print_alike_are_one_category():
    values = pd.Series([0.0] * 5 + [0.3] * 5 + [0.1 + 0.2])
    counts = as_categories(values, values.index.to_series()).value_counts(sort=False)
    assert counts.to_dict() == {"0": 5, "0.3": 6}


def test_each_rare_band_joins_its_own_neighbour():
    ages = pd.Series([19, *[40] * 6, *[60] * 6, 95])
    bands = pd.cut(ages, [0, 21, 50, 88, 120], labels=["to 21", "to 50", "to 88", "over 88"])
    joined = with_rare_joined(bands, ages.index.to_series())
    assert joined.value_counts().to_dict() == {"to 21, or to 50": 7, "to 88, or over 88": 7}


def test_an_often_tested_patient_sets_no_percentile():
    patients = pd.Series([*range(100), *[100] * 30])
    assert range_of(patients * 1.0, patients).high == 95


def test_table_1_and_the_summary_count_patients(tmp_path):
    frame, who = visits(90, [3, 1, 1] * 30, seed=0)
    study = results_of(frame.assign(MRN=who + 500), tmp_path, patient="MRN")
    write_tables(study, tmp_path)
    first = frame.groupby(who).head(1)
    ill, well = (first["Age"][first["Diagnosis"] == each] for each in ("positive", "negative"))
    table = pd.read_csv(tmp_path / "table_1.csv", index_col=0)
    sizes = table.columns.str.extract(r"(\d+)\)")[0].dropna().astype(int)
    assert sizes.tolist() == [90, len(ill), len(well)]
    age = table.loc["Age, mean (SD)"]
    assert float(age.iloc[1].split()[0]) == pytest.approx(ill.mean(), abs=0.5)
    assert age["p"] == pytest.approx(ttest_ind(ill, well, equal_var=False).pvalue, rel=1e-4)
    assert f"150 rows from 90 patients, of whom {len(ill)} (" in prose_of(study)
    assert pd.read_csv(tmp_path / "sample_size.csv")["events"].item() == len(ill)


def test_a_patient_whose_outcome_changes_counts_as_having_had_it(tmp_path):
    frame, who = visits(60, 2, seed=0)
    is_ill = (who < 25) & (np.arange(120) % 2 == 1)
    frame = frame.assign(MRN=who + 500, Diagnosis=np.where(is_ill, "positive", "negative"))
    said = prose_of(results_of(frame, tmp_path, patient="MRN"))
    assert "of whom 25 (42%) had the outcome; it was in 25 (21%) of the rows" in said


def test_every_patient_may_have_the_outcome_in_some_row(tmp_path):
    frame, who = visits(40, 2, seed=0)
    frame = frame.assign(MRN=who + 500, Diagnosis=["negative", "positive"] * 40)
    assert "of whom 40 (100%)" in prose_of(results_of(frame, tmp_path, patient="MRN"))


def test_repeating_a_patients_row_changes_no_description(tmp_path):
    frame, who = visits(90, 1, seed=0)
    frame = frame.assign(MRN=who + 500, Site=np.where(who < 30, "North", "South"))
    external, found = {"column": "Site", "values": ["North"]}, []
    returns = [frame.tail(1).assign(WBC=30.5), frame.tail(1).assign(WBC=0.7, Site="North")]
    for name, rows in (("once", frame), ("thrice", pd.concat([frame, *returns]))):
        (folder := tmp_path / name).mkdir()
        write_tables(results_of(rows, folder, patient="MRN", external=external), folder)
        names = ("table_1", "characteristics", "shift")
        found.append([(folder / f"{each}.csv").read_text() for each in names])
    assert found[0] == found[1]


def test_a_class_that_comes_at_a_later_visit_is_counted():
    outcome = Outcome(outcome="Kind", classes=["well", "liver", "renal"])
    answers = Answers(outcome, pd.Series([0, 2, 0, 0, 1, 1]))
    assert answers.one_row_of_each(pd.Series([0, 0, 1, 2, 2, 3])).tolist() == [1, 2, 4, 5]


def test_the_training_side_of_the_shift_has_no_external_row(tmp_path):
    frame, who = visits(90, [2] * 60 + [1] * 30, seed=0)
    is_later = pd.Series(who).duplicated() | (who >= 60)
    frame = frame.assign(MRN=who + 500, Site=np.where(is_later, "North", "South"))
    frame.loc[is_later & (who < 60), ["WBC", "Diagnosis"]] = 30.5, "positive"
    external = {"column": "Site", "values": ["North"]}
    shift = shift_frame(results_of(frame, tmp_path, patient="MRN", external=external))
    training = shift.set_index("feature")["training"]
    assert training["WBC"] == pytest.approx(frame["WBC"][~is_later].mean())


@pytest.mark.parametrize("order", [1, -1])
def test_a_follow_up_counts_whoever_had_the_event_in_any_row(order):
    """The first patient is readmitted once. The last is followed to the end once, and then lost."""
    outcome = Outcome(outcome="Readmitted", positive="yes", time="Days", horizon=[30])
    answers = Answers(outcome, pd.Series([1, 0, 1, 0, 0]), pd.Series([10.0, 400, 5, 90, 20]))
    patients = pd.Series([0, 0, 1, 2, 2])
    assert answers[patients.index[::order]].one_row_of_each(patients).tolist() == [0, 2, 3]


def test_a_gain_is_the_gap_between_the_two_values_beside_it(tmp_path):
    frame, who = visits(90, [3, 1, 1] * 30, seed=0)
    config = study_of(
        cohort={"file": "t.csv", "patient": "MRN", **OUTCOME},
        families={"bedside": None},
        compare={"Age": {"features": ["Age"]}},
    )
    write_tables(finished_study(frame.assign(MRN=who + 500), tmp_path, config), tmp_path)
    table = pd.read_csv(tmp_path / "added_value.csv")
    sign = np.where(table["metric"].str.contains("Brier"), -1, 1)
    gaps = sign * (table["the model's"] - table["its value"])
    np.testing.assert_allclose(table["gain"], gaps, atol=1e-6)
    assert table["gain"].between(table["gain low"], table["gain high"]).all()
