"""A slice of each paper's study, refitted at its full settings, gives results/reference.

Every seed derives from a step, a scheme, a repeat and a fold, so a slice is fitted exactly as it
is within the whole study.
"""

import pandas as pd
import pytest

from hemobench.config.load import Tolerance
from hemobench.config.study import Study
from hemobench.evaluation.study import measure_methods, summary_table
from tests.support import ROOT, InMemory, paper_study, real_cohort

KEYS = ["protocol", "scheme", "method", "metric"]


def reference(study, table):
    return pd.read_csv(ROOT / "results" / "reference" / study / "tables" / f"{table}.csv")


def refitted(name, wanted, **changes):
    """The measurements of those runs of a study that ``wanted`` picks."""
    study, cohort = Study(**paper_study(name).model_dump() | changes), real_cohort(name)
    runner = InMemory(study, cohort)
    runner.plan.runs = [run for run in runner.plan.runs if wanted(run)]
    return measure_methods(runner.scored().predictions, study, cohort)


def close_to(values):
    within = Tolerance()
    return pytest.approx(list(values), abs=within.absolute, rel=within.relative, nan_ok=True)


@pytest.mark.parametrize(
    ("study", "protocol", "scheme", "methods"),
    [
        ("detection", "published", "60-40", 20),
        ("detection", "leak_free", "60-40", 20),
        ("severity_full", "leak_free", "external", 7),
    ],
)
def test_every_repeat_of_one_scheme(real_data, study, protocol, scheme, methods):
    measured = refitted(study, lambda run: (run.protocol, run.scheme) == (protocol, scheme))
    both = summary_table(measured).merge(reference(study, "summary"), on=KEYS)
    assert both["method"].nunique() == methods
    for column in ("mean", "ci_low", "ci_high"):
        assert both[f"{column}_x"].tolist() == close_to(both[f"{column}_y"])


@pytest.mark.parametrize(
    ("protocol", "column"), [("published", "published (leaky)"), ("leak_free", "leak_free")]
)
def test_the_first_draw_of_the_severity_study(real_data, protocol, column):
    wanted = (protocol, "10-fold", "rf_svm")
    measured = refitted(
        "severity", lambda run: (run.protocol, run.scheme, run.family) == wanted, repeats=1
    )
    ours = measured[protocol, "10-fold", "RF-SMA-SVM"].by_split.mean()
    theirs = reference("severity", "repeats").query("repeat == '1'")
    assert len(theirs) == 4
    assert ours[theirs["metric"].str.lower()].tolist() == close_to(theirs[column])
