from collections.abc import Iterator

from hemobench.families.hmcbcg.settings import Hmcbcg
from hemobench.families.hmcbcg.tables import METRICS, schemes_run
from hemobench.reporting.figures.methods import bars_with_paper
from hemobench.reporting.labels import scheme_name
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.style import Picture


def pool_bars(study: FinishedStudy) -> Iterator[Picture]:
    for scheme in schemes_run(study):
        caption = (
            f"Each selector and pool by {scheme_name(scheme)}, as mean ± SD. If clustering helped, "
            "the bars would rise from bagging to the largest k."
        )
        figure = bars_with_paper(study, scheme, study.family(Hmcbcg).methods(), METRICS)
        yield Picture(f"pool_bars_{scheme}", "detail", caption, figure)


MAKERS = [pool_bars]
