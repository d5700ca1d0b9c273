"""Reading the outcome. A value is negative by default only if it is the one other value."""

from itertools import chain

import numpy as np
import pandas as pd

from hemobench.config.cohort import CohortConfig
from hemobench.config.numbers import Limit
from hemobench.config.outcome import Kind
from hemobench.data.cells import BELOW, label, meaning, number, word
from hemobench.data.guessing.lines import how_to_read
from hemobench.data.keeping import column_of
from hemobench.data.reading import ReadColumn, Status
from hemobench.data.table import Table
from hemobench.data.words import UNDECIDED
from hemobench.errors import InputError, listed

BLANK, LEFT_OUT, UNASSIGNED, PAST_A_LIMIT = -1, -2, -3, -4
MOST_VALUES = 20


def with_negative(config: CohortConfig, table: Table) -> CohortConfig:
    """Name the negative value, if the training table leaves no doubt of it."""
    if config.cutoff is not None:
        return config
    labels, codes = _labels(table, config), _codes(table, config)
    if config.has_levels:
        found = {codes.get(meaning(text)) for text in labels.dropna().unique()}
        for name in (name for place, name in enumerate(config.levels) if place not in found):
            raise InputError(
                f"{_where(table, config)} has no value '{name}'. It has {_found(labels)}."
            )
        return config
    rest = sorted(text for text in labels.dropna().unique() if meaning(text) not in codes)
    one = len(set(map(meaning, rest))) == 1 and word(rest[0]) not in UNDECIDED
    if one and not config.negative:
        return config.model_copy(update={"negative": [table[config.outcome].as_spelt(rest[0])]})
    return config


def read_outcome(table: Table, config: CohortConfig) -> pd.Series:
    """Each row's place among the outcome's values, or else one of the negative codes above."""
    if cutoff := config.cutoff_limit:
        return _apply_cutoff(table, config, cutoff)
    labels, codes = _labels(table, config), _codes(table, config)
    by_label = {text: codes.get(meaning(text), UNASSIGNED) for text in labels.dropna().unique()}
    where = _where(table, config)
    if len(by_label) > MOST_VALUES:
        raise InputError(
            f"{where} has {len(by_label)} different values. If it is a measurement, give a "
            "'cutoff'."
        )
    if config.positive and 1 not in by_label.values():
        positive = listed(config.positive)
        raise InputError(f"{where} has no value {positive}. It has {_found(labels)}.")
    if config.kind == Kind.YES_OR_NO and not {0, UNASSIGNED} & {*by_label.values()}:
        raise InputError(f"{where} has no negative value. It has {_found(labels)}.")
    return labels.map(by_label).fillna(BLANK).astype(int)


def _apply_cutoff(table: Table, config: CohortConfig, cutoff: Limit) -> pd.Series:
    """Return 1 where the measurement satisfies cutoff, and 0 where it does not.

    A detection limit such as '<5' is an interval. It is PAST_A_LIMIT if its two ends disagree.
    """
    name = config.outcome
    read, signs = _read_measurement(table, config), table.spread(name, table[name].limit)
    values = read.values.mask(table.labels(name).isin(map(label, config.leave_out)))
    is_interval = read.status == Status.LIMIT
    far_end = values.mask(is_interval, np.where(signs.isin(BELOW), -np.inf, np.inf))
    near_end = values.mask(signs.isin(["<", ">"]), np.nextafter(values, far_end))
    is_positive = cutoff.contains(near_end)
    is_unclear = is_positive != cutoff.contains(far_end)
    codes = np.select([values.isna(), is_unclear], [BLANK, PAST_A_LIMIT], is_positive.astype(int))
    if not {0, 1} <= set(codes):
        empty_side = cutoff.complement if 1 in codes else cutoff
        raise InputError(
            f"{_where(table, config)} has no value that is {empty_side.format_phrase()}."
        )
    return pd.Series(codes, table.rows)


def _read_measurement(table: Table, config: CohortConfig) -> ReadColumn:
    """Read the outcome column without the numbers that were inferred to keep <5 and >5 apart."""
    inferred = how_to_read(table, config.outcome, "number")
    line = config.lines.get(config.outcome)
    line = line if line and line.type == "number" else inferred
    numbers = {
        text: value
        for text, value in line.numbers.items()
        if not (number(text) and inferred.numbers.get(text) == value)
    }
    columns = {config.outcome: line.changed(numbers=numbers)}
    return column_of(
        table, config.outcome, config.model_copy(update={"columns": columns}), "number"
    )


def unassigned(table: Table, config: CohortConfig) -> str | None:
    """What to say if some of the outcome's values are yet to be assigned."""
    if not (read_outcome(table, config) == UNASSIGNED).any():
        return None
    found = f"{_where(table, config)} has {_found(_labels(table, config))}."
    keys = f"'{config.kind}'" if config.has_levels else "'positive', 'negative'"
    if config.horizon:
        keys += ", 'competing'"
    return f"{found} List each value under {keys} or 'leave_out'."


def _labels(table: Table, config: CohortConfig) -> pd.Series:
    """A - is a gap, unless the config assigns it or the positive value is a +."""
    cells, named = (
        table[config.outcome],
        list(chain(*config.values, config.leave_out, _get_competing_values(config))),
    )
    is_sign = (cells.text == "-") & any(text == "-" or text.endswith("+") for text in named)
    coded = np.isin(cells.labels, table.missing_codes.get(config.outcome, []))
    return table.spread(
        config.outcome, cells.labels_without((cells.gap & ~is_sign) | coded)
    ).astype("str")


def _codes(table: Table, config: CohortConfig) -> dict[str, int]:
    """Each assigned value's code. Where a file labels its values, the label will do."""
    declared = table.value_labels.get(config.outcome, {})
    stored = {meaning(text): meaning(code) for code, text in declared.items()}
    codes: dict[str, int] = {}
    competing = (0, _get_competing_values(config))
    for code, values in (*enumerate(config.values), competing, (LEFT_OUT, config.leave_out)):
        for text in values:
            value = meaning(text) if text in declared else stored.get(meaning(text), meaning(text))
            if codes.setdefault(value, code) != code:
                raise InputError(f"The outcome value '{text}' is assigned twice.")
    return codes


def _get_competing_values(config: CohortConfig) -> list[str]:
    return config.competing_values.get(config.outcome, [])


def _where(table: Table, config: CohortConfig) -> str:
    return f"The outcome '{config.outcome}' in '{table.files.get(config.outcome, table.name)}'"


def _found(labels: pd.Series) -> str:
    counts = labels.value_counts().sort_index()
    return ", ".join(f"'{value}' ({count})" for value, count in counts.items()) or "no values"
