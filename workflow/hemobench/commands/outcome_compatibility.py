"""Checking that the outcome given to ``validate`` is the one that the model predicts."""

from math import isclose

from hemobench.config.cohort import CohortConfig
from hemobench.config.numbers import Limit, format_number
from hemobench.config.outcome import Outcome
from hemobench.config.times import SECONDS_IN, TimeUnit
from hemobench.data.cells import label, number
from hemobench.data.competing import format_competing_options, match_any_competing_value
from hemobench.data.dates import holds_dates
from hemobench.data.death_columns import get_status_key
from hemobench.data.guessing.lines import how_to_read
from hemobench.data.headers import split_unit
from hemobench.data.notes import Note
from hemobench.data.table import Table
from hemobench.data.timing import with_time_unit
from hemobench.data.unit_factors import factor_between
from hemobench.errors import InputError, listed
from hemobench.saved.card import Card
from hemobench.wording import joined

SAME_UNIT_TOLERANCE = 0.003
"""Relative. It allows for leap days, as between 1825 and 1826 days."""
CONVERSION_TOLERANCE = 0.02
"""Relative. It allows for months of 30 or 31 days."""


def resolve_outcome(
    config: CohortConfig, table: Table, card: Card, model_time_unit: TimeUnit | None
) -> CohortConfig:
    """Return config with its time unit, or raise InputError if its outcome is not the model's.

    model_time_unit is used for a model that does not record the unit of its horizon.
    """
    if not (fitted := card.outcome):
        return config
    if fitted.horizon and not config.horizon:
        raise InputError(
            f"The model gives the risk of {fitted.in_words()}. Give --time and --horizon, in this "
            "table's unit, so that censored patients don't count as negative."
        )
    if not fitted.horizon and len(fitted.questions + config.questions) > 2:
        _check_same_targets(fitted, config)
    if fitted.cutoff_limit and config.cutoff_limit:
        _check_same_cutoff(card, fitted.cutoff_limit, config, table)
    if fitted.horizon:
        config = with_time_unit(config, table)
        if not config.time_unit and label(config.time) == label(fitted.time):
            config = config.model_copy(update={"time_unit": fitted.time_unit})
        _check_same_horizons(fitted, fitted.time_unit or model_time_unit, config, table)
        _check_competing_events_declared(fitted, config, table)
    return config


def _check_same_targets(fitted: Outcome, requested: Outcome) -> None:
    if (fitted.kind, len(fitted.questions)) != (requested.kind, len(requested.questions)):
        raise InputError(
            f"The model was fitted for {fitted.in_words()}. Give an outcome of that kind, with as "
            "many values or horizons, in that order."
        )
    levels, fitted_levels = (list(map(label, outcome.levels)) for outcome in (requested, fitted))
    shared_levels = set(levels) & set(fitted_levels)
    if any(levels.index(name) != fitted_levels.index(name) for name in shared_levels):
        raise InputError(f"Give the {fitted.kind} in the model's order: {listed(fitted.levels)}.")


def _check_same_cutoff(card: Card, fitted_limit: Limit, config: CohortConfig, table: Table) -> None:
    """Raise InputError unless config.cutoff is fitted_limit, in the unit of the table's column."""
    fitted_name = card.outcome.outcome if card.outcome else ""
    fitted_line = card.dictionary.columns.get(fitted_name)
    fitted_unit = (fitted_line and fitted_line.unit) or split_unit(fitted_name)[1]
    table.require([config.outcome])
    unit = how_to_read(table, config.outcome, "number").unit or split_unit(config.outcome)[1]
    factor = factor_between(fitted_unit, unit) if fitted_unit and unit else 1.0
    description = f"The model predicts '{fitted_name}' being {fitted_limit.format_phrase()}"
    if factor is None:
        raise InputError(
            f"{description}, in {fitted_unit}, but '{config.outcome}' is in {unit}. Convert that "
            "column, or give a yes-or-no column with --positive."
        )
    expected = Limit(fitted_limit.sign, float(f"{fitted_limit.value * factor:.12g}"))
    limit = config.cutoff_limit
    if not (limit and limit.sign == expected.sign and isclose(limit.value, expected.value)):
        raise InputError(
            f"{description}, so it can't be validated at another cut-off. For '{config.outcome}', "
            f"give --cutoff '{expected}'. If that column is in another unit, convert it."
        )


def _are_close(expected: list[float], actual: list[float], tolerance: float) -> bool:
    return len(expected) == len(actual) and all(
        isclose(*pair, rel_tol=tolerance) for pair in zip(expected, actual, strict=True)
    )


def _check_same_horizons(
    fitted: Outcome, fitted_unit: TimeUnit | None, config: CohortConfig, table: Table
) -> None:
    description = f"The model gives the risk of {fitted.in_words()}"
    if fitted_unit and not config.time_unit:
        raise InputError(
            f"{description}, and the unit of '{config.time}' is unknown. Give --time-unit."
        )
    factor = 1.0
    if fitted_unit and config.time_unit:
        factor = SECONDS_IN[fitted_unit] / SECONDS_IN[config.time_unit]
    expected = [horizon * factor for horizon in fitted.horizon]
    tolerance = SAME_UNIT_TOLERANCE if factor == 1 else CONVERSION_TOLERANCE
    if _are_close(expected, config.horizon, tolerance):
        return
    options = " ".join(f"--horizon {format_number(float(f'{time:.5g}'))}" for time in expected)
    remedy = f"Give {options}."
    has_same_numbers = _are_close(fitted.horizon, config.horizon, SAME_UNIT_TOLERANCE)
    if fitted_unit and has_same_numbers and holds_dates(table, str(config.time)):
        remedy = f"Give --time-unit {fitted_unit}, or else {options}."
    elif not fitted_unit:
        remedy += (
            f" The model doesn't record its time unit. If '{config.time}' is in another one, give "
            "--model-time-unit and --time-unit."
        )
    raise InputError(
        f"{description}, so it can't be validated or recalibrated at a horizon of "
        f"{joined(map(config.duration, config.horizon))}. {remedy}"
    )


def _check_competing_events_declared(fitted: Outcome, config: CohortConfig, table: Table) -> None:
    """Raise InputError if the model's competing events could be counted as censoring.

    They are not copied from the model, because another table may code them differently.
    """
    if not fitted.has_competing_events:
        return
    events = {
        config.outcome if name == fitted.outcome else name: values
        for name, values in fitted.competing_values.items()
    }
    table.respell([*events, *config.competing_values])
    has_events = _has_undeclared_events(events, fitted, config, table)
    if config.competing is None or has_events:
        alternative = "" if has_events else " Give --competing none if no patient here had one."
        raise InputError(
            f"The model was fitted with the competing event {fitted.format_competing_events()}, "
            "which can't be counted as censoring. Declare it as "
            f"this table records it, as in {format_competing_options(events, config.outcome)}."
            f"{alternative}"
        )


def _has_undeclared_events(
    events: dict[str, list[str]], fitted: Outcome, config: CohortConfig, table: Table
) -> bool:
    """Return whether a row has one of the model's events, and none that config declares.

    A numeric code is skipped if its column is renamed or is declared with other codes.
    """
    table.require(config.competing_values)
    comparable = {}
    for name in events.keys() & set(table.columns):
        declared_keys = set(map(get_status_key, config.competing_values.get(name, [])))
        is_renamed = name == config.outcome and label(name) != label(fitted.outcome)
        is_recoded = is_renamed or not declared_keys <= set(map(get_status_key, events[name]))
        comparable[name] = [text for text in events[name] if not (is_recoded and number(text))]
    is_declared = match_any_competing_value(table, config.competing_values)
    return bool((match_any_competing_value(table, comparable) & ~is_declared).any())


def get_competing_event_notes(fitted: Outcome | None, requested: Outcome) -> list[Note]:
    """Return a warning if only one of the model and this validation has competing events."""
    if (
        not (fitted and fitted.horizon)
        or fitted.has_competing_events == requested.has_competing_events
    ):
        return []
    if requested.has_competing_events:
        text = (
            "The model was fitted without competing events. Its risks are compared here with the "
            f"cumulative incidence. The competing event is {requested.format_competing_events()}."
        )
    else:
        text = (
            f"The model was fitted with the competing event {fitted.format_competing_events()}. "
            "None was declared for these patients."
        )
    return [Note(text, warning=True)]
