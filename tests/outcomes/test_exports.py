"""Reshaping an export, against pandas' own pivot of the rows that should count."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hemobench.errors import InputError
from tests.outcomes import TESTS, export
from tests.support import cohort_from

LONG, PEOPLE = export(40, seed=0)
KEYS = {"outcome": "Died", "positive": "yes", "patient": "MRN"}
BY_RESULT = {"test": "Test", "value": "Value"}


def cohort_of(results, people=PEOPLE, reshape=BY_RESULT, **keys):
    with tempfile.TemporaryDirectory() as folder:
        results.drop(columns="Hours", errors="ignore").to_csv(Path(folder, "r.csv"), index=False)
        if people is not None:
            people.to_csv(Path(folder, "p.csv"), index=False)
            keys["outcomes"] = f"{folder}/p.csv"
        return cohort_from(Path(folder, "r.csv"), **KEYS | keys, reshape=reshape)


def expected(hours, take="first", results=LONG):
    rows = results[results["Hours"].isin(hours)]
    return rows.pivot_table("Value", "MRN", "Test", aggfunc=take)[TESTS].to_numpy()


@pytest.mark.parametrize("take", ["first", "last", "min", "max", "mean"])
@pytest.mark.parametrize(
    ("window", "hours"), [("24h", [0, 5]), ("2d", [0, 5, 30]), ("5h,30h", [5]), ("-1d,5h", [0])]
)
def test_each_way_of_taking_within_each_window(take, window, hours):
    how = BY_RESULT | {"take": take, "window": window}
    cohort = cohort_of(LONG, reshape=how, index="Admitted")
    assert cohort.X[TESTS].to_numpy() == pytest.approx(expected(hours, take))
    assert cohort.X["Age"].tolist() == PEOPLE["Age"].tolist()
    assert cohort.y.tolist() == (PEOPLE["Died"] == "yes").tolist()


DRAWS = LONG.pivot(index=["MRN", "Taken"], columns="Test", values="Value")[TESTS].reset_index()
FACTS = PEOPLE[["MRN", "Age", "Died"]]


def as_redcap():
    forms = DRAWS.assign(redcap_repeat_instrument="labs", labs_complete=np.arange(len(DRAWS)) % 3)
    forms["redcap_repeat_instance"] = 4 - forms.groupby("MRN").cumcount()  # typed in backwards
    return pd.concat([FACTS, forms]).sort_values("MRN", kind="stable")


def typed_once():
    rows = DRAWS.merge(FACTS).astype(object)
    rows.loc[rows["MRN"].duplicated(), list(FACTS)] = ""
    return rows


LAYOUTS = {
    "a row for each result": (LONG.merge(FACTS), BY_RESULT),
    "in no order": (LONG.merge(FACTS).sample(frac=1, random_state=0), BY_RESULT),
    "names in two cases": (
        LONG.merge(FACTS).assign(
            Test=LONG["Test"].mask(LONG.index % 7 == 0, LONG["Test"].str.lower())
        ),
        BY_RESULT,
    ),
    "dates as typed": (
        LONG.merge(FACTS).assign(Taken=LONG["Taken"].dt.strftime("%d/%m/%Y %I:%M %p")),
        BY_RESULT,
    ),
    "numbered hours": (
        LONG.merge(FACTS).assign(Taken=LONG["Hours"]).rename(columns={"Taken": "Hour"}),
        BY_RESULT | {"when": "Hour"},
    ),
    "a row for each draw": (DRAWS.merge(FACTS), {}),
    "REDCap": (as_redcap(), {}),
    "ids typed once": (typed_once(), {}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_cohort(layout):
    rows, how = LAYOUTS[layout]
    cohort = cohort_of(rows, None, how | {"take": "last"})
    order = np.argsort(rows["MRN"][rows["MRN"] != ""].unique())
    assert set(cohort.X) == {"Age", *TESTS}
    assert cohort.X[TESTS].to_numpy()[order] == pytest.approx(expected([0, 5], "last"))
    assert cohort.X["Age"].to_numpy()[order].tolist() == PEOPLE["Age"].tolist()


@settings(max_examples=12)
@given(
    st.sampled_from(["first", "last", "max", "mean"]),
    st.sampled_from([999, -1, "haemolysed", "<0.1", "1,5", "12 g/L", ""]),
    st.sampled_from([1, 3, 50]),
)
def test_changing_a_later_result_changes_nothing(take, cell, every):
    later = (LONG["Hours"] > 24) & (LONG.index % every == 0)
    changed = LONG.assign(Value=LONG["Value"].astype(object).mask(later, cell))
    ours, theirs = (cohort_of(rows, reshape=BY_RESULT | {"take": take}) for rows in (LONG, changed))
    assert ours.frame().equals(theirs.frame())
    assert ours.dictionary == theirs.dictionary


def test_follow_up_starts_at_the_windows_end():
    people = PEOPLE.copy()
    people.loc[:2, "Discharged"] = people["Admitted"] + pd.Timedelta(hours=40)
    keys = {"reshape": BY_RESULT | {"window": "48h"}, "index": "Admitted", "horizon": 10}
    stay = (people["Discharged"] - people["Admitted"]) / pd.Timedelta(days=1)
    for time, more in (("Discharged", {}), ("Stay (days)", {"Stay (days)": stay})):
        cohort = cohort_of(LONG, people.assign(**more), time=time, **keys)
        assert cohort.answers.time.tolist() == pytest.approx((stay[3:] - 2).tolist())
        assert ("Left out: outcome or censoring before the window's end", 3) in cohort.flow
    with pytest.raises(InputError, match="--time-unit"):
        cohort_of(LONG, people.assign(Stay=stay), time="Stay", **keys)


def test_a_date_with_no_hour_counts_only_if_its_whole_day_is_in_the_window():
    dated = LONG.assign(Taken=LONG["Taken"].dt.date)
    cohort = cohort_of(dated, reshape=BY_RESULT | {"take": "last"}, index="Admitted")
    same_day = dated["Taken"] == dated.merge(PEOPLE)["Admitted"].dt.date
    assert cohort.X[TESTS].to_numpy() == pytest.approx(expected([0, 5], "last", LONG[same_day]))


def test_the_whole_stay_is_leaky():
    cohort = cohort_of(LONG, reshape=BY_RESULT | {"take": "last", "window": "all"})
    assert cohort.X[TESTS].to_numpy() == pytest.approx(expected([100]))
    assert "leaky" in cohort.warnings[0]


def test_the_flow_accounts_for_every_result_and_patient():
    rare = LONG.head(1).assign(Test="Seen once")
    seldom = LONG.drop_duplicates("MRN").head(6).assign(Test="Ferritin")
    odd = [LONG.head(3).assign(MRN=""), LONG.head(2).assign(Taken=""), rare, seldom]
    people = pd.concat([PEOPLE.iloc[1:], PEOPLE.head(1).assign(MRN="H9")])
    cohort = cohort_of(pd.concat([LONG, *odd]), people)
    assert dict(cohort.flow) == {
        "Results in the export": 812,
        "Left out: results with no patient id": 3,
        "Left out: results with no date": 2,
        "Left out: results from after the window": 400,
        "Left out: results of rare tests": 7,
        "Left out: other results of a test in the window": 200,
        "Results taken": 200,
        "Patients in the source": 41,
        "Left out: no result in the window": 1,
        "Left out: no outcome": 1,
        "Analysed": 39,
        "Of these, positive": (PEOPLE["Died"][1:] == "yes").sum(),
    }
    assert cohort.left_out["Ferritin"] == "was measured in under 20% of the patients"
    assert "Seen once" not in str(cohort.public_config)


def with_units(other, factor):
    is_other = (LONG["Test"] == "Hb") & (LONG.index % 3 == 0)
    values = LONG["Value"].mask(is_other, LONG["Value"] * factor)
    return LONG.assign(Value=values, Unit=np.where(is_other, other, "g/dL"))


def test_a_second_unit_is_converted_or_refused_by_name():
    how, means = BY_RESULT | {"take": "mean"}, pytest.approx(expected([0, 5], "mean"))
    assert cohort_of(with_units("g/L", 10), reshape=how).X[TESTS].to_numpy() == means
    with pytest.raises(InputError, match="'Hb' is in 'g/dL', but line .* in 'mmol/L'"):
        cohort_of(with_units("mmol/L", 0.625), reshape=how)
    lines = {name: {} for name in TESTS} | {"Hb": {"unit": "g/dL", "convert": {"mmol/L": 1.6}}}
    cohort = cohort_of(with_units("mmol/L", 0.625), reshape=how, columns=lines)
    assert cohort.X[TESTS].to_numpy() == means


def test_a_result_that_is_missing_gives_way_to_the_next():
    spoilt = (LONG["Hours"] == 0) & (LONG.index % 3 == 0)
    cells = np.resize(["clotted", "999", ""], len(LONG))[np.arange(len(LONG)) // 3]
    cohort = cohort_of(LONG.assign(Value=LONG["Value"].astype(object).mask(spoilt, cells)))
    assert cohort.X[TESTS].to_numpy() == pytest.approx(expected([0, 5], results=LONG[~spoilt]))


def test_each_stay_of_a_patient_gets_a_row_and_they_share_a_group():
    later, people = (each[each["MRN"] < "H1003"].copy() for each in (LONG, PEOPLE))
    later["Taken"] += pd.Timedelta(days=300)
    later["Value"] += 1
    people[["Admitted", "Discharged"]] += pd.Timedelta(days=300)
    both = pd.concat([LONG, later]), pd.concat([PEOPLE, people])
    cohort = cohort_of(*both, index="Admitted")
    assert (len(cohort.X), cohort.groups.nunique()) == (43, 40)
    assert ("Stays in the source", 43) in cohort.flow
    assert cohort.X[TESTS].to_numpy()[40:] == pytest.approx(expected([0])[:3] + 1)
    with pytest.raises(InputError, match="Lines 2 and 42 of 'p.csv'.*--index"):
        cohort_of(*both)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (LONG.drop(columns="Taken"), "--when"),
        (LONG.assign(Reported=LONG["Taken"]), "'Taken', 'Reported'"),
        (LONG.assign(Taken=LONG["Taken"].astype(object).mask(LONG.index == 9, "soon")), "line 11"),
        (LONG.assign(Taken="01/02/2024 " + LONG["Taken"].dt.strftime("%H:%M")), "--day-first"),
        (LONG.assign(Died="no"), "in both"),
    ],
)
def test_what_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        cohort_of(rows)


def test_outcomes_join_a_table_that_needs_no_reshaping():
    cohort = cohort_of(DRAWS, FACTS.iloc[::-1], None)
    assert (len(cohort.X), cohort.groups.nunique()) == (160, 40)
    assert cohort.X["Age"].tolist() == PEOPLE["Age"].repeat(4).tolist()


def test_tongji_gives_the_papers_rule_its_accuracy(real_data):
    file, accuracy = real_data / "clinical" / "tongji-test-110.xlsx", {}
    for take in ("last", "first"):
        how = {"take": take, "window": "all"}
        cohort = cohort_from(file, outcome="outcome", positive=1, patient="PATIENT_ID", reshape=how)
        ldh, crp, lymphocytes = cohort.X.to_numpy().T
        dies = (ldh >= 365) | ((crp >= 41.2) & (lymphocytes <= 14.7))
        accuracy[take] = round((dies == cohort.y).mean(), 3)
    assert accuracy == {"last": 0.973, "first": 0.882}


def test_mimic_gives_each_admissions_first_day(real_data):
    labs, stays = (real_data / "clinical" / f"mimic3-demo-{n}.csv" for n in ("labs", "admissions"))
    rows = pd.read_csv(labs, parse_dates=["CHARTTIME"]).merge(pd.read_csv(stays, parse_dates=[1]))
    hours = (rows["CHARTTIME"] - rows["ADMITTIME"]) / pd.Timedelta(hours=1)
    creatinine = rows[hours.between(-24, 24, "left") & (rows["ITEMID"] == 50912)]
    highest = creatinine["VALUE"].astype(float).groupby(creatinine["HADM_ID"]).max()
    others = sorted(set(pd.read_csv(stays)["DISCHARGE_LOCATION"]) - {"DEAD/EXPIRED"})
    keys = {"outcome": "DISCHARGE_LOCATION", "positive": "DEAD/EXPIRED", "negative": others}
    how = {"test": "ITEMID", "value": "VALUE", "take": "max"}
    keys |= {"outcomes": str(stays), "index": "ADMITTIME", "features": "50912", "columns": {}}
    cohort = cohort_from(labs, **keys, reshape=how)
    assert sorted(cohort.X["50912"]) == sorted(highest)
    assert ("Left out: results with no patient id", 14_262) in cohort.flow


def at_hour(hours):
    return PEOPLE["Admitted"] + pd.Timedelta(hours=hours)


def in_zone(times, hours, mark):
    return (times + pd.Timedelta(hours=hours)).dt.strftime("%Y-%m-%dT%H:%M:%S") + mark


VOIDED = LONG.assign(Value=LONG["Value"] + 50, Status="Entered in error")
IN_URINE = LONG.query("Test == 'Urea'").assign(Value=400, Specimen="Urine")
AS_EXPORTED = {
    "two time zones": (
        LONG.assign(Taken=in_zone(LONG["Taken"], 0, "Z")),
        PEOPLE.assign(Admitted=in_zone(PEOPLE["Admitted"], 10, "+10:00")),
    ),
    "a zone's name": (LONG.assign(Taken=in_zone(LONG["Taken"], 0, " AEST")), PEOPLE),
    "HL7 times": (LONG.assign(Taken=LONG["Taken"].dt.strftime("%Y%m%d%H%M")), PEOPLE),
    "date and time apart": (
        LONG.assign(Taken=LONG["Taken"].dt.date, Time=LONG["Taken"].dt.strftime("%H:%M")),
        PEOPLE,
    ),
    "void results": (pd.concat([LONG.assign(Status="Final"), VOIDED]), PEOPLE),
}


@pytest.mark.parametrize("kind", AS_EXPORTED)
def test_what_a_laboratory_writes_changes_nothing(kind):
    cohort = cohort_of(*AS_EXPORTED[kind], BY_RESULT | {"take": "last"}, index="Admitted")
    assert cohort.X[TESTS].to_numpy() == pytest.approx(expected([0, 5], "last"))


def test_a_draw_at_midnight_has_its_time():
    moved = LONG.assign(Taken=LONG["Taken"].min().floor("D") + pd.to_timedelta(LONG["Hours"], "h"))
    cohort = cohort_of(moved, reshape=BY_RESULT | {"window": "12h"})
    assert cohort.X[TESTS].to_numpy() == pytest.approx(expected([0]))


def test_tests_are_told_apart_and_put_together_by_name():
    renamed = LONG.assign(Test=LONG["Test"].mask(LONG.index % 10 == 4, "HGB")).replace(
        "Sodium", "Na"
    )
    cohort = cohort_of(renamed, rename={"HGB": "Hb"})
    assert cohort.X[[*TESTS[:3], "Na", "Hb"]].to_numpy() == pytest.approx(expected([0]))
    both = cohort_of(pd.concat([IN_URINE, LONG.assign(Specimen="Serum")]))
    assert both.X["Urea in serum"].tolist() == pytest.approx(expected([0])[:, 2])


def test_early_deaths_are_left_out_when_they_have_a_column_of_their_own():
    died = PEOPLE["Died"] == "yes"
    early = died & (died.cumsum() <= 3)
    people = PEOPLE.assign(
        Discharged=PEOPLE["Discharged"].mask(died),
        DateOfDeath=PEOPLE["Discharged"].where(died).mask(early, at_hour(8)),
    )
    assert cohort_of(LONG, people).y.sum() == died.sum() - 3
    assert "nothing says when" in cohort_of(LONG, people.drop(columns="DateOfDeath")).warnings[0]


def test_a_converted_limit_stays_below_a_cutoff():
    is_limit = (LONG["Test"] == "Hb") & (LONG["MRN"] < "H1010")
    rows = LONG.astype({"Value": object}).assign(Unit=np.where(is_limit, "mg/dL", "mg/L"))
    rows.loc[is_limit, "Value"] = "<1"
    for take in ("first", "mean"):
        keys = {"outcome": "Hb", "positive": [], "cutoff": 10}
        assert cohort_of(rows, None, BY_RESULT | {"take": take}, **keys).y[:10].sum() == 0


def test_a_repeating_form_with_no_date_gives_no_fact():
    daily = FACTS[["MRN"]].assign(redcap_repeat_instance=1, Lactate=np.arange(40) / 9)
    cohort = cohort_of(pd.concat([as_redcap(), daily]), None, {})
    assert "Lactate" not in cohort.X
    assert ("Left out: results with no date", 40) in cohort.flow


def test_one_outcome_is_not_given_to_two_stays():
    first = LONG.merge(PEOPLE[["MRN", "Admitted"]])
    again = first.assign(
        **{name: first[name] + pd.Timedelta(days=400) for name in ("Taken", "Admitted")}
    )
    with pytest.raises(InputError, match="several stays"):
        cohort_of(pd.concat([first, again]), FACTS, index="Admitted")


def test_init_takes_the_first_day_of_a_table_of_draws(command):
    DRAWS.merge(FACTS).to_csv("t.csv", index=False)
    init = ["init", "t.csv", "--outcome", "Died", "--positive", "yes", "--patient", "MRN", "--dir"]
    command(*init, "first")
    assert "40 rows from 40 patients" in command("check", "first")
    command(*init, "all", "--every-row")
    assert "160 rows from 40 patients" in command("check", "all")
    assert "several days" in cohort_of(DRAWS.merge(FACTS), None, None).warnings[0]


def test_init_keeps_draws_that_each_have_their_own_follow_up(command):
    draws = DRAWS.merge(FACTS)
    days = (draws["Taken"].max() - draws["Taken"]).dt.days + 1
    draws.assign(Days=days).to_csv("t.csv", index=False)
    init = ["init", "t.csv", "--outcome", "Died", "--positive", "yes", "--patient", "MRN"]
    command(*init, "--time", "Days", "--horizon", f"{days.median():.0f}", "--dir", "d")
    assert "160 rows from 40 patients" in command("check", "d")


def test_validate_refuses_every_row_where_results_become_one_row(command):
    DRAWS.merge(FACTS).assign(Risk=np.linspace(0.1, 0.9, len(DRAWS))).to_csv("t.csv", index=False)
    words = ["validate", "t.csv", "--risk", "Risk", "--outcome", "Died", "--positive", "yes"]
    words += ["--patient", "MRN", "--when", "Taken", "--every-row", "--dir", "out"]
    assert "--every-row has nothing to keep" in command(*words, fails=True)


@pytest.mark.parametrize(
    "respell", [str.upper, "{}.".format, lambda name: f"{chr(ord(name[0]) + 0xFEE0)}{name[1:]}"]
)
def test_a_tests_name_typed_another_way_is_the_same_test(respell):
    names = LONG["Test"].mask(LONG["MRN"] == LONG["MRN"].iloc[0], LONG["Test"].map(respell))
    assert cohort_of(LONG.assign(Test=names)).X.equals(cohort_of(LONG).X)
