from collections.abc import Iterator

from hemobench.config.protocol import HONEST
from hemobench.evaluation.metrics import AUC
from hemobench.families.bedside.inputs import inputs_of
from hemobench.families.bedside.settings import METHOD
from hemobench.reporting.display import in_words
from hemobench.reporting.document import cite
from hemobench.reporting.study import FinishedStudy
from hemobench.wording import all_named


def printable(study: FinishedStudy) -> Iterator[str]:
    if study.ran(HONEST, study.scheme, METHOD):
        names = [each.name for each in inputs_of(study)]
        yield (
            "The bedside model, which can be printed, had an AUC of "
            f"{in_words(study.estimate(AUC, METHOD))}. Fitted on all the patients, it takes "
            f"{all_named(names)}{cite('table-equation', 'table-odds_ratios')}. The file "
            "calculator.html works out its risk."
        )


MAKERS = [printable]
