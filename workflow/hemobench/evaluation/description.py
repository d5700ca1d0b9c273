"""The features' values in two sets of patients."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
lazy from scipy import stats

from hemobench.data.counting import (
    as_categories,
    has_few_gaps,
    is_a_score,
    too_rare_to_show,
    with_few_gaps_named,
)
from hemobench.data.privacy import FEWEST_PATIENTS

DIFFERENCE = "standardised difference"


def as_numbers(X: pd.DataFrame, patients: pd.Series) -> pd.DataFrame:
    """The features, with each category as a 0/1 column. None that is too rare to show has one.

    A score counts as a category if one of its values is too rare to show.
    """
    return pd.DataFrame(dict(_numbers(X, patients)), X.index)


def _numbers(X: pd.DataFrame, patients: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    for name, column in X.items():
        if is_a_score(column):
            categories = as_categories(column, patients)
            if too_rare_to_show(categories, patients) or has_few_gaps(column, patients):
                column = categories
        if not isinstance(column.dtype, pd.CategoricalDtype):
            yield name, column
            continue
        column = with_few_gaps_named(column, patients)
        levels, hidden = column.cat.categories, too_rare_to_show(column, patients)
        for level in levels[1:] if len(levels) == 2 else levels:
            if level not in hidden:
                yield f"{name}={level}", (column == level).astype(float).where(column.notna())


def contrast(X: pd.DataFrame, sides: dict[str, pd.Series]) -> pd.DataFrame:
    """Each feature in two sets of patients, with the standardised difference and Welch's test.

    ``X`` has one row for each patient.
    """
    patients = X.index.to_series()
    numbers = as_numbers(X, patients)
    # Counted on each side, a few gaps would tell which side their patients are on.
    with_few_gaps = tuple(f"{name}=" for name, each in X.items() if has_few_gaps(each, patients))
    are_gaps_hidden = np.array([f"{name}=".startswith(with_few_gaps) for name in numbers], bool)
    columns: dict[str, pd.Series] = {}
    whole = [numbers[rows] for rows in sides.values()]
    # A mean of a few patients' values would give their results away.
    first, second = (
        side.loc[:, side.count() >= FEWEST_PATIENTS].reindex_like(side) for side in whole
    )
    for side, values, rows in zip(sides, (first, second), whole, strict=True):
        columns |= {side: values.mean(), f"{side} sd": values.std()}
        columns[f"missing in {side}"] = rows.isna().mean().mask(are_gaps_hidden)
    pooled_sd = np.sqrt((first.var() + second.var()) / 2)
    columns[DIFFERENCE] = (first.mean() - second.mean()) / pooled_sd
    moments = [side.agg(["mean", "std", "count"]).to_numpy() for side in (first, second)]
    welch = stats.ttest_ind_from_stats(*np.vstack(moments), equal_var=False)
    columns["p"] = pd.Series(welch.pvalue, numbers.columns).where(pooled_sd > 0)
    table = pd.DataFrame(columns).replace([np.inf, -np.inf], np.nan)
    return table.rename_axis("feature").reset_index()


def as_a_paper_rounds(table: pd.DataFrame, sides: Iterable[str]) -> pd.DataFrame:
    """A contrast to two digits of each SD.

    Given in full, a mean less that of nearly the same patients would be the others' values.
    Adding 0 takes the sign off a zero.
    """
    rounded = {DIFFERENCE: table[DIFFERENCE].round(2) + 0, "p": table["p"].map("{:.2g}".format)}
    for side in sides:
        spread = table[f"{side} sd"]
        step = 10 ** (np.floor(np.log10(spread.where(spread > 0, 1))) - 1)
        rounded |= {name: (table[name] / step).round() * step + 0 for name in (side, f"{side} sd")}
    return table.assign(**rounded).astype({"p": float})
