"""Starting each repeat, and dividing it into training and test rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hemobench.config.protocol import Scheme
from hemobench.config.stage import DrawStage, SplitStage
from hemobench.config.study import Draw
from hemobench.data.cohort import Cohort
from hemobench.stages.parts import Part, Rows, derive_seed
from hemobench.tuning.folds import assign_folds, hold_out, subsample


def draw(cohort: Cohort, stage: DrawStage) -> Iterator[Part]:
    """One undivided part for each repeat and question. Any test rows are the patients outside."""
    tests = tuple(name for name in cohort.X if cohort.dictionary.columns[name].laboratory)
    for repeat in stage.repeats:
        inside, outside = _inside_and_outside(cohort, stage, repeat)
        for question in range(len(cohort.outcome.questions)):
            asked = cohort.asking(question)
            train = _as_drawn(Rows.of(asked, inside), cohort, stage, repeat)
            test = train[np.arange(0)] if stage.late_columns else Rows.of(asked, outside)
            yield Part(train, test, repeat, question=question, laboratory=tests)


def _inside_and_outside(cohort: Cohort, stage: DrawStage, repeat: int) -> tuple[pd.Series, ...]:
    chance, nobody = derive_seed(stage.seed, "draw", repeat), cohort.in_main_file & False
    if stage.external:
        return ~cohort.external, cohort.unseen
    if stage.sample:
        inside = _sample(cohort, stage.sample, chance)
        return inside, ~cohort.groups.isin(cohort.groups[inside])
    if stage.most_patients:
        return _at_most(cohort, stage.most_patients, chance), nobody
    return cohort.in_main_file, nobody


def _as_drawn(rows: Rows, cohort: Cohort, stage: DrawStage, repeat: int) -> Rows:
    if stage.late_columns:
        rows = replace(rows, X=rows.X.join(cohort.late.loc[rows.ids].reset_index(drop=True)))
    if stage.ignore_patients:
        rows = replace(rows, groups=np.arange(len(rows)))
    if stage.shuffle:
        rng = np.random.default_rng(derive_seed(stage.seed, "shuffle", repeat))
        rows = replace(rows[rng.permutation(len(rows))], X=rows.X, ids=rows.ids, groups=rows.groups)
    return rows


def _sample(cohort: Cohort, sizes: Draw, seed: int) -> pd.Series:
    patients = cohort.groups.sample(frac=1, random_state=seed).drop_duplicates().index
    y = cohort.y[patients]
    chosen = y.index[y == 1][: sizes.positive].append(y.index[y == 0][: sizes.negative])
    return pd.Series(cohort.y.index.isin(chosen), cohort.y.index)


def _at_most(cohort: Cohort, patients: int, seed: int) -> pd.Series:
    """All the rows of a stratified sample of patients."""
    strata = pd.Series(cohort.answers.strata, cohort.y.index)[cohort.in_main_file]
    strata = strata.groupby(cohort.groups).max()
    if strata.max() > 1:
        chosen = strata.index[
            hold_out(strata.to_numpy(), None, min(1, patients / len(strata)), seed)
        ]
    else:
        chosen = strata.index[subsample(strata.to_numpy(), patients, seed)]
    return cohort.in_main_file & cohort.groups.isin(chosen)


def split(parts: Iterable[Part], stage: SplitStage) -> Iterator[Part]:
    """Divide each part's training rows, with each patient on one side."""
    how = Scheme.named(stage.scheme)
    for part in parts:
        part = replace(part, scheme=stage.scheme)
        rows, chance = part.train, part.seed(stage.seed, "split")
        groups = _with_copies_apart(rows)
        strata = (rows.y if rows.strata is None else rows.strata) * how.stratified
        if how.test_share:
            tests = [hold_out(strata, groups, how.test_share, chance)]
        else:
            folds = assign_folds(strata, groups, how.folds or 0, chance)
            tests = [folds == fold for fold in np.unique(folds)]
        for fold, test in enumerate(tests):
            train = rows[~test].refit_censoring_model()
            yield replace(part, train=train, test=rows[test], fold=fold)


def _with_copies_apart(rows: Rows) -> np.ndarray:
    """A copy that a step has made before the split is dealt like any row, as a paper deals it."""
    is_copy = pd.Index(rows.ids).duplicated() & (rows.ids > 0)
    return np.where(is_copy, rows.groups.max() + 1 + np.arange(len(rows)), rows.groups)
