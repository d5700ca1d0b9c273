import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support import cohort_of, notes_of

from hemobench.config.study import Demands
from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError
from hemobench.stages.feasibility import check_feasible


@pytest.fixture
def frame():
    return simulate(120, seed=0)


@pytest.mark.parametrize(
    ("yes", "no", "typed"),
    [
        (2, 1, "2"),
        (1, -1, 1),
        ("Yes", "no", True),
        (True, False, "TRUE"),
        ("1.0", "0.0", "1"),
        ("+", "-", "+"),
    ],
)
def test_a_recoded_outcome_gives_the_same_cohort(frame, yes, no, typed):
    recoded = frame.assign(Diagnosis=frame["Diagnosis"].map({"positive": yes, "negative": no}))
    assert cohort_of(recoded, positive=typed).frame().equals(cohort_of(frame).frame())


def test_a_third_outcome_is_refused_until_it_is_assigned(frame):
    frame.loc[:2, "Diagnosis"] = "pending"
    frame.loc[3, "Diagnosis"] = " "
    with pytest.raises(InputError, match=r"'negative' \(\d+\), 'pending' \(3\), 'positive'"):
        cohort_of(frame)
    flow = dict(cohort_of(frame, leave_out="Pending").flow)
    assert flow["Left out: no outcome"] == 1
    assert flow["Left out: outcome neither positive nor negative"] == 3
    assert flow["Analysed"] == 116


@pytest.mark.parametrize(
    ("other", "cause"), [("positive", "no negative"), ("pending", "List each")]
)
def test_nothing_becomes_negative_by_default(frame, other, cause):
    with pytest.raises(InputError, match=cause):
        cohort_of(frame.replace({"negative": other}))


def test_ids_dates_and_free_text_are_left_out_with_reasons(frame):
    frame, rng = frame.sort_values("Diagnosis"), np.random.default_rng(0)
    extra = {
        "n": np.arange(120) + 1,
        "lab ref": [f"B{code}" for code in rng.choice(10**5, 120, replace=False)],
        "k": rng.choice(9 * 10**6, 120, replace=False) + 10**6,
        "MRN": rng.choice(5000, 120, replace=False),
        "taken": [f"{day % 28 + 1}/03/2024" for day in range(120)],
        "remark": [f"seen by doctor number {n} today" for n in range(120)],
        "site": "A",
    }
    cohort = cohort_of(frame.assign(**extra))
    assert list(cohort.X) == list(frame.columns[:-1])
    kinds = [cohort.left_out[name].split()[-1] for name in extra]
    assert kinds == ["number"] * 4 + ["dates", "text", "value"]


def test_real_measurements_are_not_taken_for_ids(frame):
    frame = frame.rename(columns={"MCV": "PT", "RBC": "NO"}).round({"PT": 0})
    frame = frame.sort_values("Age").assign(Platelets=lambda f: (f["Platelets"] * 1000).round(-3))
    assert list(cohort_of(frame).X) == list(frame.columns[:-1])


def test_sites_are_a_feature_but_serial_dates_and_stock_phrases_are_not(frame):
    frame["Hospital"] = [f"site {'abcdefgh'[n % 8]}" for n in range(120)]
    frame["Sample date"] = 45300 + frame["Age"]
    frame["Remark"] = [f"seen in the clinic on a {'abc'[n % 3]} day" for n in range(120)]
    left_out = cohort_of(frame).left_out
    assert [left_out.get(name) for name in frame.columns[-3:]] == [
        None,
        "holds dates",
        "holds free text",
    ]


def test_pasted_rows_are_found_and_join_their_patients(frame):
    frame = pd.concat([frame, frame.head(5)]).assign(id=[f"p{n}" for n in [*range(124), 123]])
    cohort = cohort_of(frame, patient="id")
    assert cohort.groups[1] == cohort.groups[121]
    assert cohort.groups[4] == cohort.groups[5]  # each has a copy under patient p123
    assert "5 rows have the same results" in notes_of(cohort)


def test_coarse_features_repeat_by_chance(frame):
    coarse = frame[["Sex", "Diagnosis"]].assign(a=frame["WBC"] > 6, b=frame["Age"] // 20)
    assert cohort_of(coarse).groups.nunique() == 120


def test_columns_that_give_the_outcome_away(frame):
    positive = frame["Diagnosis"] == "positive"
    frame["viral load"] = frame["WBC"] + 30 * positive
    frame["ferritin"] = frame["Platelets"].where(positive)
    warned = notes_of(cohort_of(frame), warning=True)
    assert "'viral load' alone separates" in warned
    assert "'ferritin' is missing in 0% of positive rows and 100%" in warned
    frame["ward"] = np.where(positive, "isolation", "general")
    with pytest.raises(InputError, match="'ward' only recodes the outcome"):
        cohort_of(frame)
    assert "ward" not in cohort_of(frame, exclude=["ward"]).X


def test_an_ordinary_table_raises_no_warning(frame):
    assert not cohort_of(frame).notes


def test_odd_cells_are_placed_but_not_quoted(frame):
    frame = frame.astype({"WBC": object})
    frame.loc[[4, 9], "WBC"] = ["ask Mrs Example", "<0.5"]
    text = notes_of(cohort_of(frame))
    assert "'WBC': 1 cell such as" in text
    assert "row 5 (line 6)" in text
    assert "Example" not in text


def test_a_patient_needs_a_laboratory_value_unless_most_features_are_categories(frame):
    frame.loc[0, frame.columns[2:-1]] = np.nan
    assert dict(cohort_of(frame).flow)["Left out: no laboratory value"] == 1
    symptoms = frame[["Sex", "Age", "CRP", "Diagnosis"]].assign(cough=frame["Age"] % 2)
    assert len(cohort_of(symptoms).X) == 120


def test_a_zero_denominator_gives_a_gap(frame):
    frame.loc[0, "Lymphocytes"] = 0
    ratio = cohort_of(frame, ratios={"NLR": ["Neutrophils", "Lymphocytes"]}).X["NLR"]
    assert np.isnan(ratio[1])
    assert ratio[2] == frame.loc[1, "Neutrophils"] / frame.loc[1, "Lymphocytes"]


@pytest.mark.parametrize("values", [("F", "M"), (False, True), (0, 1), (1, 2)])
def test_two_valued_columns_are_categories(frame, values):
    frame["Sex"] = np.where(frame["Sex"] == "male", values[1], values[0])
    assert len(cohort_of(frame).X["Sex"].cat.categories) == 2


def test_a_header_in_another_case_is_the_same_column(frame):
    shouted = cohort_of(frame.rename(columns=str.upper), features=["Age", "Platelets"])
    assert shouted.frame().equals(cohort_of(frame, features=["Age", "Platelets"]).frame())


def test_a_misspelt_column_gets_the_nearest_name(frame):
    with pytest.raises(InputError, match="no column 'Platlets'. Did you mean 'Platelets'"):
        cohort_of(frame, features=["Age", "Platlets"])


def test_external_rows_by_site_and_by_date(frame):
    frame["site"] = np.where(frame.index < 90, "North", "South")
    frame["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index, "D")).astype(str)
    frame["id"] = [f"p{n}" for n in [*range(119), 0]]
    by_site = cohort_of(frame, patient="id", external={"column": "site", "values": "south"})
    by_date = cohort_of(frame, patient="id", external={"column": "day", "after": "2024-03-30"})
    assert by_site.external.equals(by_date.external.rename("site"))
    assert (by_site.external.sum(), by_site.unseen.sum()) == (30, 29)
    assert "site" not in by_site.X


def test_too_few_patients_are_refused_with_the_count_and_the_minimum():
    ten_folds = Demands(folds=10)
    with pytest.raises(InputError, match="7 positive patients. The minimum for 10 folds is 10"):
        check_feasible(cohort_of(simulate(70, 0, prevalence=0.1)), ten_folds)


CELLS = ["", "1", "0", "2.5", "1,234", "999", "-1", "<5", ">5", "neg", "x", "-", "+", "P1", "UNK"]
CELLS += [
    "2024-01-02",
    "3 g/L",
    "63%",
    "1:80",
    "4 H",
    "Mean",
    "a b",
    "1e400",
    "9" * 25,
    '"',
    "45000",
]


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from([2, 5, 12, 40]), st.sampled_from([None, "a"]))
def test_any_table_gives_a_cohort_or_a_message(seed, rows, patient):
    rng = np.random.default_rng(seed)
    columns = {
        name: rng.choice(
            [*rng.choice(CELLS, rng.integers(1, 4)), *map(str, range(rng.choice([0, 30])))], rows
        )
        for name in "abcd"[: rng.integers(1, 5)]
    }
    outcome = ["positive", "negative", *rng.choice(["positive", "negative", ""], rows - 2)]
    try:
        assert cohort_of(pd.DataFrame(columns).assign(Diagnosis=outcome), patient=patient).y.any()
    except InputError as error:
        assert str(error)
