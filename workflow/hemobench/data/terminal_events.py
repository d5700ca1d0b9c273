"""Finding events that end follow-up from their values: no patient with one has the outcome."""

import numpy as np
import pandas as pd
lazy from scipy import stats

from hemobench.config.cohort import CohortConfig
from hemobench.config.competing import ANY_VALUE
from hemobench.data.dates import holds_dates
from hemobench.data.death_columns import (
    MAX_STATUS_VALUES,
    get_status_key,
    get_value_labels,
    is_event_free,
)
from hemobench.data.headers import names_a_time
from hemobench.data.table import FEW_VALUES, Table

MAX_P_VALUE = 1e-6


def find_terminal_values(
    table: Table, config: CohortConfig, is_event: pd.Series
) -> dict[str, list[str]]:
    """Return, by column, the values whose patients never have the event, far beyond chance.

    ANY_VALUE stands for the dates or times of a column. Columns of statuses come first.
    """
    site = config.external.column if config.external else None
    skipped = {config.outcome, config.time, config.index, config.patient, site, *config.confirm}
    is_counted = np.ones(len(table.rows), bool)
    if config.patient:  # A patient's rows are not independent, so only the last is counted.
        ids = table.labels(config.patient)
        is_counted = (ids.isna() | ~ids.duplicated(keep="last")).to_numpy()
    found = {
        name: values
        for name in table.columns
        if name not in skipped
        and (values := _find_column_values(table, name, is_event.to_numpy(), is_counted))
    }
    return dict(sorted(found.items(), key=lambda item: item[1] == [ANY_VALUE]))


def _find_column_values(
    table: Table, name: str, is_event: np.ndarray, is_counted: np.ndarray
) -> list[str]:
    cells = table[name]
    max_value_count = MAX_STATUS_VALUES if cells.kind == "text" else FEW_VALUES
    if cells.kind == "date" or len(cells.distinct) > max_value_count:
        is_terminal = _excludes_event(~cells.unknown[cells.codes], is_event, is_counted)
        is_terminal = is_terminal and (holds_dates(table, name) or names_a_time(name))
        return [ANY_VALUE] if is_terminal else []
    keys = np.array(list(map(get_status_key, cells.labels)), object)
    is_known = ~cells.unknown & ~np.isin(cells.labels, table.missing_codes.get(name, []))
    texts = get_value_labels(table, name)
    spellings = {
        keys[index]: cells.as_spelt(cells.labels[index])
        for index in np.flatnonzero(is_known)
        if not is_event_free(texts[index])
    }
    return sorted(
        spelling
        for key, spelling in spellings.items()
        if _excludes_event((keys == key)[cells.codes], is_event, is_counted)
    )


def _excludes_event(has_value: np.ndarray, is_event: np.ndarray, is_counted: np.ndarray) -> bool:
    """Return whether no row with a value has the event, at a hypergeometric p < MAX_P_VALUE.

    A value that every row without the event has only recodes the outcome, so it doesn't count.
    """
    if not has_value.any() or is_event[has_value].any() or has_value[~is_event].all():
        return False
    counts = is_counted.sum(), is_event[is_counted].sum(), has_value[is_counted].sum()
    return bool(stats.hypergeom.pmf(0, *counts) < MAX_P_VALUE)
