"""A saved pipeline that is given a DataFrame scores it as ``predict`` does, or raises an error."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from tests.support import ROOT, InMemory, cohort_of, study_of

from hemobench import read_table
from hemobench.data.cohorts.simulated import simulate
from hemobench.data.table import Table
from hemobench.errors import InputError
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict
from hemobench.saved.saving import save_models

FIXTURES = ROOT / "tests" / "fixtures" / "format-2"
MODELS = ["binary/LR", "binary/bedside", "binary/Ratio", "pipelines/Linear", "pipelines/Rule"]


def load_with_skops(path):
    return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))


def read_fixture(model):
    """Return the model's path, its new patients with reversed columns, and its frozen scores."""
    path = FIXTURES / f"{model}.skops"
    frame = read_table(path.with_name("new-patients.csv")).iloc[:, ::-1]
    return path, frame, pd.read_csv(path.with_suffix(".scores.csv")).iloc[:, -3]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("load", [load_with_skops, lambda path: load_model(path).pipeline])
def test_format_2_pipeline_matches_frozen_scores(model, load):
    path, frame, expected = read_fixture(model)
    assert frame["Smoker"].dtype == frame["Arm"].dtype == float
    assert np.allclose(load(path).score_samples(frame), expected)


@pytest.mark.parametrize("model", MODELS)
def test_loaded_pipeline_reads_other_spellings_row_by_row(model):
    path, frame, expected = read_fixture(model)
    frame = frame.assign(Sex=frame["Sex"].str[0].str.upper(), Smoker=frame["Smoker"] == 1)
    pipeline = load_model(path).pipeline
    scores = [pipeline.score_samples(frame.iloc[[index]])[0] for index in range(4)]
    assert np.allclose(scores, expected[:4])


@pytest.mark.parametrize("load", [load_with_skops, lambda path: load_model(path).pipeline])
def test_pipeline_rejects_unknown_category(load):
    path, frame, _ = read_fixture("binary/LR")
    with pytest.raises(InputError, match=r"X\['Arm'\] has '0.0', but the model expects '1', '2'"):
        load(path).score_samples(frame.assign(Arm=frame["Arm"] - 1))


def test_new_file_opened_with_skops_matches_predict(tmp_path):
    rng = np.random.default_rng(0)
    frame = simulate(90, seed=0, prevalence=0.4)[["Sex", "WBC", "Lymphocytes", "Diagnosis"]].assign(
        Diabetes=rng.integers(2, size=90),
        Unit=rng.choice(["01", "02", "03"], 90),
        Smoker=rng.choice(["Current", "former", "never"], 90),
    )
    columns = {
        "Smoker": {"values": {"Current": ["former"], "never": []}},
        "Unit": {"type": "category"},
        "WBC": {"type": "number", "missing": [999]},
    } | {name: {} for name in ("Sex", "Lymphocytes", "Diabetes", "NLR")}
    cohort = cohort_of(frame, columns=columns, ratios={"NLR": ["WBC", "Lymphocytes"]})
    runner = InMemory(study_of(families={"baselines": {"classifiers": ["LR"]}}), cohort)
    fits = [fit for final in runner.plan.finals.values() for fit in runner.fitted(final)]
    save_models(fits, ["LR"], None, cohort, tmp_path)
    new_patients = frame.assign(
        Sex=frame["Sex"].str[0], WBC=frame["WBC"].mask(frame.index < 1, 999)
    )
    new_patients.to_csv(table_path := tmp_path / "new.csv", index=False)

    expected = predict(load_model(tmp_path / "LR.skops"), Table.read(table_path))["probability"]
    pipeline = load_with_skops(tmp_path / "LR.skops")
    for X in (read_table(table_path), pd.read_csv(table_path)):
        assert np.allclose(pipeline.predict_proba(X)[:, 1], expected)
    with pytest.raises(InputError, match="must be a DataFrame"):
        pipeline.predict_proba(X.to_numpy())
    with pytest.raises(InputError, match="no column 'Diabetes'"):
        pipeline.predict_proba(X.drop(columns="Diabetes"))
