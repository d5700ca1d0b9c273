"""One patient with very many rows doesn't decide a study, or a validation, unasked."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support import cohort_of, notes_of, visits

from hemobench.data.often_tested import most_rows_of, rows_that_count
from hemobench.errors import InputError

WARNING = "1 patient accounts for over a tenth of all the rows"
VALIDATE = ["validate", "t.csv", "--risk", "Risk", "--outcome", "Ill", "--positive", "1"]
VALIDATE += ["--patient", "MRN", "--dir", "out"]


def with_one_patients(rows):
    frame, who = visits(120, [rows] + [1] * 119, seed=0)
    return frame.assign(MRN=who + 500)


def write_risks(who, risks, is_ill, **more):
    frame = pd.DataFrame({"MRN": who + 500, "Risk": risks, "Ill": 1 * is_ill, **more})
    frame.to_csv("t.csv", index=False)


def found(metric):
    return pd.read_csv("out/tables/summary.csv").set_index("metric")["mean"][metric]


def test_a_patient_with_a_hundred_rows_needs_a_choice():
    with pytest.raises(
        InputError, match=r"has 100 rows.*over 3 rows .1 patient, 100 rows.*: leave_out"
    ):
        cohort_of(with_one_patients(100), patient="MRN")


def test_leaving_them_out_is_as_if_they_had_never_come():
    many = with_one_patients(100)
    cohort = cohort_of(many, patient="MRN", often_tested="leave_out")
    without = cohort_of(many[100:], patient="MRN")
    pd.testing.assert_frame_equal(cohort.X.reset_index(drop=True), without.X.reset_index(drop=True))
    assert ("Left out: rows of patients with over 3 each", 100) in cohort.flow
    assert "over a tenth" not in notes_of(cohort, warning=True)


def test_keeping_them_brings_a_warning():
    cohort = cohort_of(with_one_patients(100), patient="MRN", often_tested="keep")
    assert len(cohort.X) == 219
    assert WARNING in notes_of(cohort, warning=True)


def test_nothing_is_said_if_no_one_has_a_large_share():
    frame, who = visits(400, [8, 1, 1, 1] * 100, seed=0)
    cohort = cohort_of(frame.assign(MRN=who + 500), patient="MRN")
    assert len(cohort.X) == 1100
    assert "over a tenth" not in notes_of(cohort, warning=True)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=30))
def test_whole_patients_are_left_out_and_at_most_a_tenth_of_them(rows):
    patients, flow = pd.Series(np.repeat(range(len(rows)), rows)), []
    kept = rows_that_count(patients, most_rows_of(patients), "leave_out", flow)
    assert not set(patients[kept]) & set(patients[~kept])
    assert patients[~kept].nunique() <= np.ceil(len(rows) / 10)
    assert kept.sum() + sum(count for _, count in flow) == len(patients)


def test_the_external_patients_are_judged_by_themselves():
    frame, who = visits(500, [9] + [1] * 499, seed=0)
    frame = frame.assign(MRN=who + 500, Site=np.where(who < 40, "North", "South"))
    assert len(cohort_of(frame, patient="MRN").X) == 508
    with pytest.raises(InputError, match="1 external patient .*has 9 rows"):
        cohort_of(frame, patient="MRN", external={"column": "Site", "values": ["North"]})


def test_those_left_out_of_a_second_file_get_their_reason(command):
    frame = with_one_patients(30)
    frame[:90].to_csv("second.csv", index=False)
    frame[90:].to_csv("t.csv", index=False)
    outcome = ["--outcome", "Diagnosis", "--positive", "positive", "--patient", "MRN"]
    command("init", "t.csv", *outcome, "--external", "second.csv", "--dir", "d")
    config = Path("d/config.yaml")
    config.write_text(
        config.read_text().replace("cohort:\n", "cohort:\n      often_tested: leave_out\n")
    )
    assert "second file: rows of patients with over 3 each (30)" in command("check", "d")


def test_an_audit_keeps_the_papers_rows_and_takes_no_ones_word_on_their_timing(command):
    with_one_patients(100).to_csv("t.csv", index=False)
    outcome = ["--outcome", "Diagnosis", "--positive", "positive"]
    command("init", "t.csv", *outcome, "--patient", "MRN", "--audit", "--dir", "d")
    assert "219 rows from 120 patients" in command("check", "d")
    assert "every_row" not in Path("d/config.yaml").read_text()


def test_validate_asks_too(command):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(200), [80] + [1] * 199)
    risks = np.where(who == 0, 0.05, rng.uniform(0.1, 0.9, len(who))).round(4)
    is_ill = (rng.random(len(who)) < risks) | (who == 0)
    write_risks(who, risks, is_ill)
    assert "give --often-tested keep" in command(*VALIDATE, fails=True)
    for choice, rows in (("leave_out", who > 0), ("keep", who >= 0)):
        said = command(*VALIDATE, "--often-tested", choice)
        assert found("brier") == pytest.approx(np.mean((risks - is_ill)[rows] ** 2))
        assert (WARNING in said) == (choice == "keep")


def test_a_rare_outcome_among_ordinary_visits_keeps_its_rate(command):
    rng = np.random.default_rng(0)
    rows = np.where(np.arange(300) < 180, 1, rng.integers(2, 16, 300))
    rows[-1], is_ill = 15, np.arange(300) % 20 == 19
    who = np.repeat(np.arange(300), rows)
    risks = rng.uniform(0.02, 0.08, len(who)).round(4)
    write_risks(who, risks, is_ill[who])
    assert "for over a tenth of all the rows" in command(*VALIDATE)
    assert found("observed_over_expected") == pytest.approx(is_ill[who].sum() / risks.sum())


def test_a_follow_up_is_judged_by_the_events_before_its_horizon(command):
    who = np.repeat(np.arange(600), [30] + [1] * 599)
    years = np.where(who < 30, 0.25, 5)
    write_risks(who, np.linspace(0.1, 0.9, len(who)), who >= 0, Years=years)
    horizon = ["--time", "Years", "--time-unit", "years", "--horizon", "1"]
    assert "One has 30 rows" in command(*VALIDATE, *horizon, fails=True)
