"""Who is one patient, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support import cohort_from, cohort_of, notes_of, visits

from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError

SCATTERED = np.random.default_rng(0).permutation(900)[:40]
IDS = {
    "serial": np.arange(40) + 1,
    "three digits": SCATTERED + 100,
    "like a spreadsheet's date": SCATTERED * 9 + 40_000,
    "eight digits": SCATTERED * 9973 + 10**7,
    "codes": [f"{number}/21" for number in SCATTERED],
    "dates": (pd.Timestamp("1950-01-01") + pd.to_timedelta(SCATTERED * 9, "D")).strftime(
        "%d.%m.%Y"
    ),
    "names": [first + second for first in "赵钱孙李周吴郑王" for second in "伟芳娜敏静"],
}


def with_ids(kind="codes", name="x"):
    frame, who = visits(40, 4, seed=0)
    frame.insert(0, name, np.asarray(IDS[kind], object)[who])
    return frame, who


def same_patients(cohort, who):
    return np.array_equal(cohort.groups, pd.factorize(who)[0])


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("layout", ["in runs", "shuffled", "typed once"])
def test_an_id_is_found_by_its_values(kind, layout):
    frame, who = with_ids(kind)
    if layout == "shuffled":
        frame = frame.sample(frac=1, random_state=0)
    elif layout == "typed once":
        frame["x"] = frame["x"].mask(frame["x"].duplicated(), "")
    cohort = cohort_of(frame)
    assert same_patients(cohort, who[frame.index])
    assert "x" not in cohort.X


HEADERS = st.sampled_from(
    ["ID", "MRN", "Age", "Date", "Time", "Name", "Platelets", "住院号", "Days"]
)


@given(
    st.sampled_from(list(IDS)),
    st.lists(
        HEADERS | st.text("abcé白 ", min_size=1).map(str.strip).filter(bool),
        min_size=4,
        max_size=4,
        unique=True,
    ),
)
def test_renaming_a_header_never_changes_who_is_one_patient(kind, headers):
    frame, who = with_ids(kind)
    names = [
        " ".join(f"{header} {'#' * place}".split()) if place else " ".join(header.split())
        for place, header in enumerate(headers)
    ]
    frame = frame[["x", "Age", "WBC", "RBC", "CRP", "Haemoglobin", "Lymphocytes", "Diagnosis"]]
    assert same_patients(cohort_of(frame.set_axis([*names, *frame.columns[4:]], axis=1)), who)


def test_what_is_typed_on_a_first_row_alone_is_filled_down():
    frame, _ = with_ids()
    sparse = frame.astype(object)
    sparse.loc[frame["x"].duplicated(), ["x", "Age", "Sex", "Diagnosis"]] = ""
    assert cohort_of(sparse).frame().equals(cohort_of(frame).frame())


def test_of_an_admissions_id_and_a_patients_the_patients_is_taken():
    frame, who = with_ids()
    frame.insert(0, "a", [f"A{row // 2}" for row in frame.index])
    assert same_patients(cohort_of(frame), who)
    with pytest.raises(InputError, match="set 'patient: x'"):
        cohort_of(frame, patient="a")


def test_many_blank_ids_stop_until_the_config_says_what_they_mean():
    frame = simulate(100, seed=0).assign(x=[f"P{row}" * (row % 3 > 0) for row in range(100)])
    with pytest.raises(InputError, match="34 of the 100 rows .* have no 'x'"):
        cohort_of(frame)
    counts = [cohort_of(frame, blank_ids=way).groups.nunique() for way in ("separate", "leave_out")]
    assert counts == [100, 66]


@pytest.mark.parametrize(("patients", "each", "drift"), [(40, 4, 0.04), (400, 2, 0.08)])
@pytest.mark.parametrize("shuffled", [False, True])
def test_repeats_with_no_id_stop_until_the_config_says(patients, each, drift, shuffled):
    frame, _ = visits(patients, each, seed=1, drift=drift)
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    with pytest.raises(InputError, match="Patients seem to recur.*different_patients: true"):
        cohort_of(frame)
    assert cohort_of(frame, different_patients=True).patients_in_doubt


def test_an_excluded_id_still_keeps_its_patients_whole():
    frame, who = with_ids()
    assert same_patients(cohort_of(frame, exclude="x"), who)


def test_an_id_whose_rows_are_not_alike_can_be_dismissed_with_a_warning():
    frame = simulate(120, seed=0).assign(x=np.arange(120) // 2)
    assert cohort_of(frame).groups.nunique() == 60
    dismissed = cohort_of(frame, exclude="x")
    assert (dismissed.groups.nunique(), dismissed.patients_in_doubt) == (120, True)
    assert "strangers" in notes_of(dismissed, warning=True)


def test_a_header_that_names_an_id_with_repeats_is_a_question():
    frame = simulate(120, seed=0).assign(MRN=np.arange(120) % 15)
    with pytest.raises(InputError, match="'MRN' looks like an id.*'patient: MRN'"):
        cohort_of(frame)


@settings(max_examples=25)
@given(
    st.integers(30, 1500), st.integers(0, 99), st.sampled_from(["Age", "Diagnosis", "Score", "Sex"])
)
def test_an_ordinary_table_is_not_questioned_however_it_is_sorted(rows, seed, order):
    frame = simulate(rows, seed, prevalence=0.4).round({"Platelets": 0})
    frame["Score"] = np.random.default_rng(seed).integers(0, 24, rows)
    cohort = cohort_of(frame.sort_values(order, kind="stable"))
    assert (cohort.groups.nunique(), cohort.left_out) == (rows, {})


@pytest.mark.parametrize("features", [None, ["Sex", "Age"]])
def test_copies_that_differ_only_in_an_id_are_one_patient_whatever_the_features(features):
    frame = simulate(100, seed=0)
    frame = pd.concat([frame, frame.head(20)])
    frame["x"] = np.random.default_rng(0).lognormal(3, 1, 120).round(3)  # It passes for a test.
    assert cohort_of(frame, features=features).groups.nunique() == 100


def test_rows_of_statistics_are_no_patients_and_change_no_type():
    frame, _ = with_ids("serial")
    frame["Diagnosis"] = (frame["Diagnosis"] == "positive").astype(int)
    numbers = frame.astype({"x": int}).select_dtypes("number")
    under = [numbers.mean().round(2), numbers.max(), pd.Series({"Sex": "Summe", "Age": 4})]
    whole = cohort_of(pd.concat([frame, pd.DataFrame(under)]).astype(object).fillna(""), positive=1)
    assert whole.frame().equals(cohort_of(frame, positive=1).frame())
    assert dict(whole.flow)["Left out: a row of means, totals or the like"] == 3


def two_files(tmp_path, first, second, **settings):
    for name, frame in (("a.csv", first), ("b.csv", second)):
        frame.to_csv(tmp_path / name, index=False)
    external = {
        "file": str(tmp_path / "b.csv"),
        "separate_ids": settings.pop("separate_ids", False),
    }
    return cohort_from(tmp_path / "a.csv", external=external, **settings)


def test_a_patient_in_both_files_is_refused_with_the_count(tmp_path):
    first, second = (
        simulate(60, seed).assign(k=[f"P{row + start}" for row in range(60)])
        for seed, start in ((0, 0), (1, 53))
    )
    with pytest.raises(InputError, match=r"7 patients are in both.*separate_ids"):
        two_files(tmp_path, first, second)
    assert two_files(tmp_path, first, second, separate_ids=True).unseen.sum() == 60


def test_with_no_ids_patients_in_both_files_show_by_their_values(tmp_path):
    frame, _ = visits(80, 2, seed=0)
    with pytest.raises(InputError, match="seem to be in both"):
        two_files(tmp_path, frame[::2], frame[1::2])
    with pytest.raises(InputError, match=r"3 patients have the same results in both"):
        two_files(tmp_path, frame[::2], pd.concat([simulate(50, 1), frame[:6:2]]))


def test_an_external_file_in_other_units_is_refused_until_confirmed(tmp_path):
    first, second = simulate(100, 0), simulate(60, 1)
    second["CRP"] /= 10
    with pytest.raises(InputError, match="'b.csv', the values of 'CRP'"):
        two_files(tmp_path, first, second)
    assert two_files(tmp_path, first, second, confirm="CRP").unseen.sum() == 60


@pytest.mark.parametrize("headers", [["Test", "Value"], ["甲", "乙"]])
def test_a_row_for_each_result_is_refused_by_name(headers):
    frame, _ = with_ids()
    long = frame[::4].melt(["x", "Age", "Diagnosis"], ["WBC", "CRP", "MCV"], *headers)
    with pytest.raises(InputError, match=f"a row for each result: '{headers[0]}' names the test"):
        cohort_of(long)


def test_outcomes_and_tests_on_different_rows_are_refused_by_name():
    frame, _ = with_ids()
    people, tests = frame[::4][["x", "Age", "Diagnosis"]], frame[["x", "WBC", "CRP"]]
    with pytest.raises(InputError, match="on different rows"):
        cohort_of(pd.concat([people, tests]).sort_values("x").astype(object).fillna(""))


def test_an_id_is_found_by_its_outcome_where_results_drift_too_much_to_be_alike():
    rng = np.random.default_rng(0)
    who = rng.permutation(np.repeat(np.arange(60), rng.integers(2, 6, 60)))
    frame = simulate(len(who), seed=0).assign(x=rng.choice(9000, 60, replace=False)[who] + 1000)
    frame["Diagnosis"] = rng.choice(["positive", "negative"], 60)[who]
    assert same_patients(cohort_of(frame), who)
    with pytest.raises(InputError, match="'MRN' looks like an id"):
        cohort_of(frame.rename(columns={"x": "MRN"}).assign(s=frame.index), patient="s")


def test_values_that_strangers_share_by_chance_make_no_patient():
    frame, rng = simulate(300, seed=0), np.random.default_rng(0)
    frame["a"] = [f"{rng.integers(100, 170)}/{rng.integers(60, 100)}" for _ in range(300)]
    frame["b"] = [f"J{rng.integers(10, 99)}.{rng.integers(9)}" for _ in range(300)]
    frame["c"] = rng.choice(rng.integers(10_000, 99_000, 2_000), 300)
    cohort = cohort_of(frame)
    assert (cohort.groups.nunique(), cohort.patients_in_doubt) == (300, False)


def test_a_patient_with_a_word_for_a_statistic_stays():
    frame = (
        simulate(100, seed=0).astype({"CRP": object}).assign(Op=["partial"] * 90 + ["total"] * 10)
    )
    frame.loc[[40, 99], "CRP"] = "max"
    assert len(cohort_of(frame).X) == 100


def test_patients_in_both_files_are_found_whatever_the_case_of_the_headers(tmp_path):
    first = simulate(100, seed=0)
    second = pd.concat([first.head(20), simulate(40, seed=1)]).rename(columns=str.upper)
    with pytest.raises(InputError, match=r"20 patients have the same results"):
        two_files(tmp_path, first, second)


def test_row_numbers_in_two_files_are_not_patients_in_both(tmp_path):
    first, second = (simulate(60, seed).assign(rownames=range(60)) for seed in (0, 1))
    assert two_files(tmp_path, first, second).unseen.sum() == 60
