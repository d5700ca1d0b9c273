"""A declared pipeline gives what the libraries themselves give."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import TomekLinks
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from tests.support import InMemory, audit_of, cohort_of

from hemobench.data.cohorts.simulated import simulate
from hemobench.families.declared import search
from hemobench.families.declared.building import build

FRAME = simulate(150, seed=1, prevalence=0.3)
X = FRAME.drop(columns="Diagnosis").assign(Sex=1.0 * (FRAME["Sex"] == "male"))
Y = 1 * (FRAME["Diagnosis"] == "positive").to_numpy()


def declared(estimator):
    """The config of an estimator, with the settings that are not its defaults."""
    kind = type(estimator)
    settings = {
        key: declared(value) if hasattr(value, "fit") else value
        for key, value in estimator.get_params(deep=False).items()
        if repr(value) != repr(kind.__init__.__kwdefaults__.get(key, ...)) and not callable(value)
    }
    return {"use": f"{kind.__module__}:{kind.__name__}", **settings}


def predictions(pipeline, seed=0, **study):
    config = audit_of(pipeline, **{"schemes": ["3-fold"], **study})
    return InMemory(config, cohort_of(FRAME), seed).scored().predictions


@pytest.mark.parametrize(
    "parts",
    [
        [SimpleImputer(), SMOTE(random_state=1), ExtraTreesClassifier(20, random_state=2)],
        [SimpleImputer(), StandardScaler(), TomekLinks(), SelectKBest(k=4), SVC(C=2)],
        [
            MinMaxScaler((-1, 1)),
            SimpleImputer(),
            PCA(3),
            SMOTE(random_state=0),
            KNeighborsClassifier(),
        ],
        [
            SimpleImputer(),
            StandardScaler(),
            FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
        ],
    ],
    ids=lambda parts: type(parts[-1]).__name__,
)
def test_on_the_same_folds_it_is_imbalanced_learns_pipeline(parts):
    named = [(f"step{place}", part) for place, part in enumerate(parts)]
    steps = {name: declared(part) for name, part in named[:-1]}
    ours = predictions({"steps": steps, "classifier": declared(parts[-1])})
    assert ours["fold"].nunique() == 3
    for _, fold in ours.groupby("fold"):
        test = fold["row"].to_numpy() - 1
        theirs = Pipeline(named).fit(X.drop(index=test), np.delete(Y, test))
        if hasattr(theirs, "predict_proba"):
            assert np.allclose(fold["score"], theirs.predict_proba(X.loc[test])[:, 1])
        else:
            assert np.allclose(fold["score"], theirs.decision_function(X.loc[test]))
        assert np.array_equal(fold["predicted"], theirs.predict(X.loc[test]))


def test_a_search_is_grid_search_over_the_whole_pipeline(monkeypatch):
    monkeypatch.setattr(search, "inner_folds", lambda y, *_: np.arange(len(y)) % 3)
    named = [("fill", SimpleImputer()), ("pick", SelectKBest()), ("smote", SMOTE(random_state=0))]
    pipeline = {
        "steps": {name: declared(part) for name, part in named},
        "classifier": "sklearn.neighbors:KNeighborsClassifier",
        "search": {"n_neighbors": [1, 5, 15], "pick.k": [2, 6]},
        "search_metric": "auc",
    }
    grid = {"classify__n_neighbors": [1, 5, 15], "pick__k": [2, 6]}
    for _, fold in predictions(pipeline).groupby("fold"):
        test = fold["row"].to_numpy() - 1
        inner = PredefinedSplit(np.arange(len(Y) - len(test)) % 3)
        whole = Pipeline([*named, ("classify", KNeighborsClassifier())])
        theirs = GridSearchCV(whole, grid, scoring="roc_auc", cv=inner)
        theirs.fit(X.drop(index=test), np.delete(Y, test))
        assert np.allclose(fold["score"], theirs.predict_proba(X.loc[test])[:, 1])


def test_vandewieles_three_figures():
    """Random labels: 0.492 with no SMOTE, 0.485 with it after the split, and 0.955 before."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((10_000, 5))).add_prefix("x")
    frame["Diagnosis"] = np.where(rng.random(10_000) < 0.1, "positive", "negative")
    forest = {"classifier": "sklearn.ensemble:RandomForestClassifier"}
    pipelines = {"Plain": forest | {"protocols": ["leak_free"]}}
    pipelines["SMOTE"] = forest | {"steps": {"smote": "imblearn.over_sampling:SMOTE"}}
    protocols = {"published": None, "leak_free": None}
    study = audit_of(None, pipelines=pipelines, schemes=["75-25"], protocols=protocols)
    auc = InMemory(study, cohort_of(frame)).summary()["mean"].xs("auc", level="metric")
    # On 250 events, one split's AUC has a standard error of 0.02.
    assert auc["leak_free", "Plain"] == pytest.approx(0.492, abs=0.045)
    assert auc["leak_free", "SMOTE"] == pytest.approx(0.485, abs=0.045)
    assert auc["published", "SMOTE"] == pytest.approx(0.955, abs=0.015)


def test_chance_comes_from_the_configs_seed_alone(tmp_path):
    (tmp_path / "steps.py").write_text(
        "import numpy as np\n"
        "class Jitter:\n"
        "    def fit_resample(self, X, y):\n"
        "        return X + np.random.normal(size=X.shape), y\n"
    )
    steps = {"impute": None, "jitter": f"{tmp_path}/steps.py:Jitter"}
    trees = {"use": "sklearn.ensemble:ExtraTreesClassifier", "n_estimators": 5}
    pipeline = {"steps": steps | {"mix": "imblearn.combine:SMOTETomek"}, "classifier": trees}
    first, again, other = (predictions(pipeline, seed) for seed in (0, 0, 1))
    assert first.equals(again)
    assert not first["score"].equals(other["score"])


def test_a_step_that_reorders_rows_keeps_each_with_its_outcome(tmp_path):
    (tmp_path / "steps.py").write_text(
        "class Sort:\n"
        "    def fit(self, X, y): pass\n"
        "    def transform(self, X): return X.sort_values('WBC')\n"
    )
    plain = {"steps": {"impute": None}, "classifier": "sklearn.naive_bayes:GaussianNB"}
    sorting = plain | {"steps": {"impute": None, "sort": f"{tmp_path}/steps.py:Sort"}}
    assert np.allclose(predictions(plain)["score"], predictions(sorting)["score"])


def test_settings_arrive_as_python_would_have_them():
    pipeline = {"use": "sklearn.svm:SVC", "C": "1e-3", "class_weight": {0: 1, 1: 4}}
    stored = audit_of({"classifier": pipeline}).model_dump(mode="json")
    made = build(stored["pipelines"]["Paper"]["classifier"], seed=7)
    assert (made.C, made.class_weight, made.random_state) == (0.001, {0: 1, 1: 4}, 7)

    parts = [["a", {"use": "sklearn.tree:DecisionTreeClassifier", "max_depth": "None"}]]
    folds = {"use": "sklearn.model_selection:KFold"}
    stack = {"use": "sklearn.ensemble:StackingClassifier", "estimators": parts, "cv": folds}
    ((name, tree),) = build(stack | {"a__min_samples_leaf": 3}, seed=7).estimators
    assert (name, tree.max_depth, tree.min_samples_leaf) == ("a", None, 3)
    assert tree.random_state is not None


def test_an_unstratified_split_lets_the_share_of_events_vary():
    bayes = {"features": ["WBC"], "classifier": "sklearn.naive_bayes:GaussianNB"}
    rows = predictions(bayes, schemes=["80-20", "80-20-unstratified"], repeats=12)
    events = rows.groupby(["scheme", "repeat"])["outcome"].agg(["size", "sum"])
    assert set(events["size"]) == {30}
    assert events["sum"]["80-20"].nunique() == 1 < events["sum"]["80-20-unstratified"].nunique()
