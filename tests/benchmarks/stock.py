"""One detection split written the usual way, on PyGAD, scikit-learn and DESlib as they come."""

import warnings
from functools import cache
from time import perf_counter

import joblib
import numpy as np
import pygad
from deslib.des import DESKNN, KNORAE, KNORAU
from imblearn.combine import SMOTEENN
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import resample
from xgboost import XGBClassifier

from hemobench.models.selection import Mended


def accuracy_by_cross_val_score(X, y, point):
    svc = SVC(C=2 ** point[0], gamma=2 ** point[1])
    return cross_val_score(svc, X, y, cv=min(5, np.bincount(y).min())).mean()


def tune(X, y, memoise):
    """The paper's GA with PyGAD's own operators, on 20 bits."""

    def decoded(bits):
        return [-5, -15] + np.reshape(bits, (2, 10)) @ 2 ** np.arange(10) / 1023 * [20, 18]

    def accuracy(bits):
        return accuracy_by_cross_val_score(X, y, decoded(bits))

    score = cache(accuracy) if memoise else accuracy
    ga = pygad.GA(
        num_generations=30,
        sol_per_pop=50,
        num_parents_mating=50,
        num_genes=20,
        gene_type=int,
        gene_space=[0, 1],
        fitness_func=lambda _, bits, __: score(tuple(bits)),
        parent_selection_type="tournament",
        crossover_type="uniform",
        crossover_probability=0.8,
        mutation_probability=0.1 * 0.05,  # for each bit, as the paper's rates work out
        keep_elitism=0,
        keep_parents=0,
        random_seed=0,
        suppress_warnings=True,
    )
    ga.run()
    c, gamma = 2 ** decoded(ga.best_solution(ga.last_generation_fitness)[0])
    return SVC(C=c, gamma=gamma).fit(X, y)


def run_split(train, test, clusters, cache_file, memoise):
    """Return the seconds spent in tuning. ``clusters`` are ours, so that the work is the same."""
    warnings.simplefilter("ignore")
    imputer = IterativeImputer().fit(train.X.to_numpy())
    X, held_out = (imputer.transform(rows.X.to_numpy()) for rows in (train, test))
    X, y = SMOTEENN(random_state=0).fit_resample(X, train.y)
    fit_X, dsel_X, fit_y, dsel_y = train_test_split(
        X, y, test_size=1 / 3, stratify=y, random_state=0
    )
    learners = (GaussianNB, DecisionTreeClassifier, KNeighborsClassifier, RandomForestClassifier)
    pool = [learner().fit(*resample(fit_X, fit_y)) for learner in learners for _ in range(10)]
    for k in range(2, 6):
        KMeans(k).fit(fit_X)
    start = perf_counter()
    for rows, labels in clusters:
        tunable = np.bincount(labels, minlength=2).min() > 1
        untuned = SVC() if len(set(labels)) > 1 else DummyClassifier()
        pool.append(tune(rows, labels, memoise) if tunable else untuned.fit(rows, labels))
    tuning = perf_counter() - start

    plain = (
        GradientBoostingClassifier,
        SVC,
        RandomForestClassifier,
        LogisticRegression,
        XGBClassifier,
    )
    joblib.dump((pool, [kind().fit(X, y) for kind in plain]), cache_file)
    pool, baselines = joblib.load(cache_file)
    for selector in (KNORAE, KNORAU, DESKNN):
        for size in (40, 42, 45, 49, 54):
            mended = type("Stock", (Mended, selector), {})
            mended(pool[:size], n_jobs=1).fit(dsel_X, dsel_y).predict(held_out)
    for model in baselines:
        model.predict(held_out)
    return tuning
