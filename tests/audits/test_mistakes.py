"""What ``check`` refuses, and in what words."""

import pytest
from tests.support import OUTCOME

from hemobench.config.load import parse_config
from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError
from hemobench.jobs.cohorts import examine

BAYES = "sklearn.naive_bayes:GaussianNB"
OWN = """\
class Broken:
    def fit(self, X, y):
        return self

    def transform(self, X):
        return X["Ferritin"]


class Dropping(Broken):
    def transform(self, X):
        return X.dropna()


class Stopping(Broken):
    def fit(self, X, y):
        raise SystemExit("no more")


class OneClass:
    def fit_resample(self, X, y):
        return X[y == 1], y[y == 1]


class Mixing:
    def fit_resample(self, X, y):
        return X.sort_values("WBC"), y
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate(80, seed=0).to_csv("patients.csv", index=False)
    (tmp_path / "steps.py").write_text(OWN)
    (tmp_path / "typo.py").write_text("import numpy\n\ndef f(:\n")
    (tmp_path / "needy.py").write_text("\nimport not_installed\n")

    def checked(pipeline=(), cohort=(), **study):
        pipeline = {"steps": {"impute": None}, "classifier": BAYES} | dict(pipeline)
        cohort = {"file": "patients.csv", **OUTCOME, **dict(cohort)}
        given = {"cohort": cohort, "pipelines": {"Paper": pipeline}, **study}
        return examine(parse_config({"studies": {"s": given}}).studies["s"])

    return checked


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        ("sklearn.ensembel:ExtraTreesClassifier", "no module 'sklearn.ensembel'.*'ensemble'"),
        ("sklearn.ensemble:ExtraTreeClassifer", "Did you mean 'ExtraTreesClassifier'"),
        ("not_installed:Model", "install it"),
        ("SVC", "needs a module or file"),
        ({"use": "sklearn.svm:SVC", "gama": 1}, "no setting 'gama'. Did you mean 'gamma'"),
        ({"use": "xgboost:XGBClassifier", "max_dept": 1}, "Did you mean 'max_depth'"),
        ({"use": "sklearn.svm:SVC", "kernel": "gauss"}, "'kernel' parameter"),
        ("sklearn.linear_model:LinearRegression", "gives no score"),
        (
            {"use": "sklearn.ensemble:VotingClassifier", "estimators": [["a", {"use": BAYES}]]},
            "no score",
        ),
    ],
)
def test_classifiers(check, classifier, message):
    with pytest.raises(InputError, match=message):
        check({"classifier": classifier})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("steps.py:Broken", "'Paper': The step 'mine' failed at steps.py, line 6. KeyError: 'Ferr"),
        ("steps.py:Stopping", "at steps.py, line 16. SystemExit: no more"),
        ("typo.py:f", "at typo.py, line 3. SyntaxError"),
        ("needy.py:f", "at needy.py, line 2. ModuleNotFoundError"),
        ("step.py:Broken", "no file 'step.py'"),
        ("steps:Broken", "write 'steps.py'"),
        ("steps.py:Dropping", "changed the number of rows"),
        ("steps.py:OneClass", "both 0 and 1"),
        ("steps.py:Mixing", "in different orders"),
        (BAYES, "needs either transform"),
        ("imblearn.over_sampling:SMOTE", "The table has gaps"),
    ],
)
def test_steps(check, step, message):
    with pytest.raises(InputError, match=message):
        check({"steps": {"mine": step}})


def claim(**keys):
    return {"paper": {"claims": [{"claim": "Good", "metric": "auc", "value": 0.9} | keys]}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (claim(method="Papers"), "not a method of this study.*'Good'.*Did you mean 'Paper'"),
        (claim(metric="kappa"), "'kappa' is not a metric"),
        (claim(value=93), "Write a percentage as 93%"),
        (claim(value=None), "needs 'metric', and 'value' or 'against'"),
        (claim(vaule=1), "paper.claims.0: 'vaule' is not a known key"),
        ({"pipeline": {"features": ["WBCs"]}}, "Did you mean 'WBC'"),
        ({"pipeline": {"search": {"var_smoothing": [1, -1]}}}, "'var_smoothing' parameter"),
        ({"pipeline": {"search": {"imput.rounds": [1]}}}, "no setting 'imput.rounds'"),
        ({"pipeline": {"search": {"impute.round": [1]}}}, "Did you mean 'rounds'"),
        ({"pipeline": {"features": ["CRP"]}, "cohort": {"after_outcome": ["CRP"]}}, "leak-free"),
        ({"cohort": {"after_outcome": ["Stay"]}}, "no column 'Stay'"),
        ({"vary": {"pipelines.Paper.classifier.smoothing": [1]}}, "Did you mean 'var_smoothing'"),
        ({"vary": {"pipelines.Papers.score": [1]}}, "Did you mean 'Paper'"),
        ({"vary": {f"steps.{key}": list(range(5)) for key in "abc"}}, "125 combinations"),
        (
            {
                "pipeline": {"search": {"var_smoothing": [1, 2]}},
                "vary": {"pipelines.Paper.classifier.var_smoothing": [3, 4]},
            },
            "since the search sets it",
        ),
        ({"vary": {"steps.scale.kind": ["range"]}}, "changes no method"),
        ({"protocols": {"leak_free": {"after_outcome": True}}}, "takes only its own"),
        ({"protocols": {"leak_free": None, "x": {"split_after": "impoot"}}}, "mean 'impute'"),
        ({"pipelines": {"a/b": {"classifier": BAYES}}}, "also a file's"),
        ({"pipelines": {"LR": {"classifier": BAYES}}, "families": {"baselines": None}}, "no other"),
    ],
)
def test_the_rest_of_the_config(check, keys, message):
    with pytest.raises(InputError, match=message):
        check(**keys)


def test_a_sound_audit_passes(check):
    assert len(check(**claim(method="Absent", not_tested="it needs images")).y) == 80
