from hemobench.families.baselines.settings import Baselines
from hemobench.models.baselines import Baseline
from hemobench.stages.fitting import FittedFamily, Training
from hemobench.stages.parts import derive_seed


def fit(settings: Baselines, training: Training) -> FittedFamily:
    models = {
        name: Baseline(
            name,
            tune_threshold=settings.tune_threshold,
            sensitivity=training.sensitivity,
            random_state=derive_seed(training.seed, name),
        )
        for name in settings.classifiers
    }
    return FittedFamily(
        training.encoder, {name: training.fit(each) for name, each in models.items()}
    )
