"""What each leak is worth, and what each unstated choice is."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from hemobench.evaluation.metrics import ACCURACY
from hemobench.reporting.display import ReportTable, with_interval, with_sd
from hemobench.reporting.gap import (
    Audited,
    Rung,
    ladder,
    protocols_run,
    readings,
    short_name,
    subjects,
)
from hemobench.reporting.labels import THE_PAPER, commoner_outcome, protocol_label
from hemobench.reporting.study import FinishedStudy


def ladders(study: FinishedStudy, every_metric: bool = False) -> dict[Audited, list[Rung]]:
    """Those that say more than the headline table does."""
    every = {subject: ladder(study, subject) for subject in subjects(study, every_metric)}
    return {
        subject: rungs
        for subject, rungs in every.items()
        if len(rungs) > (1 if subject.method in study.config.pipelines else 2)
    }


def _ladder_lines(study: FinishedStudy, subject: Audited, rungs: list[Rung]) -> Iterator[dict]:
    def line(protocol: str, leak: str, added: float | None = None) -> dict[str, Any]:
        score = with_sd("score", subject.score(study, protocol))
        return {
            "protocol": protocol_label(study, protocol),
            "leak added": leak,
            **score,
            "added": added,
            "guessing": subject.chance(study, protocol),
        }

    yield from (line(rung.protocol, rung.leak, rung.added) for rung in rungs)
    if pd.notna(subject.printed):
        yield {"protocol": THE_PAPER, "score": subject.printed}
    yield from (line(name, "") for name in protocols_run(study, subject, shuffled=True))
    guess = commoner_outcome(study) if subject.metric == ACCURACY else "guessing"
    yield {"protocol": guess, "score": subject.chance(study)}


def _named(subject: Audited) -> dict[str, str]:
    return {"method": subject.method, "metric": subject.metric.name}


def leak_by_leak(study: FinishedStudy) -> Iterator[ReportTable]:
    rows = [
        _named(subject) | line
        for subject, rungs in ladders(study, every_metric=True).items()
        for line in _ladder_lines(study, subject, rungs)
    ]
    if rows:
        caption = (
            "The leaks are let in one at a time, and each keeps those above it. What one adds "
            "depends on that order. Scores are mean ± SD over repeats."
        )
        if any(step.changes_balance() for step in study.steps):
            caption += " What guessing scores changes where a step has changed the test rows."
        yield ReportTable("ladder", "evidence", caption, pd.DataFrame(rows))


def other_readings(study: FinishedStudy) -> Iterator[ReportTable]:
    rows = [
        _named(subject)
        | {
            "change": reading.in_words,
            "in brief": short_name(reading, readings(study, subject)),
            "protocol": "leaky" if reading.is_leaky else "leak-free",
        }
        | with_interval("score", reading.score)
        | ({"short of the paper by": subject.short_by(reading.score.mean)} if study.paper else {})
        for subject in subjects(study)
        for reading in readings(study, subject)
    ]
    if rows:
        caption = (
            "Each reading of what the paper leaves unstated. Leak-free scores have 95% confidence "
            "intervals. The best of many is best partly by chance, so no verdict rests on these."
        )
        stored = pd.DataFrame(rows)
        shown = stored.assign(change=stored.pop("in brief"))
        yield ReportTable("readings", "evidence", caption, shown, for_programs=stored)
