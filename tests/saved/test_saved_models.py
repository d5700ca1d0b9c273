import os
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from tests.support import QUICK, ROOT, InMemory, cohort_of, study_of, table_of

from hemobench.commands.main import main
from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict
from hemobench.saved.saving import save_model, save_models

METHODS = ["recommended", "KNE-k3", "DESKNN-k2", "RF-SMA-SVM", "GBDT", "SVM", "RF", "LR", "XGBoost"]


def patients(rows, seed):
    return simulate(rows, seed).assign(MRN=[f"{seed}{row:05}" for row in range(rows)])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    study = study_of(families=QUICK | {"baselines": {}}, save=METHODS)
    runner, folder = InMemory(study, cohort_of(patients(150, 0))), tmp_path_factory.mktemp("models")
    fits = [fit for final in runner.plan.finals.values() for fit in runner.fitted(final)]
    return folder, fits, save_models(fits, METHODS, "LR", runner.cohort, folder)


@pytest.fixture(scope="module")
def model(saved):
    return load_model(saved[0] / "recommended.skops")


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_scores_as_the_fitted_one_and_each_row_alone(saved, method):
    folder, fits, _ = saved
    (fitted,) = (pool.pipeline(part, method) for part, pool in fits if method in pool.models)
    new, loaded = patients(30, 1), load_model(folder / f"{method}.skops")
    out = predict(loaded, table_of(new))
    name = "probability" if method in ("recommended", "GBDT", "RF", "LR", "XGBoost") else "score"
    assert list(out) == ["row", "MRN", name, "predicted", "note"]
    assert out["MRN"].equals(new["MRN"])
    assert np.allclose(out[name], fitted.score_samples(cohort_of(new).X))
    assert np.array_equal(out["predicted"], fitted.predict(cohort_of(new).X))

    reordered = new.iloc[[7, 2], ::-1].assign(extra="x").drop(columns="Diagnosis")
    assert predict(loaded, table_of(reordered))[name].tolist() == out[name][[7, 2]].tolist()


def test_a_long_file_is_scored_in_blocks_and_keeps_its_order(model):
    new = patients(11_000, 1)
    whole, last = (predict(model, table_of(rows))["probability"] for rows in (new, new.tail(30)))
    assert np.allclose(whole.tail(30), last, rtol=0, atol=1e-9)


def test_which_models_hold_training_rows(saved):
    holding = [each.method for each in saved[2].methods if each.holds_training_rows == "yes"]
    assert set(holding) == set(METHODS) - {"LR"}


def test_the_equation_gives_the_logistic_regressions_risk(saved):
    new, terms = simulate(20, 2, gaps=0), saved[2].equation.set_index("term")["coefficient"]
    values = new.assign(**{"Sex=male": new["Sex"] == "male", "(intercept)": 1})[terms.index]
    risk = predict(load_model(saved[0] / "LR.skops"), table_of(new))["probability"]
    assert np.allclose(expit(values.astype(float) @ terms), risk)


def test_odd_rows_are_scored_or_not_with_the_reason(model):
    new = patients(10, 1).astype({"WBC": object})
    new.loc[0, new.columns[2:-2]] = np.nan
    new.loc[1, "Sex"], new.loc[2, "Haemoglobin"], new.loc[3, "WBC"] = "other", 140, "0-4"
    out = predict(model, table_of(new))
    assert out[["probability", "predicted"]].isna().all(axis=1).tolist() == [True] + [False] * 9
    for note, words in zip(
        out["note"], ["no laboratory", "not a category", "far", "unreadable"], strict=False
    ):
        assert words in note
    new.loc[1, "Sex"] = ""
    assert predict(model, table_of(new))["probability"][1] == out["probability"][1]


@pytest.mark.parametrize(
    ("name", "factor"), [("Haemoglobin", 10), ("Haemoglobin", 0.1), ("CRP", 0.1)]
)
def test_a_column_in_other_units_is_refused_until_confirmed(model, name, factor):
    new = patients(40, 1)
    new[name] *= factor
    with pytest.raises(InputError, match=f"'{name}' lie far outside"):
        predict(model, table_of(new))
    assert predict(model, table_of(new), confirmed=[name])["probability"].notna().all()


def test_a_missing_column_is_refused_by_name(model):
    with pytest.raises(InputError, match="no column 'CRP'"):
        predict(model, table_of(patients(5, 1).drop(columns="CRP")))


def test_files_that_are_damaged_or_not_ours_are_refused(saved, tmp_path):
    whole, newer = (saved[0] / "LR.skops").read_bytes(), load_model(saved[0] / "LR.skops").pipeline
    newer.hemobench_["format"] = 4
    stranger = load_model(saved[0] / "LR.skops").pipeline
    stranger.extra = newer.extra = [Fraction, os.getcwd]
    cases = {
        whole[:-500]: "damaged",
        whole[:2000] + bytes(300) + whole[2300:]: "damaged",
        b"plain text": "not a model saved by hemobench",
        skops.io.dumps(LogisticRegression()): "not a model saved by hemobench",
        skops.io.dumps({"call": os.getcwd}): "not a model saved by hemobench",
        skops.io.dumps(stranger): "it holds 'fractions.Fraction', 'posix.getcwd'",
        skops.io.dumps(newer): "has format 4",
    }
    for content, message in cases.items():
        (tmp_path / "model.skops").write_bytes(content)
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / "model.skops")


@pytest.mark.parametrize("method", ["recommended", "KNE-k2"])
def test_a_model_of_format_1_still_opens(tmp_path, method):
    """These were fitted on simulated patients. Later releases must give the same scores."""
    fixtures = ROOT / "tests" / "fixtures"
    new, out = fixtures / "simulated-patients.csv", tmp_path / "out.csv"
    assert main(["predict", str(fixtures / f"{method}-1.skops"), str(new), "--out", str(out)]) == 0
    assert np.allclose(pd.read_csv(out).iloc[:, -3], pd.read_csv(new)[method], atol=1e-6)


def holds_a_row(thing, rows, seen):
    """Whether any matrix within an object has a row whose values are all one training row's."""
    if id(thing) in seen:
        return False
    seen[id(thing)] = thing
    if isinstance(thing, np.ndarray) and thing.ndim == 2 and thing.dtype.kind == "f":
        matches = (np.isin(thing, row).all(axis=1) & (thing % 1 != 0).any(axis=1) for row in rows)
        return np.any(list(matches), axis=0).sum() > 10
    inside = getattr(thing, "__dict__", thing)
    parts = inside.values() if isinstance(inside, dict) else inside
    return isinstance(inside, dict | list | tuple) and any(
        holds_a_row(part, rows, seen) for part in parts
    )


@pytest.mark.parametrize("method", METHODS)
def test_what_a_file_says_of_training_rows_is_what_a_search_of_it_finds(saved, method):
    ((part, pool),) = (fit for fit in saved[1] if method in fit[1].models)
    model, rows = load_model(saved[0] / f"{method}.skops"), pool.encoder.transform(part.train.X)
    found = holds_a_row(model.pipeline[-1], rows, {})
    has_trees = method in ("recommended", "GBDT", "RF", "XGBoost")
    assert model.card.holds_training_rows == ("yes" if found or has_trees else "no")


def test_a_model_that_would_not_open_is_not_saved(saved, tmp_path):
    pipeline = load_model(saved[0] / "LR.skops").pipeline
    pipeline[-1].extra = Fraction(1, 3)
    with pytest.raises(InputError, match="fractions.Fraction"):
        save_model(pipeline, "LR", cohort_of(patients(150, 0)), tmp_path / "LR.skops")
    assert not list(tmp_path.iterdir())


def test_a_category_that_the_split_or_resampling_removes_can_still_be_scored():
    frame = simulate(90, seed=0, prevalence=0.3)
    for row, name in enumerate(["HIV", "Dialysis", "Transplant"]):
        frame[name] = (frame.index // 2 == row).astype(int)
    families = {name: QUICK[name] for name in ("hmcbcg", "rf_svm")}
    study = study_of(families=families, protocols={"leak_free": {}, "published": {}})
    assert InMemory(study, cohort_of(frame)).scored().predictions["score"].notna().all()
