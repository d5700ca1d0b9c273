"""What the headline method adds to each simple comparator under ``compare``."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from hemobench.config.protocol import EXTERNAL, HONEST
from hemobench.evaluation.comparisons import gain_of, is_better_than_chance, select_common_rows
from hemobench.evaluation.metrics import AUC, BRIER, net_benefit_at
from hemobench.evaluation.performance import Estimate, Performance
from hemobench.reporting.core.sentences import by_verdict
from hemobench.reporting.display import ReportTable, in_words, with_interval
from hemobench.reporting.labels import (
    in_text,
    name_on,
    tested_on,
)
from hemobench.reporting.study import FinishedStudy, where
from hemobench.stages.facts import Chosen
from hemobench.wording import capitalised, counted, named

WORTH_HAVING = 0.02
"""Of AUC."""


def _rivals(study: FinishedStudy, scheme: str) -> list[str]:
    names = [name for name in study.config.compare if name != study.headline]
    return names if study.ran(HONEST, scheme, study.headline) else []


def _is_reversed(study: FinishedStudy, rival: str) -> bool:
    return study.families[rival].is_fixed() and study.estimate(AUC, rival).ci_high < 0.5


def _get_pair(
    study: FinishedStudy, comparator: str, scheme: str
) -> tuple[Performance, Performance] | None:
    """Return the primary method's and the comparator's performance on their common rows."""
    if not study.ran(HONEST, scheme, comparator):
        return None
    return select_common_rows(
        study.performance(scheme=scheme), study.performance(comparator, scheme=scheme)
    )


def _list_gains(study: FinishedStudy, comparator: str, scheme: str) -> Iterator[dict[str, Any]]:
    if _is_reversed(study, comparator) or not (pair := _get_pair(study, comparator, scheme)):
        return
    primary, reference = pair
    for metric in (AUC, BRIER, *map(net_benefit_at, primary.design.thresholds)):
        values = {"its value": reference[metric].mean, "the model's": primary[metric].mean}
        if pd.notna(list(values.values())).all():
            gain = with_interval("gain", gain_of(primary, reference, metric).estimate)
            row = {"against": comparator, "metric": metric.name}
            yield row | values | gain | {"patients": primary.patient_count}


def added_value(study: FinishedStudy) -> Iterator[ReportTable]:
    for scheme in study.schemes_in_full:
        rows = [row for name in _rivals(study, scheme) for row in _list_gains(study, name, scheme)]
        if rows:
            caption = (
                f"What {in_text(study)} adds to each simple comparator, with 95% confidence "
                f"intervals, {tested_on(study, scheme)} A gain in the Brier score is a fall. Net "
                "benefit is true positives per patient, less false ones at the threshold's odds."
            )
            if study.count_complete_cases(scheme):
                caption += " A formula is compared in the patients who have all its inputs."
            yield ReportTable(
                name_on(scheme, "added_value"), "verdict", caption, pd.DataFrame(rows)
            )


def in_sentences(study: FinishedStudy) -> Iterator[str]:
    for rival in _rivals(study, study.scheme):
        if _is_reversed(study, rival):
            yield (
                f"{in_text(study, rival)} had an AUC of {in_words(study.estimate(AUC, rival))}, "
                "which is worse than guessing, so it is not compared. If a lower score means "
                "positive, put a minus before its formula."
            )
        else:
            yield _against(study, rival, study.scheme) + _usual_choice(study, rival)
            if EXTERNAL in study.schemes_in_full[1:] and rival in _rivals(study, EXTERNAL):
                yield f"in the external patients, {_against(study, rival, EXTERNAL)}"


def _usual_choice(study: FinishedStudy, rival: str) -> str:
    chosen = where(study.logged(Chosen), family=rival, protocol=HONEST, scheme=study.scheme)
    if not len(chosen):
        return ""
    return f" That comparator most often chose {named(chosen['value'].mode()[0])}."


def against_the_baselines(study: FinishedStudy) -> list[str]:
    """For a study with no comparators of its own. It is the best baseline that must be beaten."""
    ran = [name for name in study.config.comparators if name in study.methods(study.scheme)]
    if not (others := [name for name in ran if name != study.headline]) or len(study.questions) > 1:
        return ["None was tested."]
    best = max(others, key=lambda name: study.estimate(AUC, name).mean)
    return [
        f"None was tested, beyond the baselines. {capitalised(_against(study, best, study.scheme))}"
    ]


def verdicts_in_brief(study: FinishedStudy) -> Iterator[str]:
    """For each rival, with the questions that share a verdict together."""
    for rival in _rivals(study, study.scheme):
        yield from by_verdict(
            {
                question: _verdict(asked, rival, study.scheme)
                for question, asked in study.questions.items()
                if not _is_reversed(asked, rival)
            }
        )


def _verdict(study: FinishedStudy, comparator: str, scheme: str) -> str:
    name, pair = in_text(study, comparator), _get_pair(study, comparator, scheme)
    if not pair:
        patients = counted(study.count_complete_cases(scheme).get(comparator, 0), "patient")
        return f"{patients} had all the inputs of {name}, which is too few to evaluate it"
    gain = gain_of(*pair, AUC)
    if gain.high < 0:
        return f"the model did worse than {name}"
    if gain.high < WORTH_HAVING:
        return f"the model added under {WORTH_HAVING} of AUC to {name}"
    if gain.low > 0 and is_better_than_chance(pair[0]):
        return f"the model beat {name}"
    if gain.low > 0:
        return f"the model's AUC was not significantly above 0.5, so no gain is claimed over {name}"
    return f"there are too few patients to tell whether the model beats {name}"


def _against(study: FinishedStudy, rival: str, scheme: str) -> str:
    verdict, pair = _verdict(study, rival, scheme), _get_pair(study, rival, scheme)
    if not pair:
        return f"{verdict}."
    primary, reference = pair
    text = f"{verdict}, whose AUC was {in_words(Estimate(reference[AUC].mean))}"
    if rival in study.count_complete_cases(scheme):
        text += (
            f" in the {counted(reference.patient_count, 'patient')} with all its inputs, against "
            f"the model's {in_words(Estimate(primary[AUC].mean))}"
        )
    return (
        f"{text}. The difference was {in_words(gain_of(primary, reference, AUC).estimate, 'z.3f')}."
    )
