"""Whether a column can be a feature, and why not."""

import numpy as np
import pandas as pd

from hemobench.config.dictionary import Column
from hemobench.data import headers
from hemobench.data.cells import word
from hemobench.data.dates import are_dates
from hemobench.data.patients.shapes import ABOVE_ANY_AGE, Shape
from hemobench.data.privacy import FEWEST_PATIENTS, few_who_differ, rare_texts
from hemobench.data.table import FEW_VALUES, Cells, Table
from hemobench.data.words import COMMON, FEMALE, MALE, OPPOSITES, RESULTS
from hemobench.stats.ranking import auc_of

ID = "looks like an id or a row number"
DATES, FREE_TEXT = "holds dates", "holds free text"
FOLLOW_UP = "looks like a follow-up time or a length of stay"
ALMOST_CONSTANT = "has one value in all but four patients or fewer"
RESERVED = ("row", "outcome")
RESERVED_NAME = "has a name that the results use; give it another under 'rename'"
MAX_CATEGORIES = 30


def unfit_by_its_cells(table: Table, name: str, shape: Shape) -> Column | None:
    """The line of an empty column, an id or a date. These need no reading."""
    cells = table[name]
    if cells.kind == "empty":
        return Column(role="ignore", reason="is empty")
    numbers = pd.Series(cells.values[cells.numeric])
    is_number, many = cells.kind == "number", (~cells.unknown).sum() > FEWEST_PATIENTS
    named_as_id = headers.names_an_id(name) and many and not (is_number and (numbers % 1).any())
    if cells.kind == "date" and not named_as_id:
        return Column(role="ignore", reason=DATES)
    if named_as_id or (shape == Shape.CODE and not (is_number and headers.names_a_test(name))):
        unsure = is_number and not named_as_id and np.ptp(numbers) > 1.2 * numbers.size
        return Column(role="id", reason=ID, doubt="taken as an id" if unsure else None)
    if is_number and headers.names_a_date(name) and numbers.min() > 1e4:
        return Column(role="ignore", reason=DATES)
    if is_number and many and are_dates(numbers):
        return Column(role="ignore", reason=DATES, doubt="taken as dates stored as numbers")
    if has_endless_texts(cells):
        return Column(role="ignore", reason=FREE_TEXT)
    return None


def has_endless_texts(cells: Cells) -> bool:
    """Too many to be categories, even with the rare ones put together."""
    return cells.kind == "text" and len(cells.distinct) > 10 * MAX_CATEGORIES


def unfit_by_its_values(
    name: str, values: pd.Series, y: pd.Series, patients: pd.Series
) -> Column | None:
    """The line of a constant, a comment or a follow-up time."""
    if values.nunique() < 2:
        return Column(role="ignore", reason="has only one value")
    if _singles_out(values, patients):
        return Column(role="ignore", reason=ALMOST_CONSTANT)
    if isinstance(values.dtype, pd.CategoricalDtype):
        if _is_free_text(name, values, patients):
            return Column(role="ignore", reason=FREE_TEXT)
    elif _is_follow_up(name, values.dropna(), y):
        return Column(role="ignore", reason=FOLLOW_UP, doubt="taken as known only afterwards")
    if name in RESERVED:
        return Column(role="ignore", reason=RESERVED_NAME)
    return None


def _singles_out(values: pd.Series, patients: pd.Series) -> bool:
    """Any result for such a column would tell the outcomes of the few who differ in it."""
    few = few_who_differ(values, patients)
    return few.any() and patients[values.notna() & ~few].nunique() > 2 * FEWEST_PATIENTS


def _is_free_text(name: str, values: pd.Series, patients: pd.Series) -> bool:
    """Categories are few, short, and each shared by several patients."""
    values = values.cat.remove_unused_categories()
    texts, rare = values.cat.categories, rare_texts(values, patients)
    own_words = [text for text in texts if word(text) not in COMMON]
    lengths = [max(text.count(" ") + 1, len(text) // 8) for text in own_words]
    in_sentences = len(texts) > 2 and np.mean(lengths or 0) >= 5
    mostly_rare = len(rare) > 2 and values.isin(rare).sum() > values.count() / 2
    in_passing = values.isna().mean() > 0.5 and (
        headers.names_a_comment(name) or values.isin(rare).sum() > values.count() / 10
    )
    return bool(len(texts) > MAX_CATEGORIES or in_sentences or mostly_rare or in_passing)


def _is_follow_up(name: str, values: pd.Series, y: pd.Series) -> bool:
    """By its header, or as whole days that start near zero and end sooner after an event."""
    if values.min() < 0 or headers.names_a_test(name):
        return False
    if headers.names_a_follow_up(name):
        return True
    if headers.names_a_known_time(name):
        return False
    low, median, high = values.quantile([0.25, 0.5, 0.75])
    spread = (high - low) / median if median else np.inf
    # A clotting time keeps close to its normal value.
    if headers.names_a_duration(name) and spread > 0.4:
        return True
    whole_days = not (values % 1).any() and values.nunique() >= 3 * FEW_VALUES
    from_near_zero = values.min() <= values.max() / 10 and values.max() > ABOVE_ANY_AGE
    even = spread >= 0.7 and values.skew() <= 1
    return whole_days and from_near_zero and even and _ends_sooner(values, y[values.index])


def _ends_sooner(values: pd.Series, y: pd.Series) -> bool:
    values, y = values[y >= 0], y[y >= 0]
    if y.nunique() < 2:
        return False
    error = np.sqrt((len(y) + 1) / (12 * y.sum() * (1 - y).sum()))
    return bool(0.5 - auc_of(values, y) > max(0.15, 3 * error))


def is_laboratory_result(name: str, line: Column, values: pd.Series) -> bool:
    """A number, unless it is an age or is measured at the bedside, and a category that reads like
    a result or is sometimes not done.
    """
    if line.type == "number":
        return not (headers.names_an_age(name) or headers.names_a_bedside_measure(name))
    words = {word(text) for level, others in line.values.items() for text in (level, *others)}
    if (
        words & (MALE | FEMALE)
        or any(words <= a | b for a, b in OPPOSITES[2:])
        or headers.names_a_sex(name)
    ):
        return False
    limits = any(text.startswith(("<", ">")) for text in words) and not headers.names_an_age(name)
    return bool(words & RESULTS or limits or values.isna().mean() > 0.05)
