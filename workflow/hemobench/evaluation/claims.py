"""A verdict on each of a paper's claims, from the leak-free results alone."""

from dataclasses import dataclass
from math import isnan, nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from hemobench.config.paper import Claim, Contrast
from hemobench.config.protocol import AS_PUBLISHED, HONEST
from hemobench.config.study import Study
from hemobench.evaluation.comparisons import (
    Difference,
    are_paired,
    gain_of,
    is_better_than_chance,
    t_tests,
)
from hemobench.evaluation.metrics import Metric
from hemobench.evaluation.papers import AuditedPaper, metric_of
from hemobench.evaluation.performance import MethodKey, Performance, PerformanceByMethod
from hemobench.evaluation.verdicts import (
    ALPHA,
    NOT_TESTED,
    SUPPORTED,
    UNDECIDED,
    is_at_chance,
    judge_gains,
    judge_level,
)


class Evidence(NamedTuple):
    """One method's level, or its gain over another."""

    method: str
    against: str
    paper: float
    published: float
    leak_free: float
    low: float
    high: float
    p: float = nan
    chance: float = nan


@dataclass(frozen=True)
class Judged:
    claim: Claim
    verdict: str
    evidence: list[Evidence]
    reason: str = ""
    """Why it was not tested."""

    @property
    def metric(self) -> Metric:
        return metric_of(self.claim)

    @property
    def is_at_chance(self) -> bool:
        """Whether the paper's own figure is, whatever the verdict."""
        return any(is_at_chance(self.metric, each.paper, each.chance) for each in self.evidence)


@dataclass(frozen=True)
class TestsAndVerdicts:
    t_tests: pd.DataFrame
    claims: list[Judged]


def run_tests(by_method: PerformanceByMethod, study: Study) -> TestsAndVerdicts:
    """A study's paired tests, and the verdicts on its paper's claims if it has a paper."""
    paper = AuditedPaper.of(study)
    claims = [judge(claim, by_method, paper) for claim in paper.claims] if paper else []
    return TestsAndVerdicts(t_tests(by_method, study.pairs), claims)


def judge(claim: Claim, by_method: PerformanceByMethod, paper: AuditedPaper) -> Judged:
    honest, leaky = (
        {key.method: each for key, each in by_method.items() if key[:2] == (name, claim.scheme)}
        for name in (HONEST, AS_PUBLISHED)
    )
    if reason := claim.not_tested or _obstacle(claim, honest, list(by_method)):
        return Judged(claim, NOT_TESTED, [], reason)
    return (_level if claim.is_level else _gains)(claim, honest, leaky, paper)


def _obstacle(claim: Claim, honest: dict[str, Performance], ran: list[MethodKey]) -> str:
    metric = metric_of(claim)
    for method in claim.methods:
        if method not in {key.method for key in ran}:
            return f"this study has no {method}"
        if method not in honest:
            return f"this study did not run {method} on {claim.scheme} splits"
        if metric.key not in honest[method].estimates:
            if metric.needs_follow_up:
                return "the outcome is no follow-up"
            return f"{method} gives no probability" if metric.needs_risk else "no prevalence is set"
        if isnan(honest[method].as_judged(metric).mean):
            return f"{method}'s {metric.name} is undefined on these patients"
    if claim.pairs and metric.needs_whole_repeat:
        return f"there is no paired test of the {metric.name}"
    for pair in claim.pairs:
        if not are_paired(honest[pair.method], honest[pair.against]):
            return f"{pair.method} and {pair.against} were tested on different rows"
    return ""


def _level(
    claim: Claim, honest: dict[str, Performance], leaky: dict[str, Performance], paper: AuditedPaper
) -> Judged:
    method, metric = str(claim.method), metric_of(claim)
    figure, chance = paper.figure_in(claim), metric.chance(honest[method].mix)
    ours = honest[method].as_judged(metric)
    published = leaky[method].as_judged(metric).mean if method in leaky else nan
    evidence = Evidence(
        method, "", figure, published, ours.mean, ours.ci_low, ours.ci_high, nan, chance
    )
    return Judged(claim, judge_level(metric, figure, ours, chance), [evidence])


def _gains(
    claim: Claim, honest: dict[str, Performance], leaky: dict[str, Performance], paper: AuditedPaper
) -> Judged:
    metric, confidence = metric_of(claim), 1 - ALPHA / len(claim.pairs)

    def gain(ran: dict[str, Performance], pair: Contrast) -> Difference:
        first, second = ran.get(pair.method), ran.get(pair.against)
        if not (first and second):
            return Difference(nan)
        if are_paired(first, second):
            return gain_of(first, second, metric, confidence)
        apart = first.as_judged(metric).mean - second.as_judged(metric).mean
        return Difference(metric.direction * apart)

    def claimed(pair: Contrast) -> float:
        levels = [
            paper.value(str(claim.scheme), name, metric) for name in (pair.against, pair.method)
        ]
        return metric.direction * float(np.diff(levels)[0]) if pair.gain is None else pair.gain

    sizes, ours = list(map(claimed, claim.pairs)), [gain(honest, pair) for pair in claim.pairs]
    evidence = [
        Evidence(pair.method, pair.against, size, gain(leaky, pair).mean, *found[:3], found.p)
        for pair, size, found in zip(claim.pairs, sizes, ours, strict=True)
    ]
    verdict = judge_gains(sizes, ours)
    beats_chance = all(is_better_than_chance(honest[pair.method]) for pair in claim.pairs)
    return Judged(
        claim, UNDECIDED if verdict == SUPPORTED and not beats_chance else verdict, evidence
    )
