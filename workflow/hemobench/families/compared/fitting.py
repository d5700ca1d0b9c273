from hemobench.families.compared.settings import OnFewerFeatures, Simple
from hemobench.families.stepwise import Candidates, Stepwise
from hemobench.stages.facts import Chosen
from hemobench.stages.fitting import FittedFamily, Training, fit_settings


def fit(settings: Simple | OnFewerFeatures, training: Training) -> FittedFamily:
    part, name = training.part, settings.main_method()
    if isinstance(settings, OnFewerFeatures):
        fitted = fit_settings(part, settings.owner, training.seed, training.sensitivity)
        return FittedFamily(fitted.encoder, {name: fitted.models[settings.method]})
    if settings.features:
        candidates = Candidates(settings.features, tests={}, costs={}, most=0, curves=False)
    else:
        tests = part.train.X[list(part.laboratory or part.train.X)]
        candidates = Candidates.alone(tests, most=1, curves=False)
    stepwise = Stepwise(training, candidates)
    encoder, model = stepwise.model(rung=-1)
    chosen = [Chosen("the best test", test) for test in stepwise.ladder.tests(-1)]
    return FittedFamily(encoder, {name: model}, chosen)
