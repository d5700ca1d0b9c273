"""Nothing of a test row reaches a fit under leak_free, and something does under published."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tests.support import QUICK, InMemory, cohort_of, study_of

from hemobench.config.dictionary import Column
from hemobench.data.cohorts.simulated import simulate
from hemobench.stages.fitting import fit_family
from hemobench.stages.steps import run_step

BOTH = {"leak_free": {}, "published": {}}


def first_fold(cohort, family, protocol):
    """The first fold's test rows, and what the fit makes of some fixed outside patients."""
    runner = InMemory(study_of(families={family: QUICK[family]}, protocols=BOTH), cohort)
    (run,) = (run for run in runner.plan.runs if run.protocol == protocol)
    part = runner.parts(run.folder.rpartition("/")[0])[0]
    return part.test.ids, behaviour(part, fit_family(part, runner.plan.stages[run.folder]))


def behaviour(part, pool):
    X = cohort_of(simulate(40, seed=9)).X
    for step in part.steps.values():
        X = step.transform(X)
    ranking = part.steps["select"].ranking_.importances_ if "select" in part.steps else []
    thresholds = [model.threshold_ for model in pool.models.values()]
    return np.concatenate([*pool.scores(X).values(), ranking, thresholds])


@pytest.mark.parametrize("family", QUICK)
def test_the_test_rows_values_change_nothing_fitted(family):
    cohort = cohort_of(simulate(100, seed=0))
    tested, before = first_fold(cohort, family, "leak_free")
    _, leaky_before = first_fold(cohort, family, "published")
    numbers = cohort.X.columns[1:]
    cohort.X.loc[tested, numbers] = np.random.default_rng(0).uniform(0, 900, (len(tested), 11))
    cohort.X.loc[tested, "Sex"] = "male"
    assert np.array_equal(first_fold(cohort, family, "leak_free")[1], before)
    has_steps = family != "recommended"  # With none, there is nothing to put before the split.
    assert np.array_equal(first_fold(cohort, family, "published")[1], leaky_before) != has_steps


@pytest.mark.parametrize("family", QUICK)
def test_the_test_rows_labels_change_nothing_fitted(family):
    runner = InMemory(study_of(families={family: QUICK[family]}), cohort_of(simulate(100, seed=0)))
    folders = runner.plan.runs[0].folder.split("/")
    fold, found = runner.parts("/".join(folders[:2]))[0], []
    for part in (fold, replace(fold, test=replace(fold.test, y=1 - fold.test.y))):
        for end in range(3, len(folders)):
            (part,) = run_step([part], runner.plan.stages["/".join(folders[:end])])
        found.append(behaviour(part, fit_family(part, runner.plan.stages["/".join(folders)])))
    assert np.array_equal(*found)


def test_an_assay_measured_only_in_the_test_fold_has_no_effect_on_it():
    cohort, scores = cohort_of(simulate(100, seed=0)), []
    tested, _ = first_fold(cohort, "baselines", "leak_free")
    for values in (np.nan, 1000.0 * cohort.y[tested]):
        cohort.dictionary.columns["rare"] = Column(type="number")
        cohort.X["rare"] = pd.Series(values, tested, dtype=float)
        predictions = InMemory(study_of(), cohort).scored().predictions
        scores.append(predictions.query("fold == 0")["score"])
    assert np.array_equal(*scores)


def test_noise_scores_at_chance_unless_it_is_resampled_first():
    families, aucs = QUICK | {"recommended": {"protocols": ["leak_free"]}}, []
    for seed in range(2):
        noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(400, 10))).add_prefix("x")
        cohort = cohort_of(noise.assign(Diagnosis=["positive"] * 80 + ["negative"] * 320))
        aucs.append(InMemory(study_of(families=families, protocols=BOTH), cohort).summary()["mean"])
    auc = (sum(aucs) / len(aucs)).xs("auc", level="metric")
    assert auc["leak_free"].between(0.42, 0.58).all()
    assert auc["published"].filter(like="-k3").min() > 0.8
