from hemobench.families.recommended.settings import Recommended
from hemobench.models.recommended import RecommendedClassifier
from hemobench.stages.facts import Fact
from hemobench.stages.fitting import FittedFamily, Training


def fit(settings: Recommended, training: Training) -> FittedFamily:
    model = RecommendedClassifier(sensitivity=training.sensitivity, random_state=training.seed)
    models = {settings.main_method(): training.fit(model)}
    return FittedFamily(training.encoder, models, [Fact("risk threshold", model.threshold_)])
