"""What holds for every public estimator."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from tests.support import BRIEF

from hemobench import HMCBCGClassifier, RankedSVC, RecommendedClassifier, TunedSVC
from hemobench.families.hmcbcg.settings import Hmcbcg
from hemobench.models import baselines, recommended, tuned_svc
from hemobench.steps.select.settings import Select

ESTIMATORS = [
    TunedSVC(**BRIEF, random_state=0),
    HMCBCGClassifier(copies=1, k_max=2, tuning=BRIEF, random_state=0),
    RankedSVC(trees=20, max_features=3, tuning={"iterations": 5}, random_state=0),
    RecommendedClassifier(random_state=0),
]
each = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda model: type(model).__name__)


@each
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


@each
def test_in_a_pipeline_with_text_labels(estimator):
    X, y = make_classification(150, 5, class_sep=2, random_state=0)
    X[::7, 0] = np.nan
    pipeline = make_pipeline(SimpleImputer(), estimator)
    scores = cross_val_score(pipeline, X, np.array(["no", "yes"])[y], cv=2, scoring="roc_auc")
    assert scores.min() > 0.9


@pytest.mark.parametrize(
    "estimator", [*ESTIMATORS, baselines.Baseline(tune_threshold=True)], ids=type
)
def test_inner_splits_keep_a_patient_together(estimator, monkeypatch):
    X, y = make_classification(40, 4, random_state=0)
    X, y, patient = np.tile(X, (2, 1)), np.tile(y, 2), np.tile(np.arange(40), 2)
    seen, original = [], tuned_svc.inner_folds

    def spy(y, groups, *rest):
        seen.append(np.unique(groups, return_counts=True)[1])
        return original(y, groups, *rest)

    for module in (tuned_svc, recommended, baselines):
        monkeypatch.setattr(module, "inner_folds", spy)
    clone(estimator).fit(X, y, groups=patient)
    assert set(np.concatenate(seen)) == {2}


def test_the_configs_defaults_are_the_estimators():
    for settings, model in ((Hmcbcg(), HMCBCGClassifier()), (Select(), RankedSVC())):
        shared = (dict(settings).keys() & model.get_params()) - {"tuning"}
        assert shared
        assert all(getattr(settings, key) == getattr(model, key) for key in shared)
