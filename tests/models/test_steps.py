from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from imblearn.combine import SMOTEENN
from sklearn.datasets import make_classification
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from hemobench.models.preprocessing import Encoder, Imputer, Scaler
from hemobench.models.resampling import SYNTHETIC, SmoteEnn


def smote_enn(X, y, seed):
    sampler = SmoteEnn(random_state=seed)
    X, y = sampler.fit_resample(X, y)
    return SimpleNamespace(X=X, y=y, source=sampler.sample_indices_, facts=sampler.facts_)


def skewed(rows, seed, columns=4):
    rng = np.random.default_rng(seed)
    values = np.exp(1.5 * (rng.normal(size=(rows, 1)) + 0.5 * rng.normal(size=(rows, columns))))
    return pd.DataFrame(values).add_prefix("x").mask(rng.random((rows, columns)) < 0.4)


@given(st.integers(0, 10**6))
def test_imputed_values_stay_in_the_training_range(seed):
    train, test = skewed(50, seed), skewed(30, seed + 1) * 5
    filled = Imputer(rounds=2).fit(train).transform(test)
    assert filled.notna().all(axis=None)
    assert filled.where(test.notna()).equals(test)
    assert ((filled >= train.min()) & (filled <= train.max()) | test.notna()).all(axis=None)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(st.integers(0, 10**6), st.sampled_from([(12, 14), (25, 1), (40, 3), (200, 6)]))
def test_the_imputer_gives_the_values_of_scikit_learns(seed, shape):
    """With more columns than rows too, and in units that are far apart."""
    rows, columns = shape
    units = 10.0 ** np.random.default_rng(seed).integers(-2, 5, columns)
    train, test = (skewed(rows, seed + side, columns) * units for side in (0, 1))
    assume((train.nunique() > 2).all())
    limits = {"min_value": train.min().to_numpy(), "max_value": train.max().to_numpy()}
    theirs = IterativeImputer(max_iter=3, **limits).fit(train).transform(test)
    ours = Imputer(rounds=3).fit(train).transform(test).to_numpy()
    assert np.allclose(ours / units, theirs / units, rtol=0, atol=1e-4)


def test_chained_equations_recover_a_known_relation():
    x = np.linspace(0, 10, 100)
    X = pd.DataFrame({"a": x, "b": np.where(np.arange(100) % 5 == 2, np.nan, 2 * x + 1)})
    assert np.allclose(Imputer().fit_transform(X)["b"], 2 * x + 1, atol=1e-3)


def test_a_wide_table_is_filled_too():
    assert Imputer(rounds=1).fit_transform(skewed(60, 0, 300)).notna().all(axis=None)


def test_an_unseen_category_is_a_gap():
    train = pd.DataFrame({"ward": pd.Categorical(list("aabc")), "x": [1.0, 2, 3, 4]})
    test = pd.DataFrame({"ward": pd.Categorical(["z", None, "c"], list("abcz")), "x": [1.0, 1, 1]})
    assert np.isnan(Encoder().fit(train).transform(test)[:2, :3]).all()
    assert Imputer().fit(train).transform(test)["ward"].tolist() == ["a", "a", "c"]


def test_scaling_to_the_papers_range():
    X = pd.DataFrame({"x": [2.0, 4, 10], "sex": pd.Categorical(list("fmf"))})
    scaled = Scaler("range").fit_transform(X)
    assert scaled["x"].tolist() == [-1, -0.5, 1]
    assert scaled["sex"].equals(X["sex"])


def test_resampling_is_imbalanced_learns_smoteenn():
    X, y = make_classification(200, 5, weights=[0.85], flip_y=0.1, random_state=0)
    ours = smote_enn(pd.DataFrame(X).add_prefix("x"), y, seed=3)
    expected_X, expected_y = SMOTEENN(random_state=3).fit_resample(X, y)
    assert np.allclose(ours.X, expected_X)
    assert np.array_equal(ours.y, expected_y)
    real = ours.source != SYNTHETIC
    assert np.array_equal(ours.X[real], X[ours.source[real]])


def test_with_few_positives_smote_takes_fewer_neighbours():
    y = np.arange(40) < 5
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)) + 4 * y[:, None]).add_prefix("x")
    facts = smote_enn(X, y.astype(int), seed=0).facts
    assert facts["SMOTE neighbours reduced"]
    assert (facts["positives before SMOTE"], facts["positives after SMOTE"]) == (5, 35)


def test_enn_never_deletes_a_class():
    y, undone = (np.arange(20) < 8).astype(int), []
    for seed in range(20):
        X = pd.DataFrame(np.random.default_rng(seed).normal(size=(20, 3))).add_prefix("x")
        new = smote_enn(X, y, seed)
        assert set(new.y) == {0, 1}
        assert len(new.y) == 24 or not new.facts["ENN undone"]
        undone.append(new.facts["ENN undone"])
    assert any(undone)


@pytest.mark.parametrize("columns", [["x", "ward", "sex"], ["ward", "sex"]])
def test_synthetic_rows_hold_real_categories(columns):
    rng = np.random.default_rng(0)
    y = (np.arange(100) < 20).astype(int)
    X = pd.DataFrame(
        {
            "ward": np.where(y, "icu", rng.choice(["a", "b"], 100)),
            "sex": rng.choice(["f", "m"], 100),
        }
    )
    X = X.astype("category").assign(x=rng.normal(size=100) + 3 * y)[columns]
    new = smote_enn(X, y, seed=0)
    assert set(new.X["ward"][new.source == SYNTHETIC]) == {"icu"}
    assert set(new.X["sex"]) == {"f", "m"}
