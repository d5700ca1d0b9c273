from math import nan

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from tests.evaluation.test_inference import measured, predictions
from tests.support import paper_study

from hemobench.config.paper import Claim
from hemobench.evaluation.claims import judge, run_tests
from hemobench.evaluation.comparisons import Difference
from hemobench.evaluation.metrics import ACCURACY, AUC, BRIER, CALIBRATION_SLOPE
from hemobench.evaluation.papers import AuditedPaper
from hemobench.evaluation.performance import Estimate
from hemobench.evaluation.verdicts import judge_gains, judge_level

UNDECIDED = "too few patients to tell"


@pytest.mark.parametrize(
    ("metric", "figure", "ours", "chance", "verdict"),
    [
        (AUC, 0.80, (0.77, 0.70, 0.84), 0.5, "supported"),
        (AUC, 0.80, (0.78, 0.775, 0.785), 0.5, "supported"),
        (AUC, 0.80, (0.95, 0.90, 0.98), 0.5, "supported"),
        (AUC, 0.80, (0.76, 0.70, 0.81), 0.5, UNDECIDED),
        (AUC, 0.80, (0.76, 0.72, 0.79), 0.5, "contradicted"),
        (AUC, 0.65, (0.66, 0.49, 0.80), 0.5, UNDECIDED),
        (ACCURACY, 0.88, (0.89, 0.86, 0.92), 0.87, UNDECIDED),
        (ACCURACY, 0.882, (0.88, 0.80, 0.93), 97 / 110, "no better than chance"),
        (ACCURACY, 0.85, (0.60, 0.55, 0.65), 0.87, "contradicted"),
        (BRIER, 0.10, (0.08, 0.06, 0.09), 0.2, "supported"),
        (BRIER, 0.10, (0.16, 0.13, 0.19), 0.2, "contradicted"),
        (BRIER, 0.25, (0.16, 0.13, 0.19), 0.2, "no better than chance"),
        (CALIBRATION_SLOPE, 0.95, (1.04, 0.9, 1.2), nan, "supported"),
        (CALIBRATION_SLOPE, 0.95, (1.5, 1.2, 1.8), nan, "contradicted"),
    ],
)
def test_a_level(metric, figure, ours, chance, verdict):
    mean, low, high = ours
    assert judge_level(metric, figure, Estimate(mean, 0, low, high), chance) == verdict


@pytest.mark.parametrize(
    ("claimed", "second", "verdict"),
    [
        (0.08, (0.06, 0.09, 0.049), "supported"),
        (0.08, (0.03, 0.09, 0.200), UNDECIDED),
        (0.08, (0.00, 0.03, 0.900), "contradicted"),
        (0.08, (0.02, 0.03, 0.001), "contradicted"),
        (nan, (0.00, 0.01, 0.900), UNDECIDED),
        (nan, (-0.1, -0.05, 0.01), "contradicted"),
    ],
)
def test_a_gain(claimed, second, verdict):
    gains = [Difference(mean, high=high, p=p) for mean, high, p in ((0.05, 0.08, 0.04), second)]
    assert judge_gains([claimed] * 2, gains) == verdict


def judged(by_method, **keys):
    claim = Claim(**{"claim": "", "method": "a", "scheme": "5-fold", "metric": "brier"} | keys)
    return judge(claim, by_method, AuditedPaper(claims=[claim]))


def risks(method, shift):
    frame = predictions(method, shift)
    return frame.assign(score=1 / (1 + np.exp(-frame["score"])), is_probability=True)


def test_a_lower_brier_score_is_a_gain_and_its_interval_has_bonferronis_width():
    a, b, c = risks("a", 3), risks("b", 1), risks("c", 0)
    found = judged(measured(a, b, c), against=["b", "c"], gain=0.05)
    gains = (b["outcome"] - b["score"]) ** 2 - (a["outcome"] - a["score"]) ** 2
    (unadjusted, *_), adjusted = judged(measured(a, b), against="b").evidence, found.evidence[0]
    assert adjusted.leak_free == pytest.approx(gains.mean())
    ratio = (adjusted.high - adjusted.low) / (unadjusted.high - unadjusted.low)
    assert ratio == pytest.approx(stats.norm.ppf(1 - 0.025 / 2) / stats.norm.ppf(0.975))
    assert found.verdict == "supported"


def test_gain_claim_needs_method_better_than_chance():
    found = judged(measured(risks("a", 0), risks("b", -3)), against="b", metric="auc", gain=0.1)
    assert found.evidence[0].low > 0.3
    assert found.verdict == "too few patients to tell"


@pytest.mark.parametrize(("metric", "worse"), [("auc", 0.1), ("brier", 0.3)])
def test_a_range_counts_by_its_worse_end(metric, worse):
    found = judged(measured(risks("a", 3)), metric=metric, value=[0.1, 0.3])
    assert found.evidence[0].paper == worse


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"value": 0.1}, "a gives no probability"),
        ({"value": 0.1, "scheme": "70-30"}, "this study did not run a on 70-30 splits"),
        ({"against": "b", "metric": "auc"}, "a and b were tested on different rows"),
    ],
)
def test_a_claim_that_cannot_be_tested_says_why(keys, reason):
    found = judged(measured(predictions("a", 1), predictions("b", 1, rows=150)), **keys)
    assert (found.verdict, found.reason) == ("not tested", reason)


def test_no_claim_is_dropped_and_each_rests_on_leak_free_alone():
    frames = [predictions("KNE-k5", 3), predictions("KNE-k5", 50, "published")]
    frames += [predictions(method, 0.5) for method in ("KNU-k5", "DESKNN-k5")]
    claims = run_tests(measured(*frames), paper_study("detection")).claims
    verdicts = pd.Series([each.verdict for each in claims])
    assert verdicts.drop([1, 4]).tolist() == ["not tested"] * 4
    assert verdicts[[1, 4]].tolist() == ["contradicted", "supported"]
    assert claims[1].evidence[0][2:4] == (0.9969, 1)
    assert [each.paper for each in claims[4].evidence] == pytest.approx([0.0054, 0.0016])
