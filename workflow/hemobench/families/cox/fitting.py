from hemobench.families.cox.settings import METHOD, Cox
from hemobench.models.cox import CoxRisk
from hemobench.stages.fitting import FittedFamily, Training


def fit(settings: Cox, training: Training) -> FittedFamily:
    model = CoxRisk(settings.penalty, sensitivity=training.sensitivity)
    return FittedFamily(training.encoder, {METHOD: training.fit(model)})
