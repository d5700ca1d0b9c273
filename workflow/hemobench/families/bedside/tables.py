from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hemobench.config.protocol import HONEST
from hemobench.families.bedside.inputs import Input, inputs_of, intercept_of, plain
from hemobench.families.bedside.settings import Term
from hemobench.reporting.display import ReportTable
from hemobench.reporting.study import FinishedStudy, where
from hemobench.wording import joined, named


def _z(term: Term) -> str:
    """As a formula that a config's 'score' could take."""
    name = term.name if term.name.isidentifier() else f"`{term.name}`"
    if term.level is not None:
        return f'({name} == "{term.level}")'
    held = f"min(max({name}, {plain(term.low)}), {plain(term.high)})"
    if not np.isnan(term.log_shift):
        held = f"log({held} + {plain(term.log_shift)})" if term.log_shift else f"log({held})"
    sign = "-" if term.centre >= 0 else "+"
    return f"({held} {sign} {plain(abs(term.centre))}) / {plain(term.spread)}"


def equation(study: FinishedStudy) -> Iterator[ReportTable]:
    rows: list[tuple[str, float, str]] = [("(intercept)", intercept_of(study), "")]
    for each in inputs_of(study):
        gap = f"{each.name} = {plain(each.usual)}"
        for term in each.terms:
            rows += [(_z(term), term.line, gap)] * bool(term.line)
            rows += [(f"({_z(term)})^2", term.curve, gap)] * bool(term.curve)
    caption = (
        "The whole equation of the bedside model, fitted on all the patients, in the predictors' "
        "own units. The risk is 1 / (1 + exp(-z)), where z is the intercept plus each coefficient "
        "times its term. log is the natural logarithm, and a comparison is 1 if true and 0 if not. "
        "Its performance is that of the bedside model in the other tables, and of no other method."
    )
    caption += "".join(
        f" For {named(each.name)}, {joined(each.taken_as_missing, 'or')} counts as missing, since "
        "under five patients with a known outcome had it."
        for each in inputs_of(study)
        if each.taken_as_missing
    )
    frame = pd.DataFrame(rows, columns=["term", "coefficient", "if it is missing"])
    yield ReportTable("equation", "clinical", caption, frame, digits=4)


def _contrasts(each: Input) -> list[tuple[Any, Any]]:
    if each.levels is not None:
        return [(each.usual, level) for level in each.levels if level != each.usual]
    (term,) = each.terms
    is_tied = term.lower_quartile == term.upper_quartile
    return [(term.low, term.high) if is_tied else (term.lower_quartile, term.upper_quartile)]


def odds_ratios(study: FinishedStudy) -> Iterator[ReportTable]:
    used = where(study.logged(Term), protocol=HONEST, scheme=study.scheme)
    used = used.drop_duplicates(["repeat", "fold", "name"]) if len(used) else None
    shares = (
        {}
        if used is None
        else used["name"].value_counts() / used.groupby(["repeat", "fold"]).ngroups
    )
    rows = [
        {
            "input": each.name,
            "unit": each.unit,
            "from": plain(first),
            "to": plain(second),
            "odds ratio": np.exp(each.adds(second) - each.adds(first)),
            "share of splits that chose it": shares.get(each.name, np.nan if used is None else 0),
        }
        for each in inputs_of(study)
        for first, second in _contrasts(each)
    ]
    caption = (
        "Each input of the bedside model, with the odds ratio from its lower to its upper "
        "quartile, or from its commonest value, when the others stay the same. The ratios are "
        "shrunk and the inputs were chosen from the data, so they have no intervals, and say "
        "nothing of cause."
    )
    if rows:
        stored = pd.DataFrame(rows)
        shown = stored.drop(columns=["unit", "from", "to"]).assign(input=list(map(_change, rows)))
        yield ReportTable("odds_ratios", "clinical", caption, shown, 2, for_programs=stored)


def _change(row: dict[str, Any]) -> str:
    return f"{named(row['input'])}: from {row['from']} to {row['to']} {row['unit']}".rstrip()


MAKERS = [equation, odds_ratios]
