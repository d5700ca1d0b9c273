from dataclasses import replace
from typing import Any

import numpy as np

from hemobench.families.rf_svm.search import EARLY_EVALUATIONS, Search
from hemobench.families.rf_svm.settings import SELECT, RfSvm, Variant
from hemobench.models.ranked_svc import RankedSVC, Selector
from hemobench.stages.fitting import FittedFamily, Training

PAPERS_OWN = Variant("sma", "selected")


def fit(settings: RfSvm, training: Training) -> FittedFamily:
    """Every search gets one seed, and so the same inner folds. Equal methods share one fit."""
    selector = training.part.steps[SELECT]
    training = replace(training, encoder=selector.encoder_)  # whose columns were ranked
    models, fitted = {}, dict[tuple, RankedSVC]()
    for method, variant in settings.variants().items():
        columns, tuning = _columns(variant, selector), settings.tuning.model_dump()
        keeps_settings = variant == PAPERS_OWN and not settings.retune
        if keeps_settings:
            tuning |= _fixed_at(selector.ranking_.best_params_)
        key = (variant.optimizer, keeps_settings, *columns)
        if key not in fitted:
            fitted[key] = training.fit(
                RankedSVC(
                    variant.optimizer, tuning=tuning, columns=columns, random_state=training.seed
                )
            )
        models[method] = fitted[key]
    tuned = {method: model for method, model in models.items() if model.best_score_ is not None}
    return FittedFamily(training.encoder, models, [_search(*each) for each in tuned.items()])


def _columns(variant: Variant, selector: Selector) -> list[int]:
    ranking, encoder = selector.ranking_, selector.encoder_
    if isinstance(variant.features, list):
        return np.flatnonzero(np.isin(encoder.sources_, variant.features)).tolist()
    if variant.features == "all":
        return list(range(len(encoder.names_)))
    size = ranking.size_ if variant.features == "selected" else variant.features
    return ranking.order_[:size].tolist()


def _fixed_at(best: dict[str, float]) -> dict[str, Any]:
    """A search whose bounds hold one point."""
    log2_c, log2_gamma = np.log2([best["C"], best["gamma"]]).tolist()
    return {"log2_c": [log2_c] * 2, "log2_gamma": [log2_gamma] * 2, "iterations": 1}


def _search(method: str, model: RankedSVC) -> Search:
    svc = model.svc_
    return Search(
        method=method,
        evaluations=svc.scores_.size,
        seconds=svc.search_seconds_,
        fitness=svc.scores_.max(),
        early_fitness=svc.scores_[:EARLY_EVALUATIONS].max(),
        history=svc.history_,
    )
