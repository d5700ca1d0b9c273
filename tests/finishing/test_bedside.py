"""The printed equation, the odds ratios and the calculator are the saved model."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from tests.benchmarks.clinical import aucs, clinical_cohorts, slopes_of_small_draws
from tests.browser import browser
from tests.support import finished_study, study_of, table_of

from hemobench.data.cohorts.simulated import simulate
from hemobench.families.bedside.pages import calculator
from hemobench.models.additive import scale_of
from hemobench.models.formula import FormulaValue
from hemobench.reporting.tables import write_tables
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict, score_table

pytestmark = pytest.mark.xdist_group("bedside")

ODD = "</script><b>CRP (mg/L)"


def patients(rows, seed):
    frame, rng = simulate(rows, seed, prevalence=0.35), np.random.default_rng(seed)
    ill = frame["Diagnosis"] == "positive"
    frame["Sex"] = frame["Sex"].mask(ill & (rng.random(rows) < 0.6), "male")
    frame["Ward"] = np.where(
        ill & (rng.random(rows) < 0.5), "icu", rng.choice(["a", "b", "icu"], rows)
    )
    frame["Platelets"] = (frame["Platelets"] * 1000).round()
    return frame.rename(columns={"CRP": ODD}).drop(
        columns=["RBC", "MCV", "Monocytes", "Haemoglobin", "Neutrophils"]
    )


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bedside")
    study = finished_study(patients(400, 0), folder, study_of(families={"bedside": None}))
    write_tables(study, folder)
    return study, folder, load_model(folder / "models" / "bedside.skops")


@pytest.fixture(scope="module")
def new(fitted):
    frame = patients(60, 5)[fitted[2].card.dictionary.features]
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.25)
    frame.loc[0, "Platelets"], frame.loc[1, frame.columns[:5]] = 9e5, np.nan
    return frame


def test_the_printed_equation_gives_predicts_risk(fitted, new):
    _, folder, model = fitted
    equation, scored = pd.read_csv(folder / "equation.csv"), score_table(model, table_of(new))
    X = scored.features.X
    assert set(X) == {"Sex", "Ward", "Age", "WBC", "Lymphocytes", "Eosinophils", "Platelets", ODD}
    for name, value in equation["if it is missing"].dropna().str.rsplit(" = ", n=1):
        X[name] = X[name].fillna(value if name in ("Sex", "Ward") else float(value))
    (_, intercept, _), *terms = equation.to_numpy()
    z = intercept + sum(
        weight * FormulaValue(term).fit_transform(X).iloc[:, 0] for term, weight, _ in terms
    )
    known = scored.score[0].notna()
    assert np.allclose(expit(z)[known], scored.score[0][known], rtol=0, atol=1e-12)


def test_each_odds_ratio_is_what_moving_that_input_alone_does(fitted):
    _, folder, model = fitted
    ratios, one = pd.read_csv(folder / "odds_ratios.csv"), patients(60, 1).dropna().head(1)
    assert len(ratios) == 9
    for name, _, first, second, ratio, _ in ratios.to_numpy():
        both = pd.concat([one, one]).assign(**{name: [first, second]})
        risks = predict(model, table_of(both), confirmed=list(one))["probability"]
        assert np.exp(np.diff(logit(risks))) == pytest.approx(ratio, rel=1e-5)
    quartiles = patients(400, 0)["WBC"].quantile([0.25, 0.75]).tolist()
    assert ratios.set_index("input").loc["WBC", ["from", "to"]].astype(
        float
    ).tolist() == pytest.approx(quartiles, abs=0.01)


def test_in_a_browser_the_calculator_gives_predicts_risk(fitted, new, tmp_path):
    study, _, model = fitted
    rows = [
        {name: "" if pd.isna(value) else str(value) for name, value in row.items()}
        for _, row in new.iterrows()
    ]
    rows += [rows[-1] | {"WBC": text} for text in ("7,5", "7.5", "1,234", "high")]
    typing = """<script>const risks = %s.map(row => {
        for (const field of document.forms[0].elements) {
          field.value = row[field.name];
          field.dispatchEvent(new Event("input", {bubbles: true}));
        }
        return document.getElementById("risk").dataset.risk;
      });
      const loaded = performance.getEntriesByType("resource").length;
      document.body.style.width = "320px";
      const fits = document.body.scrollWidth <= document.body.offsetWidth;
      const bold = document.querySelectorAll("b").length;
      document.title = [loaded, fits, bold, ...risks].join()</script>"""
    page = calculator(study)
    (tmp_path / "typed.html").write_text(
        page + typing % json.dumps(rows).replace("<", "\\u003c"), "utf-8"
    )
    dom = browser(tmp_path, "--dump-dom", (tmp_path / "typed.html").as_uri()).stdout
    loaded, fits, bold, *risks, comma, point, unclear, word = re.search(
        "<title>(.*?)</title>", dom
    )[1].split(",")
    assert (loaded, fits, bold, unclear, word) == ("0", "true", "0", "", "")
    assert comma == point != ""
    expected = predict(model, table_of(new))["probability"]
    assert 0 < expected.isna().sum() < 10
    assert [float(risk or "nan") for risk in risks] == pytest.approx(
        expected.tolist(), abs=1e-9, nan_ok=True
    )
    assert "mg/L" in dom and "not a medical device" in dom


@given(st.lists(st.floats(-1e6, 1e6, width=32) | st.just(float("nan")), min_size=1, max_size=60))
def test_any_column_gives_finite_values(values):
    scale = scale_of(np.array(values), np.arange(len(values)))
    assert np.isfinite(scale.z(np.array([*values, -1e9, 0, 1e9]))).all()


@pytest.mark.parametrize("rows", [1, 3, 50])
def test_no_limit_is_an_extreme_patients_value(rows):
    patients = np.repeat(np.arange(34), [rows, *[1] * 32, rows])
    scale = scale_of(np.array([1.0, 2, *range(10, 40), 900, 901])[patients], patients)
    assert (scale.low, scale.high) == (10, 39)


def test_on_the_public_tables(real_data):
    cohorts = [cohort for _, cohort in clinical_cohorts()]
    mean = sum(aucs(cohort, repeats=1) for cohort in cohorts) / len(cohorts)
    assert mean["bedside"] > mean["recommended"] - 0.02
    slopes = [each for cohort in cohorts for each in slopes_of_small_draws(cohort, draws=8, seed=2)]
    assert 0.8 <= np.nanmedian(slopes) <= 1.25
