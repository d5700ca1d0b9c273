from typing import Any

from sklearn.compose import ColumnTransformer

from hemobench.families.declared.building import build
from hemobench.families.declared.settings import CLASSIFIER, Pipeline
from hemobench.models.declared import DeclaredClassifier
from hemobench.models.formula import FixedScore
from hemobench.own_code import is_own
from hemobench.stages.fitting import FittedFamily, Training


def fit(settings: Pipeline, training: Training) -> FittedFamily:
    (method,), model = settings.methods(), _classifier(settings, training)
    return FittedFamily(training.encoder, {method: training.fit(model)})


def _classifier(settings: Pipeline, training: Training) -> Any:
    if not settings.classifier:
        return FixedScore(
            settings.fixed_cutoff, is_risk=bool(settings.risk), sensitivity=training.sensitivity
        )
    described = settings.classifier.model_dump() | training.part.tuned.get(CLASSIFIER, {})
    estimator = build(described, training.seed)
    columns = training.encoder.names_ if _may_name_columns(estimator) else None
    return DeclaredClassifier(estimator, "The classifier", columns, training.seed)


def _may_name_columns(estimator: Any) -> bool:
    """Others get an array, since some libraries refuse a header such as 'Hb [g/dL]'."""
    if is_own(estimator) or not hasattr(estimator, "get_params"):
        return True
    parts = estimator.get_params().values()
    return any(is_own(part) or isinstance(part, ColumnTransformer) for part in parts)
