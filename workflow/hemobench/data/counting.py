"""The categories in which patients may be counted by outcome.

Every table takes its categories from here. If two of them joined a rare category to different
others, their difference would give its patients' outcomes.
"""

import pandas as pd

from hemobench.data.privacy import FEWEST_PATIENTS, OTHER, patients_with_each, rare_texts

MISSING = "(missing)"
MOST_IN_A_SCORE = 4
"""Of a number with so few values, the mean and SD would tell how many patients have each."""


def is_a_score(values: pd.Series) -> bool:
    """A number with few values, unless that is because it was seldom measured."""
    if not pd.api.types.is_float_dtype(values) or values.count() < 2 * FEWEST_PATIENTS:
        return False
    return 1 < values.nunique() <= MOST_IN_A_SCORE


def as_categories(values: pd.Series, patients: pd.Series) -> pd.Series:
    """Numbers stay in order. A value such as 37.2, which could be one patient's own, is 'other'."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        numbers = values.astype("category").cat.as_ordered()
        values = _renamed(numbers, {each: f"{each:.10g}" for each in numbers.cat.categories})
    return _renamed(values, dict.fromkeys(rare_texts(values, patients[values.index]), OTHER))


def has_few_gaps(values: pd.Series, patients: pd.Series) -> bool:
    return 0 < patients[values.index][values.isna()].nunique() < FEWEST_PATIENTS


def with_few_gaps_named(categories: pd.Series, patients: pd.Series) -> pd.Series:
    """They then hide as any rare category does. A gap may well stand for one."""
    if not has_few_gaps(categories, patients):
        return categories
    return categories.cat.set_categories(categories.cat.categories.union([MISSING], False)).fillna(
        MISSING
    )


def too_rare_to_show(categories: pd.Series, patients: pd.Series) -> list[str]:
    """Those whose counts would tell a few patients' outcomes, directly or as what is left."""
    return [each for together in _to_join(categories, patients) for each in together]


def with_rare_joined(categories: pd.Series, patients: pd.Series) -> pd.Series:
    """Those that are joined are named in their order, as in '3 or 4'."""
    categories = with_few_gaps_named(categories, patients)
    new: dict[str, str] = {}
    for together in _to_join(categories, patients):
        names = [each for each in categories.cat.categories if each in together]
        between = ", or " if any(" " in name for name in names) else " or "
        new |= dict.fromkeys(together, between.join(names))
    return _renamed(categories, new)


def _to_join(categories: pd.Series, patients: pd.Series) -> list[list[str]]:
    """A rare one joins its neighbour. With no order they join each other, and if need be the next
    rarest.
    """
    sizes = patients_with_each(categories, patients[categories.index])
    rare, others = sizes[sizes < FEWEST_PATIENTS], sizes[sizes >= FEWEST_PATIENTS]
    if rare.empty or others.empty:
        return [list(rare.index)]
    if not categories.cat.ordered:
        hide_each_other = rare.sum() >= FEWEST_PATIENTS
        return [list(rare.index) if hide_each_other else [*rare.index, others.idxmin()]]
    place = list(sizes.index).index
    by_host: dict[str, list[str]] = {}
    for each in rare.index:
        host = min(others.index, key=lambda other: abs(place(other) - place(each)))
        by_host.setdefault(host, [host]).append(each)
    return list(by_host.values())


def _renamed(categories: pd.Series, new: dict[str, str]) -> pd.Series:
    """Unlike in pandas, several may take one name."""
    names = {each: new.get(each, each) for each in categories.cat.categories}
    in_order = pd.CategoricalDtype(list(dict.fromkeys(names.values())), categories.cat.ordered)
    return categories.astype(object).map(names).astype(in_order)
