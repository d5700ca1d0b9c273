from collections.abc import Iterator

from hemobench.evaluation.comparisons import holm
from hemobench.evaluation.verdicts import ALPHA
from hemobench.families.rf_svm.tables import gains_over_grid
from hemobench.reporting.labels import in_text
from hemobench.reporting.study import FinishedStudy
from hemobench.wording import joined


def against_the_grid(study: FinishedStudy) -> Iterator[str]:
    if len(tests := gains_over_grid(study)):
        better = tests.index[(tests["difference"] > 0) & (holm(tests["p_corrected"]) < ALPHA)]
        yield (
            f"{joined(in_text(study, name) for name in better) or 'No optimiser'} beat a plain "
            "grid search on held-out patients, by corrected tests. The largest gain in accuracy "
            f"was {tests['difference'].max():z.3f}."
        )


MAKERS = [against_the_grid]
