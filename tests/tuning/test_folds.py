import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hemobench.tuning.folds import assign_folds, hold_out, inner_folds, subsample

seeds = st.integers(0, 10**6)


def labels(positives, negatives, seed):
    return np.random.default_rng(seed).permutation([1] * positives + [0] * negatives)


@given(st.integers(2, 60), st.integers(2, 200), st.integers(2, 10), seeds)
def test_folds_share_each_class_evenly(positives, negatives, k, seed):
    y = labels(positives, negatives, seed)
    folds = assign_folds(y, None, k, seed)
    for rows in (y == 0, y == 1, y >= 0):
        assert np.ptp(np.bincount(folds[rows], minlength=k)) <= 1


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 1)), min_size=4, max_size=80), seeds)
def test_a_patient_stays_on_one_side_and_training_keeps_both_classes(rows, seed):
    groups, y = np.array(rows).T
    held, folds = hold_out(y, groups, 0.3, seed), inner_folds(y, groups, 5, seed)
    assert not set(groups[held]) & set(groups[~held])
    for fold in () if folds is None else set(folds):
        assert not set(groups[folds == fold]) & set(groups[folds != fold])
        assert set(y[folds != fold]) == {0, 1}


@given(st.integers(5, 100), st.integers(5, 500), st.sampled_from([0.3, 1 / 3, 0.4]), seeds)
def test_a_holdout_takes_its_share_of_each_class(positives, negatives, share, seed):
    y = labels(positives, negatives, seed)
    held = hold_out(y, None, share, seed)
    assert abs(y[held].sum() - share * positives) <= 1
    assert abs(held.sum() - share * len(y)) <= 1


def test_inner_folds_shrink_to_the_minority():
    assert len(set(inner_folds(labels(3, 30, 0), None, 5, 0))) == 3
    assert inner_folds(labels(1, 30, 0), None, 5, 0) is None


def test_a_subsample_is_stratified_and_keeps_a_rare_class():
    y = labels(2000, 8000, 0)
    assert y[subsample(y, 1000, 0)].sum() == 200
    y = labels(30, 50_000, 0)
    rows = subsample(y, 1000, 0)
    assert (y[rows].sum(), len(set(rows))) == (30, 1000)
