from copy import copy

import numpy as np
import pandas as pd

from hemobench.families.hmcbcg.settings import Hmcbcg
from hemobench.models.hmcbcg import BAGGING, HMCBCGClassifier
from hemobench.models.tuned_svc import TunedSVC
from hemobench.stages.facts import facts_of
from hemobench.stages.fitting import FittedFamily, Training


class SharedPool(FittedFamily):
    """Methods that are views of one pool of classifiers, whose members need vote only once."""

    def scores(self, X: pd.DataFrame) -> dict[str, np.ndarray]:
        models = list(self.models.values())
        variants = [(model.selector, model.k_max) for model in models]
        shares = models[0].score_variants(self.encoder.transform(X), variants)
        return dict(zip(self.models, shares, strict=True))


def fit(settings: Hmcbcg, training: Training) -> FittedFamily:
    arguments = settings.model_dump(exclude={"chain", "protocols", "schemes"})
    model = training.fit(HMCBCGClassifier(**arguments, random_state=training.seed))
    views = {
        method: copy(model).set_params(**variant._asdict())
        for method, variant in settings.variants().items()
    }
    clusters = model.pool_[model.pool_sizes_[BAGGING] :]
    svms = [member for member in clusters if isinstance(member, TunedSVC)]
    counts = {
        "clusters": len(clusters),
        "clusters with one class": len(clusters) - len(svms),
        "clusters with an untuned SVM": sum(svm.best_score_ is None for svm in svms),
    }
    return SharedPool(training.encoder, views, facts_of(counts))
