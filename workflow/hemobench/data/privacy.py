"""A value that few patients share could point to them, so no result is given for it alone."""

import pandas as pd

from hemobench.config.dictionary import Column
from hemobench.data.cells import label, word
from hemobench.data.words import COMMON

FEWEST_PATIENTS = 5
OTHER = "other"


def is_common(text: str) -> bool:
    """A word such as 'yes', which anyone may have."""
    return word(label(text)) in COMMON


def patients_with_each(values: pd.Series, patients: pd.Series) -> pd.Series:
    """For each value that occurs, in order. The two have a line for each row."""
    by_place = values.reset_index(drop=True)
    return patients.reset_index(drop=True).groupby(by_place, observed=True).nunique()


def rare_texts(values: pd.Series, patients: pd.Series) -> list[str]:
    """The values that too few patients share, but for the common words."""
    sharing = patients.groupby(values, observed=False).nunique()
    return [text for text in sharing.index[sharing < FEWEST_PATIENTS] if not is_common(text)]


def few_who_differ(values: pd.Series, patients: pd.Series) -> pd.Series:
    """The cells that are not the commonest value, if too few patients have them."""
    commonest = patients_with_each(values, patients[values.index]).nlargest(1).index
    differs = values.notna() & ~values.isin(commonest)
    return differs & (patients[differs].nunique() < FEWEST_PATIENTS)


def telling_cells(X: pd.DataFrame, patients: pd.Series) -> pd.DataFrame:
    """Those of which a coefficient would tell a few patients' outcomes.

    They hold a rare category, or a number where all the other patients have one value. A row with
    no patient counts for no one.
    """
    are_telling = pd.DataFrame(False, X.index, X.columns)
    # A glance at some patients rules out most numbers, which saves counting a large table's.
    is_varied = X.loc[patients.dropna().drop_duplicates().index[:20]].nunique() > FEWEST_PATIENTS
    for name, values in X.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            sizes = patients_with_each(values, patients)
            are_telling[name] = values.isin(sizes.index[sizes < FEWEST_PATIENTS])
        elif not is_varied[name]:
            are_telling[name] = few_who_differ(values, patients)
    return are_telling


def with_rare_pooled(line: Column, values: pd.Series, patients: pd.Series) -> Column:
    """Pool the rare categories into one, which also takes every value that is not listed.

    That rule lets a model or an archive omit their names. If the pooled category would still have
    too few patients, they count as missing.
    """
    rare = rare_texts(values, patients)
    kept = {level: others for level, others in line.values.items() if level not in rare}
    present = [level for level in rare if (values == level).any()]
    pooled = [text for level in present for text in (level, *line.values[level])]
    unlisted = line.unlisted if line.unlisted in kept else None
    if not pooled:
        return line.changed(values=kept, unlisted=unlisted)
    existing = unlisted or next((level for level in kept if label(level) == OTHER), None)
    if not existing and patients[values.isin(present)].nunique() < FEWEST_PATIENTS:
        return line.changed(values=kept, unlisted=None, missing=[*line.missing, *pooled])
    name = existing or OTHER
    spellings = [*kept.get(name, ()), *(text for text in pooled if text != name)]
    return line.changed(values=kept | {name: spellings}, unlisted=name)
