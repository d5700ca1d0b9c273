"""New patients are read by the model's dictionary, and by nothing in the other rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support import InMemory, cohort_of, study_of, table_of

from hemobench.config.cohort import Reading
from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError
from hemobench.saved.new_tables import Layout, as_in_training
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict
from hemobench.saved.saving import save_models


def export(rows, seed):
    frame, rng = simulate(rows, seed, prevalence=0.4), np.random.default_rng(seed)
    positive = frame["Diagnosis"] == "positive"
    frame["Nitrite"] = np.where(rng.random(rows) < 0.2 + 0.5 * positive, "+", "-")
    frame["Diabetes"] = rng.choice(["x", "", ""], rows)
    frame["Titre"] = rng.choice(["neg", "1:20", "1:80", "1:320"], rows)
    frame["Troponin"] = rng.lognormal(3, 1.5, rows).round(1) + 0.1
    frame["WBC"] = frame["WBC"].mask(rng.random(rows) < 0.1, 999)
    frame["Haemoglobin"] = [f"{value} g/dL" + " L" * (value < 12) for value in frame["Haemoglobin"]]
    frame["Sex"] = [rng.choice([sex, sex[0].upper()]) for sex in frame["Sex"]]
    return frame.rename(columns={"MCV": "MCV (fL)"}).astype(object).fillna("")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    study = study_of(families={"baselines": {"classifiers": ["LR"]}})
    runner, folder = InMemory(study, cohort_of(export(200, 0))), tmp_path_factory.mktemp("model")
    save_models(runner.fitted(runner.plan.finals["baselines"]), ["LR"], None, runner.cohort, folder)
    return load_model(folder / "LR.skops")


NEW = export(40, 1)


def scored(model, frame, blank_ids=None, **options):
    layout = Layout(blank_ids=blank_ids)
    table = as_in_training(table_of(frame), Reading(), model.card.dictionary, layout)
    return predict(model, table, **options).drop(columns="row")


@given(st.lists(st.integers(0, 39), min_size=1, max_size=8), st.permutations(list(NEW)))
def test_a_row_scores_the_same_alone_in_any_batch_and_in_any_column_order(model, rows, columns):
    expected = scored(model, NEW).iloc[rows].reset_index(drop=True)
    some = scored(model, NEW.iloc[rows][list(columns)], confirmed=columns)
    pd.testing.assert_frame_equal(some, expected, rtol=0, atol=1e-9, check_dtype=False)


def test_a_minus_alone_is_a_result_and_not_a_gap(model):
    row = NEW.head(1)
    minus, blank = (scored(model, row.assign(Nitrite=cell)) for cell in ("-", ""))
    assert "Nitrite" not in minus["note"][0]
    assert "'Nitrite'" in blank["note"][0].partition("blank: ")[2]


def test_other_words_for_a_category_score_the_same(model):
    recoded = NEW.assign(Sex=NEW["Sex"].str[0].str.lower().map({"m": "Männlich", "f": "W"}))
    assert scored(model, recoded).equals(scored(model, NEW))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"Haemoglobin": "135 g/L"}, "'Haemoglobin' mixes the units"),
        ({"Age": "30 months"}, "'Age' in 'months'"),
        ({"RBC": "4600 /nL"}, "'RBC' in '/nl'"),
    ],
)
def test_another_unit_in_a_cell_is_refused_even_in_one_row(model, change, cause):
    with pytest.raises(InputError, match=cause):
        scored(model, NEW.head(1).assign(**change))


def test_another_unit_in_a_header_is_refused(model):
    with pytest.raises(InputError, match=r"no column 'MCV \(fL\)'. It has 'MCV \(L\/L\)'"):
        scored(model, NEW.rename(columns={"MCV (fL)": "MCV (L/L)"}))


@pytest.mark.parametrize("factor", [10, 0.1])
def test_a_tenfold_shift_in_a_skewed_assay_is_refused(model, factor):
    with pytest.raises(InputError, match="'Troponin' lie far outside"):
        scored(model, NEW.assign(Troponin=NEW["Troponin"] * factor))


def test_with_over_half_of_the_inputs_blank_there_is_no_prediction(model):
    full = NEW[(NEW.drop(columns="Diabetes") != "").all(axis=1) & (NEW["WBC"] != 999)].head(1)
    numbers = [name for name, levels in model.card.dictionary.levels.items() if levels is None]
    assert len(model.card.dictionary.features) == 16
    half, more = (scored(model, full.assign(**dict.fromkeys(numbers[:n], ""))) for n in (8, 9))
    assert half["probability"].notna().all()
    assert all(f"'{name}'" in half["note"][0] for name in numbers[:8])
    assert more["probability"].isna().all()
    assert "over half" in more["note"][0]


def test_a_value_just_outside_the_training_range_is_flagged_at_either_end(model):
    usual = model.card.quantiles["Platelets"]
    values = [usual.least - 1, usual.least, usual.most, usual.most + 1]
    notes = scored(model, NEW.head(4).assign(Platelets=values))["note"]
    assert notes.str.contains("'Platelets' is outside").tolist() == [True, False, False, True]


def test_a_number_that_could_be_thousands_is_never_read_two_ways(model):
    row = NEW.head(1).assign(Troponin="1,234")
    decimal_commas = row.astype(str).replace(r"\.", ",", regex=True)
    as_fraction = scored(model, row.assign(Troponin=1.234))
    assert scored(model, decimal_commas).equals(as_fraction)
    with pytest.raises(InputError, match="could mean 1234 or 1.234"):
        scored(model, row)


def test_a_blank_id_takes_nothing_from_the_row_above_unless_the_user_says(model):
    typed_once = {"patient": "MRN", "blank_ids": "above", "fill_down": ["Age"]}
    dictionary = model.card.dictionary.model_copy(update=typed_once)
    model = replace(model, card=model.card.model_copy(update={"dictionary": dictionary}))
    whole = NEW.head(2).assign(MRN="H1", Age=70)
    sparse = whole.assign(MRN=["H1", ""], Age=[70, ""])
    with pytest.raises(InputError, match="--blank-ids"):
        scored(model, sparse)
    assert scored(model, sparse, blank_ids="above").equals(scored(model, whole))
    assert "'Age'" in scored(model, sparse, blank_ids="separate")["note"][1]
