"""A quick fit of a pipeline, which finds its mistakes before any job does."""

import warnings
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO

import numpy as np

from hemobench.config.stage import DrawStage
from hemobench.config.study import Draw
from hemobench.data.cohort import Cohort
from hemobench.data.enough import FEWEST, require_enough
from hemobench.errors import InputError, listed
from hemobench.families.declared.building import build
from hemobench.families.declared.search import held_out
from hemobench.families.declared.settings import CLASSIFIER, SEARCH, Pipeline
from hemobench.models.formula import FormulaValue, check_risks
from hemobench.stages.parts import Part, Rows
from hemobench.stages.splitting import draw
from hemobench.stages.steps import through_step
from hemobench.tuning.folds import subsample

FIRST_ROWS, SECOND_ROWS = 300, 5000
"""A step may need more rows than the first sample has, so a failure is tried again."""
OF_GAPS = " The table has gaps: put a step that fills them first, such as 'impute:'."


def try_out(pipeline: Pipeline, cohort: Cohort, draw_sizes: Draw | None = None) -> None:
    (method,), uses_late = pipeline.methods(), bool(pipeline.uses(list(cohort.late)))
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(StringIO()):
            if pipeline.formula:
                _check_formula(pipeline, cohort, draw_sizes)
                return
            _set_up_each_candidate(pipeline)
            for late in {False, uses_late}:
                whole, *_ = draw(cohort, DrawStage(repeats=[0], late_columns=late))
                _fit_a_sample(pipeline, whole.train)
    except InputError as error:
        kind = "formula" if pipeline.formula else "pipeline"
        is_of_gaps = "NaN" in str(error) and cohort.X.isna().any(axis=None)
        raise InputError(f"In the {kind} '{method}': {error}{OF_GAPS * bool(is_of_gaps)}") from None


def _check_formula(pipeline: Pipeline, cohort: Cohort, draw_sizes: Draw | None) -> None:
    """Raise InputError if a risk is out of range in any row, or too few patients can be scored."""
    formula = FormulaValue(str(pipeline.formula)).fit(cohort.X)
    is_scorable = formula.get_row_mask(cohort.X)
    if pipeline.risk:
        check_risks(formula.transform(cohort.X[is_scorable]).to_numpy()[:, 0])
    is_training = ~cohort.external
    is_usable = is_training & is_scorable
    try:
        require_enough(cohort.answers[is_usable], cohort.groups, FEWEST)
    except InputError as error:
        rows = "rows outside 'external'" if cohort.external.any() else "rows"
        raise InputError(
            f"Only {is_usable.sum():,} of {is_training.sum():,} {rows} have all of "
            f"{listed(formula.inputs_)} and a defined value, and a formula's inputs are not "
            f"imputed. Correct the formula, or remove it. In those rows: {error}"
        ) from None
    if draw_sizes and not is_scorable.all():
        _check_draw_sizes(draw_sizes, cohort.y.to_numpy(), is_scorable)


def _check_draw_sizes(sizes: Draw, y: np.ndarray, is_scorable: np.ndarray) -> None:
    """Raise InputError if a draw is expected to have too few complete cases of either outcome."""
    for name, outcome, size in (("positive", 1, sizes.positive), ("negative", 0, sizes.negative)):
        if (expected_count := size * is_scorable[y == outcome].mean()) < FEWEST:
            raise InputError(
                f"On average, {expected_count:.2g} of a draw's {size} {name} patients have all its "
                f"inputs. The minimum is {FEWEST}. Increase 'draw', or remove the formula."
            )


def _set_up_each_candidate(pipeline: Pipeline) -> None:
    steps = pipeline.named_steps(None)
    for key, values in pipeline.search.items():
        owner, setting = pipeline.target(key)
        for value in values:
            if owner == CLASSIFIER and pipeline.classifier:
                build(pipeline.classifier.model_dump() | {setting: value}, seed=0)
            elif owner in steps:
                steps[owner].with_settings({setting: value}).call(owner).build(0)


def _fit_a_sample(pipeline: Pipeline, rows: Rows) -> None:
    try:
        _fit(pipeline, _sample(rows, FIRST_ROWS))
    except InputError:
        if len(rows) <= FIRST_ROWS:
            raise
        _fit(pipeline, _sample(rows, SECOND_ROWS))


def _sample(rows: Rows, most: int) -> Rows:
    """With a gap in each column that has one."""
    first_gaps = rows.X.isna().to_numpy().argmax(axis=0)
    return rows[np.union1d(subsample(rows.y, most, seed=0), first_gaps)]


def _fit(pipeline: Pipeline, rows: Rows) -> None:
    first = {key: values[0] for key, values in pipeline.search.items()}
    part = replace(Part(rows, rows, repeat=0), tuned=pipeline.by_owner(first))
    _, steps = pipeline.around_split(None, None, tune_first=False)
    for name in (name for name in steps if name != SEARCH):
        part = through_step(part, name, steps[name], seed=0)
    held_out(part, pipeline, seed=0)
