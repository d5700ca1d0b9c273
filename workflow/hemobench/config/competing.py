"""The forms in which a config or an option declares competing events."""

import re
from typing import Any

from hemobench.config.base import as_list, tidy

NO_COMPETING_EVENTS = "none"
ANY_VALUE = "*"
"""Matches every cell that is not blank, as in a column of dates of death."""
_ASSIGNMENT = re.compile(r"(?P<column>.*?[^<>!=]) ?==? ?(?P<value>.*)")
_BOOLEAN_WORDS = {"yes", "no", "true", "false"}


def split_assignment(text: str) -> tuple[str | None, str]:
    """Split COLUMN=VALUE at its first equals sign. The column is None for a bare value.

    >>> split_assignment("Died = 1"), split_assignment(">=3")
    (('Died', '1'), (None, '>=3'))
    """
    match = _ASSIGNMENT.fullmatch(text)
    return (tidy(match["column"]), match["value"]) if match else (None, text)


def normalize_competing(declared: Any, outcome_column: str) -> Any:
    """Return None, 'none', or the values that mean a competing event, by column.

    >>> normalize_competing([3, "Died=1", {"Died": "yes"}], "Status")
    {'Status': ['3'], 'Died': ['1', 'yes']}
    """
    if declared is None:
        return None
    items = as_list(declared)
    is_none = [
        isinstance(item, str) and tidy(item).lower() == NO_COMPETING_EVENTS for item in items
    ]
    if all(is_none):
        return NO_COMPETING_EVENTS
    if any(is_none):
        raise ValueError("give either 'none' or the competing events, not both.")
    values_by_column: dict[str, list[str]] = {}
    for item in items:
        mapping = item if isinstance(item, dict) else _parse_item(item, outcome_column)
        for column, values in mapping.items():
            texts = values_by_column.setdefault(tidy(column), [])
            texts += [text for text in _validate_values(column, values) if text not in texts]
    if ANY_VALUE in values_by_column.get(outcome_column, ()):
        raise ValueError(f"'{ANY_VALUE}' is for another column. List the outcome's values.")
    return values_by_column or NO_COMPETING_EVENTS


def _parse_item(item: Any, outcome_column: str) -> dict[str, Any]:
    if isinstance(item, list | None):
        return {outcome_column: item}
    column, value = split_assignment(tidy(item))
    if column is None and value.lower() in _BOOLEAN_WORDS:
        raise ValueError(
            f"'{value}' is ambiguous. Write 'none' if there is no competing event, or else name "
            "the column and its value, as in Died=yes."
        )
    return {column or outcome_column: value}


def _validate_values(column: Any, values: Any) -> list[str]:
    values = as_list(values)
    if not values or any(isinstance(item, list | dict | None) or item == "" for item in values):
        raise ValueError(
            f"give the value of '{column}' that means a competing event, or \"{ANY_VALUE}\" for "
            "any cell that is not blank."
        )
    return list(map(tidy, values))
