import numpy as np
import pandas as pd
from tests.support import InMemory, cohort_of, study_of

from hemobench.config.stage import DrawStage, SplitStage
from hemobench.data.cohorts.simulated import simulate
from hemobench.stages.facts import Fact
from hemobench.stages.importance import permutation_importance
from hemobench.stages.splitting import draw, split


def visits():
    return cohort_of(simulate(150, seed=0).assign(id=np.arange(150) // 3), patient="id")


def drawn(cohort, repeats=(0,), **how):
    return draw(cohort, DrawStage(repeats=repeats, **how))


def held_out(cohort, repeats, scheme="70-30"):
    return [
        tuple(part.test.ids) for part in split(drawn(cohort, repeats), SplitStage(scheme=scheme))
    ]


def test_ten_repeats_differ_and_come_again_in_any_batches():
    cohort = visits()
    ten = held_out(cohort, range(10))
    assert len(set(ten)) == 10
    assert held_out(cohort, range(4)) + held_out(cohort, range(4, 10)) == ten


def test_folds_test_each_row_once_and_keep_patients_together():
    parts = list(split(drawn(visits()), SplitStage(scheme="5-fold")))
    assert sorted(np.concatenate([part.test.ids for part in parts])) == list(range(1, 151))
    assert not any(set(part.train.groups) & set(part.test.groups) for part in parts)


def test_a_draw_has_its_size_and_leaves_out_only_strangers():
    (part,) = drawn(visits(), sample={"positive": 6, "negative": 10})
    assert (part.train.y.sum(), len(set(part.train.groups)), len(part.test)) == (6, 16, 102)
    assert not set(part.train.groups) & set(part.test.groups)


def test_a_smaller_control_has_whole_patients_in_the_cohorts_mix():
    cohort = cohort_of(simulate(400, seed=0).assign(id=np.arange(400) // 2), patient="id")
    (part,) = drawn(cohort, most_patients=150)
    assert (len(part.train), len(set(part.train.groups)), len(part.test)) == (300, 150, 0)
    assert abs(part.train.y.mean() - cohort.y.mean()) < 0.02


def test_a_shuffle_keeps_the_rows_and_the_prevalence():
    (real,), (shuffled,) = (drawn(visits(), shuffle=shuffle) for shuffle in (False, True))
    assert real.train.X.equals(shuffled.train.X)
    assert real.train.y.sum() == shuffled.train.y.sum()
    assert not np.array_equal(real.train.y, shuffled.train.y)


def test_seven_positives_and_categories_go_through_every_family():
    frame = simulate(70, seed=1, prevalence=0.1)
    frame["ward"] = ["rare", *np.random.default_rng(0).choice(["a", "b", "c", ""], 69)]
    study = study_of()
    records = InMemory(study, cohort_of(frame)).scored()
    counts = records.predictions.groupby("method")["score"].count()
    assert counts.to_dict() == dict.fromkeys(study.methods, 70)
    assert records.logs[Fact].query("fact == 'SMOTE neighbours reduced'")["value"].any()


def test_without_retuning_the_svm_keeps_what_selection_found():
    rf_svm = {"optimizers": ["sma"], "top": 0, "all_features": False, "retune": False}
    runner = InMemory(study_of(families={"rf_svm": rf_svm}), cohort_of(simulate(60, seed=0)))
    for part, pool in runner.fitted(runner.plan.runs[0].folder):
        kept = pd.Series(pool.models["RF-SMA-SVM"].best_params_)
        assert np.allclose(kept, pd.Series(part.steps["select"].ranking_.best_params_))


def test_importance_finds_the_one_feature_that_matters():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    frame["Diagnosis"] = np.where(frame["c"] + rng.normal(size=300) > 0, "positive", "negative")
    runner = InMemory(study_of(families={"baselines": {"classifiers": ["LR"]}}), cohort_of(frame))
    drops = permutation_importance(runner.fitted(runner.plan.runs[0].folder), "LR", list("abcd"), 0)
    lost = drops.groupby("feature")["auc_drop"].mean()
    assert 0.2 < lost.pop("c") < 0.45  # from about 0.83 to chance
    assert lost.abs().max() < 0.03
