"""The compiled solver against libsvm called directly: its speed, and its answers."""

import numpy as np
from imblearn.over_sampling import SMOTE
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC, _libsvm

from hemobench.tuning.fitness import CrossValidatedError
from hemobench.tuning.folds import assign_folds, inner_folds
from tests.benchmarks.timing import real_parts, seconds


def random_candidates(count, seed):
    return np.random.default_rng(seed).uniform([-5, -15], [15, 3], (count, 2))


def libsvm_correct(X, y, folds, candidates):
    """One distance matrix, one kernel for each candidate, and no scikit-learn checks."""
    _libsvm.set_verbosity_wrap(0)
    distances, labels, counts = cdist(X, X, "sqeuclidean"), y.astype(float), []
    splits = [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]
    for c, gamma in 2**candidates:
        kernel, correct = np.exp(-gamma * distances), 0
        for train, test in splits:
            columns = kernel.take(train, axis=1)
            model = _libsvm.fit(columns[train], labels[train], kernel="precomputed", C=c)
            predicted = _libsvm.predict(columns[test], *model[:7], kernel="precomputed")
            correct += (predicted == y[test]).sum()
        counts.append(correct)
    return counts


def clusters():
    """The two-class clusters of one training set with real labels, and of one with shuffled."""
    for protocol in ("leak_free", "leak_free_shuffled"):
        rows = real_parts("detection", protocol, "5-fold", "hmcbcg")[0].train
        rows = rows[np.flatnonzero(assign_folds(rows.y, None, 3, 0))]  # less DSEL
        X = rows.X.to_numpy()
        for k in range(2, 6):
            labels = KMeans(k, random_state=0).fit_predict(X)
            for inside in labels == np.arange(k)[:, None]:
                if (folds := inner_folds(rows.y[inside], None, 5, 0)) is not None:
                    yield X[inside], rows.y[inside], folds


def agreement(candidates):
    """The share of candidates, and of clusters' best ones, within a row (or 1%) of SVC."""
    close, best_close = [], []
    for seed, (X, y, folds) in enumerate(clusters()):
        points, margin = random_candidates(candidates, seed), max(1, 0.01 * len(y))
        ours = np.round((1 - CrossValidatedError(X, y, folds)(points)) * len(y))
        svcs = (SVC(C=c, gamma=gamma) for c, gamma in 2**points)
        theirs = np.array(
            [(cross_val_predict(svc, X, y, cv=PredefinedSplit(folds)) == y).sum() for svc in svcs]
        )
        close += list(abs(ours - theirs) <= margin)
        best_close.append(theirs.max() - theirs[ours.argmax()] <= margin)
    return np.mean(close), np.mean(best_close)


def main():
    part = real_parts("detection", "published", "5-fold", "hmcbcg")[0]
    X, y = np.vstack([part.train.X, part.test.X]), np.append(part.train.y, part.test.y)
    # SMOTE-ENN leaves about 815 rows, so the largest size takes further synthetic ones.
    more = SMOTE(sampling_strategy={0: 520, 1: 520}, random_state=0).fit_resample(X, y)
    points = random_candidates(100, 0)
    print("rows   libsvm ms   ours ms   ratio   (for one candidate's five folds)")
    for size in (50, 100, 280, 600, 1000):
        pool_X, pool_y = (X, y) if size <= len(y) else more
        rows = np.random.default_rng(size).permutation(len(pool_y))[:size]
        problem = pool_X[rows], pool_y[rows], assign_folds(pool_y[rows], None, 5, 0)
        ours = seconds(lambda p=problem: CrossValidatedError(*p)(points), times=3)
        theirs = seconds(lambda p=problem: libsvm_correct(*p, points), times=3)
        print(f"{size:4} {theirs * 10:11.3f} {ours * 10:9.3f} {theirs / ours:7.1f}")
    within, best_within = agreement(candidates=300)
    print(f"Within the margin of SVC: {within:.2%} of candidates, {best_within:.0%} of best ones")
