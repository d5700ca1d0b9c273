"""A step has its effect in every chain, and any library's step is run as ours are."""

import numpy as np
import pandas as pd
import pytest
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from tests.support import BRIEF, QUICK, InMemory, cohort_of, finished_study, study_of, table_of

from hemobench.config.stage import DrawStage, FitStage, SplitStage
from hemobench.data.cohorts.simulated import simulate
from hemobench.families.baselines.settings import Baselines
from hemobench.reporting.tables import write_tables
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict
from hemobench.stages.fitting import fit_family
from hemobench.stages.splitting import draw, split
from hemobench.stages.steps import apply_step

SELECTING = {"chain": ["impute", "scale", "select"]}
PLAIN_LR = {"classifiers": ["LR"], "tune_threshold": False}


def noise(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns)).round(4)
    outcomes = np.where(np.arange(rows) % 3, "negative", "positive")
    return pd.DataFrame(values).add_prefix("x").assign(Diagnosis=outcomes)


def first_fold(frame):
    parts = split(draw(cohort_of(frame), DrawStage(repeats=[0])), SplitStage(scheme="3-fold"))
    return next(parts)


@pytest.mark.parametrize("family", ["recommended", "hmcbcg", "baselines"])
def test_after_select_a_family_sees_only_the_selected_features(family):
    frame = noise(90, 8)
    frame["x5"] += 3 * (frame["Diagnosis"] == "positive")
    runner = InMemory(study_of(families={family: QUICK[family] | SELECTING}), cohort_of(frame))
    for _, fitted in runner.fitted(runner.plan.runs[0].folder)[:2]:
        assert "x5" in fitted.encoder.names_
        assert len(fitted.encoder.names_) <= 2


def test_selecting_before_the_split_shows_as_a_leak():
    study = study_of(
        families={"baselines": PLAIN_LR | SELECTING},
        steps={"select": {"trees": 200, "max_features": 6, "tuning": BRIEF}},
        protocols={"leak_free": None, "published": None},
    )
    runs = (InMemory(study, cohort_of(noise(45, 300, seed))).summary() for seed in range(4))
    auc = sum(run["mean"].xs("auc", level="metric") for run in runs) / 4
    assert auc["leak_free", "LR"] < 0.62
    assert auc["published", "LR"] > 0.75


@pytest.mark.parametrize("chain", [["impute", "scale", "select"], ["impute", "select", "scale"]])
def test_the_report_and_the_saved_model_follow_the_selection(tmp_path, chain):
    families = {"baselines": PLAIN_LR | {"chain": chain}}
    study = finished_study(simulate(90, 0), tmp_path, study_of(families=families))
    write_tables(study, tmp_path)
    ranking, importance, equation = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("ranking", "importance", "equation")
    )
    never = ranking.query("selected_share == 0")["feature"].str.partition("=")[0]
    assert len(never)
    assert (importance.set_index("feature").loc[never, "AUC lost"] == 0).all()

    new, terms = simulate(20, 2, gaps=0), equation.set_index("term")["coefficient"]
    assert len(terms) <= 3
    values = new.assign(**{"Sex=male": new["Sex"] == "male", "(intercept)": 1})[terms.index]
    risk = predict(load_model(tmp_path / "models" / "LR.skops"), table_of(new))["probability"]
    assert np.allclose(expit(values.astype(float) @ terms), risk)


@pytest.mark.parametrize(
    "steps",
    [
        [SelectKBest(k=3), SMOTE(random_state=0)],
        [RandomUnderSampler(random_state=0), PCA(2), RandomOverSampler(random_state=0)],
        [SMOTEENN(random_state=0), SelectKBest(k=2)],
    ],
    ids=lambda steps: "-".join(type(step).__name__ for step in steps),
)
def test_any_librarys_steps_give_what_imbalanced_learns_pipeline_gives(steps):
    part = start = first_fold(noise(150, 6))
    named = [(f"step {place}", step) for place, step in enumerate(steps)]
    theirs = clone(Pipeline([*named, ("classify", LogisticRegression())]))
    expected = theirs.fit(start.train.X, start.train.y).predict_proba(start.test.X)[:, 1]

    for name, step in named:
        part = apply_step(part, name, clone(step))
    fitted = fit_family(part, FitStage.of("baselines", Baselines(**PLAIN_LR)))
    assert np.allclose(fitted.scores(part.test.X)["LR"], expected)
    assert np.allclose(fitted.pipeline(part, "LR").score_samples(start.test.X), expected)


class Doubling(BaseEstimator):
    """It copies each row, and doesn't say which came from where."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit_resample(self, X, y):
        return pd.concat([X, X]), np.tile(y, 2)


@pytest.mark.parametrize("sampler", [RandomOverSampler(), Doubling()], ids=type)
def test_copies_that_are_made_before_the_split_fall_on_both_sides(sampler):
    (whole,) = draw(cohort_of(noise(90, 3)), DrawStage(repeats=[0]))
    copied = apply_step(whole, "sample", sampler.set_params(random_state=0))
    part = next(split([copied], SplitStage(scheme="3-fold")))
    assert np.isin(part.test.ids[part.test.y == 1], part.train.ids).mean() > 0.4


def test_a_selected_category_counts_as_selected_in_all_its_values():
    frame = noise(90, 3)
    frame["ward"] = np.where(frame["Diagnosis"] == "positive", "a", ["b", "c"] * 45)
    frame.loc[:8, "ward"] = list("bacabcbac")
    runner = InMemory(study_of(families={"baselines": PLAIN_LR | SELECTING}), cohort_of(frame))
    part, fitted = runner.fitted(runner.plan.runs[0].folder)[0]
    selected = [each.feature for each in part.log if getattr(each, "selected", False)]
    assert selected == fitted.encoder.names_
    assert {"ward=a", "ward=b", "ward=c"} <= set(selected)


@pytest.mark.parametrize(
    "sampler", [SMOTE(), SMOTEENN(), RandomOverSampler(), Doubling()], ids=type
)
def test_a_row_that_a_sampler_keeps_or_copies_stays_its_patients(sampler):
    before = first_fold(noise(150, 3))
    rows = apply_step(before, "sample", sampler.set_params(random_state=0)).train
    original = before.train.X.set_axis(before.train.ids)
    is_original = rows.X["x0"].isin(original["x0"]).to_numpy()
    assert np.array_equal(rows.ids > 0, is_original)
    assert np.array_equal(rows.X[is_original], original.loc[rows.ids[is_original]])
    invented = rows.groups[~is_original]
    assert len(set(invented) - set(before.train.groups)) == len(invented)
