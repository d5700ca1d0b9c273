from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hemobench.families.panel.settings import LONGEST_SEARCH, METHOD, CurvePoint, InPanel, Panel
from hemobench.families.stepwise import Candidates, Ladder, Stepwise
from hemobench.stages.fitting import FittedFamily, Training
from hemobench.stages.parts import Rows
from hemobench.stats.ranking import auc_of


@dataclass(frozen=True, kw_only=True)
class FittedPanel(FittedFamily):
    ladder: Ladder
    costs: dict[str, float]

    def held_out_log(self, rows: Rows) -> list[NamedTuple]:
        panels = map(self.ladder.tests, range(len(self.ladder.rungs)))
        return [
            CurvePoint(len(tests), sum(self.costs[test] for test in tests), scores)
            for tests, scores in zip(panels, self.ladder.log_odds(rows.X), strict=True)
        ]


def fit(settings: Panel, training: Training) -> FittedFamily:
    features = list(training.part.train.X)
    tests, always = (
        settings.tests_among(features),
        [each for each in settings.always if each in features],
    )
    costs = {name: settings.costs.get(name, 1.0) for name in tests}
    stepwise = Stepwise(
        training, Candidates(always, tests, costs, LONGEST_SEARCH, ends_with_all=True)
    )

    aucs = np.array([auc_of(each, stepwise.y, stepwise.weights) for each in stepwise.out_of_fold])
    fewest = 0 if always else 1
    rung = fewest + int(np.argmax(aucs[fewest:] >= aucs[-1] - settings.margin))
    places = {test: place for place, test in enumerate(stepwise.ladder.tests(rung), 1)}
    log = [InPanel(test, places.get(test, np.nan), cost) for test, cost in costs.items()]
    encoder, model = stepwise.model(rung)
    return FittedPanel(encoder, {METHOD: model}, log, ladder=stepwise.ladder, costs=costs)
