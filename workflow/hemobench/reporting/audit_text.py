"""What an audit found, in plain words."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from hemobench.config.protocol import AS_PUBLISHED, HONEST
from hemobench.evaluation.metrics import ACCURACY
from hemobench.evaluation.performance import Estimate
from hemobench.evaluation.verdicts import (
    AT_CHANCE,
    CONTRADICTED,
    MARGIN,
    NOT_TESTED,
    SUPPORTED,
    UNDECIDED,
)
from hemobench.reporting.display import in_words
from hemobench.reporting.gap import Audited, ladder, readings, short_name, subjects
from hemobench.reporting.labels import (
    commoner_outcome,
    honest_name,
    in_text,
    leaks_in_words,
)
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.tables.audit import verdict_in_words
from hemobench.wording import capitalised, counted

SLIGHT = 0.005
"""A difference no larger than this is not remarked on, however steady."""
OTHER_MIX = 0.05
RULE = (
    "Verdicts rest on the held-out results alone. A level is supported if ours is at most "
    f"{MARGIN} worse and its interval excludes chance. It is contradicted if ours is worse by more "
    "and its interval excludes the paper's figure. A gain is supported if each of its comparisons "
    "has p under 0.05, and contradicted if even half of it is ruled out."
)


def tally(study: FinishedStudy) -> Iterator[str]:
    counts = Counter(judged.verdict for judged in study.tested.claims)
    opening = "With the test patients held out from the start,"
    others = {
        UNDECIDED: " For {} there are too few patients to tell.",
        AT_CHANCE: " In {} the paper's own figure is no better than chance.",
        NOT_TESTED: " This study did not test {}.",
    }
    if counts.total() == 1:
        yield f"{opening} the verdict is: {verdict_in_words(study, study.tested.claims[0])}."
    elif counts:
        rest = "".join(words.format(counts[key]) for key, words in others.items() if counts[key])
        yield (
            f"{opening} of the paper's {counts.total()} claims these results support "
            f"{counts[SUPPORTED] or 'none'} and contradict {counts[CONTRADICTED] or 'none'}.{rest}"
        )


def verdict_lines(study: FinishedStudy) -> Iterator[str]:
    for judged in study.tested.claims:
        line = f"{judged.claim.claim}: {verdict_in_words(study, judged)}"
        if len(judged.evidence) == 1:
            (found,) = judged.evidence
            figures = {
                "paper": found.paper,
                "as published": found.published,
                honest_name(study): found.leak_free,
            }
            known = (f"{name} {value:z.3f}" for name, value in figures.items() if pd.notna(value))
            line += f" ({', '.join(known)})"
        yield line


def warnings(study: FinishedStudy) -> Iterator[str]:
    for judged in (each for each in study.tested.claims if each.is_at_chance):
        (level,), metric = judged.evidence, judged.metric
        guess = commoner_outcome(study) if metric == ACCURACY else "guessing"
        yield (
            f"The paper's {metric.name} of {level.paper:.3f} for {in_text(study, level.method)} is "
            f"no better than {guess}, which scores {level.chance:.3f} on these patients."
        )
    yield from study.config.patients_kept_apart(study.cohort.repeated_rows)


def leaks(study: FinishedStudy) -> Iterator[str]:
    for subject in subjects(study):
        method, name, printed = subject.method, subject.metric.name, subject.printed
        if not study.ran(AS_PUBLISHED, subject.scheme, method):
            continue
        its = f"the {name} of {in_text(study, method)}"
        paper = f"The paper reports {printed:.3f} as {its}. " if pd.notna(printed) else ""
        honest, leaky = (subject.score(study, each) for each in (HONEST, AS_PUBLISHED))
        if let_in := study.leaks(AS_PUBLISHED, method):
            worth = leaky.mean - honest.mean
            yield (
                f"{paper}As published, with {leaks_in_words(let_in)}, {its} is "
                f"{in_words(leaky, '.3f')}. {capitalised(honest_name(study))} it is "
                f"{in_words(honest, '.3f')}"
                + (f", so the leaks are worth {worth:+z.3f}." if pd.notna(worth) else ".")
                + "".join([*_largest_leak(study, subject), *_other_mix(study, subject)])
                + _remainder(subject, leaky)
            )
        elif paper or method == study.headline:
            here = f" Here its {name} is {in_words(honest, '.3f')}." if paper else ""
            yield f"{paper}As published, {in_text(study, method)} has no leak.{here}"


def _largest_leak(study: FinishedStudy, subject: Audited) -> Iterator[str]:
    rungs, metric = ladder(study, subject), subject.metric
    repeats = study.config.repeats_of(AS_PUBLISHED, subject.scheme)
    clear = []
    for before, rung in pairwise(rungs if len(rungs) > 2 else ()):
        error = np.nan_to_num(np.hypot(before.score.sd, rung.score.sd) / np.sqrt(repeats))
        if rung.added * metric.direction > max(SLIGHT, 2 * error):
            clear.append(rung)
    if clear:
        largest = max(clear, key=lambda rung: abs(rung.added))
        yield f" The largest is {largest.leak}, at {largest.added:+z.3f}."
    for before, rung in pairwise(rungs):
        if metric.shortfall(before.score.mean) <= SLIGHT:
            yield f" The score is already perfect, so alone {rung.leak} may be worth more."


def _other_mix(study: FinishedStudy, subject: Audited) -> Iterator[str]:
    honest, leaky = (
        study.performance(subject.method, name, subject.scheme).mix.prevalence
        for name in (HONEST, AS_PUBLISHED)
    )
    if abs(honest - leaky) > OTHER_MIX:
        yield (
            f" As published, {leaky:.0%} of the test rows are positive, against {honest:.0%} of "
            "the patients, so accuracy, F1 and predictive values are not comparable."
        )


def _remainder(subject: Audited, ours: Estimate) -> str:
    """What lies between a leaky result and the paper's figure."""
    short = subject.short_by(ours.mean)
    if np.isnan(short):
        return ""
    if short <= 0:
        return " That result reaches the paper's figure."
    if short <= np.fmax(SLIGHT, ours.sd):
        return f" The other {short:.3f}, up to the paper's figure, is within the play of chance."
    return f" The other {short:.3f}, up to the paper's figure, is unexplained."


def best_readings(study: FinishedStudy) -> Iterator[str]:
    for subject in (each for each in subjects(study) if pd.notna(each.printed)):
        found = [each for each in readings(study, subject) if pd.notna(each.score.mean)]
        found.sort(key=lambda each: subject.short_by(each.score.mean))
        sentences = []
        for is_leaky in dict.fromkeys(each.is_leaky for each in reversed(found)):
            best, *others = (each for each in found if each.is_leaky == is_leaky)
            kind = "leaky" if is_leaky else honest_name(study)
            sentences.append(
                f"Of {counted(1 + len(others), f'{kind} reading')} of "
                f"{in_text(study, subject.method)}, the best has {subject.metric.name} "
                f"{best.score.mean:.3f} ({short_name(best, found)})."
            )
        if found:
            is_news = not study.ran(AS_PUBLISHED, subject.scheme, subject.method) or (
                _remainder(subject, found[0].score)
                != _remainder(subject, subject.score(study, AS_PUBLISHED))
            )
            yield " ".join(sentences) + _remainder(subject, found[0].score) * is_news


def best_variant(study: FinishedStudy) -> Iterator[str]:
    metric, family = study.main_metric, study.families[study.config.headline_family]
    variants = [method for method in study.methods(study.scheme) if method in family.methods()]
    best = min(variants, key=lambda method: metric.shortfall(study.estimate(metric, method).mean))
    if study.paper and len(variants) > 1:
        yield (
            f"The best {honest_name(study)} reading of the paper is {in_text(study, best)}, whose "
            f"{metric.name} is {in_words(study.estimate(metric, best), '.3f')}. It is the best of "
            f"{len(variants)} variants, picked afterwards, which flatters it."
        )
