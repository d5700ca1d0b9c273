"""What is guessed of a column, and what the dictionary then makes of its cells."""

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from tests.support import cohort_of, notes_of

from hemobench.config.base import tidy
from hemobench.config.writing import as_yaml
from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError

RNG = np.random.default_rng(0)
FRAME = simulate(120, seed=0, prevalence=0.4)
HB = FRAME["Haemoglobin"].to_numpy()


def read(cells, name="x", **line):
    """The cohort's column, or None if it is left out. ``line`` is what the user's config says."""
    settings = {"columns": {"WBC": {}, name: line}} if line else {}
    X = cohort_of(FRAME.assign(**{name: cells}), **settings).X
    return X[name].to_numpy() if name in X else None


def with_first(values, *cells):
    return [*cells, *values[len(cells) :]]


@pytest.mark.parametrize(
    "form",
    [
        "{} H",
        "{}L",
        "{}*",
        "{}↑",
        "↓{}",
        "{} (H)",
        "{} [LL]",
        "{} +",
        "{} 偏高",
        "{} g/dL H",
        "{} (12-16)",
    ],
)
def test_a_flagged_result_is_its_number(form):
    assert np.array_equal(read([form.format(value) if value > 14 else value for value in HB]), HB)


@pytest.mark.parametrize("code", [999, -999, -99, 99.9, 9999, 888, -1, 0, "UNK", "未查", "не опр"])
def test_a_code_for_missing_is_a_gap(code):
    values = read(with_first(HB, code, code, code))
    assert np.array_equal(values, with_first(HB, *[np.nan] * 3), equal_nan=True)


def test_a_missing_code_is_an_entry_that_the_user_can_remove():
    assert read(with_first(HB, 999), type="number")[0] == 999


@pytest.mark.parametrize(
    "values",
    [
        with_first(RNG.gamma(2, 0.08, 120).round(2), *[0] * 30),
        with_first(RNG.integers(88, 99, 120), *[99] * 30),
        with_first(RNG.integers(18, 95, 120), 99),
        with_first(RNG.lognormal(6, 0.6, 120).round(), 999),
        RNG.integers(-6, 7, 120),
        RNG.poisson(3, 120),
    ],
    ids=["eosinophils", "saturation", "age", "LDH", "base excess", "pregnancies"],
)
def test_a_true_value_that_looks_like_a_code_stays(values):
    assert np.array_equal(read(values), values)


def test_order_is_kept_among_words_and_limits():
    values = read(with_first(HB, "neg", "<14", 14, ">14", 14.1))
    assert (np.diff(values[:5]) > 0).all()
    assert values[0] < HB.min()
    assert list(read(["<60", ">60"] * 60)[:2]) == ["<60", ">60"]


@pytest.mark.parametrize(
    "cells",
    [
        with_first(HB, "135 g/L"),
        with_first([f"{value} g/dL" for value in HB], "135 g/L"),
        with_first(FRAME["Age"], "1 months"),
        with_first(FRAME["Age"], "50 Tage"),
        with_first((HB * 5).round(), 0.63, 0.71, 0.58),
        with_first((HB / 20).round(2), "63%"),
    ],
)
def test_two_units_are_refused_by_name(cells):
    with pytest.raises(InputError, match="column 'x' .*mix"):
        read(cells)


def test_the_line_that_a_refusal_gives_converts():
    values = read(with_first(HB, "135 g/L"), type="number", unit="g/dL", convert={"g/L": 0.1})
    assert np.allclose(values, with_first(HB, 13.5))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["M", "Male", "m"], ["F", "female"]),
        (["H", "Hombre"], ["M", "mujer"]),
        (["Ja", "j", "1"], ["nein"]),
        (["x"], [""]),
        ([1], [""]),
        (["Kyllä", "K"], ["Ei", "e"]),
    ],
)
def test_spellings_of_two_values_are_two_categories(first, second):
    values = read([side[row % len(side)] for row in range(60) for side in (first, second)])
    assert pd.factorize(values)[0].tolist() == [0, 1] * 60


def test_categories_that_only_look_alike_stay_apart():
    for names in (["A", "AB", "B", "O"], ["2", "3a", "3b", "4"], ["neg", "1+", "2+", "3+"]):
        assert len(set(read(names * 30))) == 4


def test_a_titre_is_a_number():
    assert read(["1:160", "neg", "1:20", "<1:10"] * 30)[:4].tolist() == [160, 0, 20, 10]


DAYS = np.where(
    FRAME["Diagnosis"] == "positive", RNG.integers(3, 400, 120), RNG.integers(100, 900, 120)
)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("seuranta", DAYS),
        ("Length of stay", RNG.poisson(9, 120)),
        ("Liegedauer", RNG.poisson(9, 120)),
        ("time", RNG.integers(1, 60, 120)),
        ("Admitted", RNG.integers(43_800, 44_200, 120)),
        ("Admitted", 20_240_100 + RNG.integers(1, 29, 120)),
    ],
)
def test_what_is_known_only_afterwards_or_is_a_date_is_left_out(name, values):
    assert read(values, name) is None
    assert np.array_equal(read(values, name, role="feature"), values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Prothrombin time", HB),
        ("Tiempo de protrombina", HB),
        ("Stolling tijd", HB),
        ("Days since symptom onset", RNG.integers(0, 20, 120)),
        ("CD4 count", DAYS),
    ],
)
def test_clotting_times_and_history_stay(name, values):
    assert np.array_equal(read(values, name), values)


def test_a_patient_whose_only_results_are_categories_has_a_laboratory_value():
    frame = FRAME.assign(Influenza=RNG.choice(["detected", "not detected"], 120))
    frame.loc[:9, FRAME.columns[2:-1]] = np.nan
    assert len(cohort_of(frame).X) == 120


def test_comments_are_no_feature_and_rare_categories_have_no_name():
    comments = with_first([""] * 120, *["haemolysed"] * 6, "ask daughter", "repeat")
    wards = with_first(["north", "south"] * 60, "prison wing", "hospice", "hospice")
    cohort = cohort_of(FRAME.assign(Note=comments, Ward=wards))
    assert cohort.left_out == {"Note": "holds free text"}
    assert cohort.X["Ward"].value_counts().to_dict() == {"south": 59, "north": 58}
    wards = with_first(wards, "prison wing", "hospice", "hospice", "home", "home")
    counts = cohort_of(FRAME.assign(Ward=wards)).X["Ward"].value_counts()
    assert counts.to_dict() == {"south": 58, "north": 57, "other": 5}
    assert "hospice" not in notes_of(cohort)


@given(st.text(min_size=1).map(tidy).filter(bool))
def test_any_text_reads_back_from_a_config_as_that_text(text):
    ((key, (value,)),) = yaml.safe_load(as_yaml({text: [text]})).items()
    assert tidy(key) == tidy(value) == text


def test_flags_and_limits_in_any_language_keep_their_number():
    flagged = [f"{value} wysoki" if value > 15 else value for value in HB]
    assert np.array_equal(read(flagged), HB)
    limited = [value if value > 12 else "unter 12,0" for value in HB]
    assert np.array_equal(read(limited), HB.clip(12))


def test_a_letter_that_is_no_flag_is_not_dropped_from_a_number():
    assert np.isnan(read(with_first(HB, "5k", "12 (3)"))[:2]).all()


@pytest.mark.parametrize(
    "name", ["Survival since diagnosis", "Time till death", "Disease free survival"]
)
def test_a_follow_up_is_left_out_although_its_header_has_a_word_of_history(name):
    assert read(RNG.integers(1, 60, 120), name) is None


def test_a_test_done_in_few_patients_is_no_comment():
    cultures = with_first([""] * 120, *["E coli", "kein Wachstum"] * 20)
    assert pd.Series(read(cultures)).nunique() == 2


def test_a_ratio_may_replace_its_own_part_or_use_an_earlier_ratio():
    ratios = {"CRP": ["CRP", "RBC"], "R": ["CRP", "WBC"]}
    X = cohort_of(FRAME, ratios=ratios, features=["Age", "RBC", "R"]).X
    assert np.allclose(X["R"], FRAME["CRP"] / FRAME["RBC"] / FRAME["WBC"], equal_nan=True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ratios": {"R": ["R", "WBC"]}}, "no column 'R'"),
        ({"ratios": {"R": ["WBC", "Sex"]}}, "can't use 'Sex'"),
        ({"ratios": {"R": ["WBC", "Diagnosis"]}}, "can't use 'Diagnosis'"),
        ({"columns": {"WBC": {}, "Agee": {"role": "id"}}}, "Did you mean 'Age'"),
        ({"columns": {"Sex": {"values": ["m", "f"], "unit": "g"}}}, "a number or a category"),
        ({"columns": {"Sex": {"values": {"m": ["x"], "f": ["X"]}}}}, "under two categories"),
    ],
)
def test_lines_that_make_no_sense_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        cohort_of(FRAME, **settings)
