"""The rule for a verdict. Each metric has a direction, and 'worse' follows it."""

from math import isnan

from hemobench.evaluation.comparisons import Difference
from hemobench.evaluation.metrics import Metric
from hemobench.evaluation.performance import Estimate

SUPPORTED, CONTRADICTED, UNDECIDED = "supported", "contradicted", "too few patients to tell"
AT_CHANCE, NOT_TESTED = "no better than chance", "not tested"
ALPHA = 0.05
MARGIN = 0.03
"""A leak-free estimate may be this much worse than a paper's figure, and still support it."""
ROUNDING = 1e-9


def is_at_chance(metric: Metric, figure: float, chance: float) -> bool:
    """Papers give three decimals, so chance is rounded to match."""
    if isnan(chance) or metric.chance_follows_calls:
        return False
    return metric.shortfall(figure) >= metric.shortfall(round(chance, 3))


def judge_level(metric: Metric, figure: float, ours: Estimate, chance: float) -> str:
    is_near = metric.shortfall(ours.mean) - metric.shortfall(figure) <= MARGIN + ROUNDING
    if not is_near and (figure < ours.ci_low or figure > ours.ci_high):
        return CONTRADICTED
    if is_at_chance(metric, figure, chance):
        return AT_CHANCE
    worst = max(map(metric.shortfall, (ours.ci_low, ours.ci_high)))
    return SUPPORTED if is_near and worst < metric.shortfall(chance) else UNDECIDED


def judge_gains(claimed: list[float], ours: list[Difference]) -> str:
    """``ours`` are gains, whose intervals have Bonferroni's adjustment and whose p have none.

    Where the paper gives no size, a gain is contradicted only if there can be none.
    """
    halves = [0 if isnan(gain) else gain / 2 for gain in claimed]
    if any(gain.high < half for gain, half in zip(ours, halves, strict=True)):
        return CONTRADICTED
    return SUPPORTED if all(gain.mean > 0 and gain.p < ALPHA for gain in ours) else UNDECIDED
