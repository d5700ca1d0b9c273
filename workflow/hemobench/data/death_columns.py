"""Finding the columns that record a patient's death, from their headers and values."""

import pandas as pd

from hemobench.config.competing import ANY_VALUE
from hemobench.config.outcome import Outcome
from hemobench.data import headers
from hemobench.data.cells import label, word
from hemobench.data.dates import holds_dates
from hemobench.data.table import Table
from hemobench.data.words import ALIVE, DEAD, EVENT_FREE, NO, TICKS, UNDECIDED

MAX_STATUS_VALUES = 30
MAX_STATUS_WORDS = 5
"""A longer cell is a comment, which may be about anyone's death."""
MAX_STATUS_CODES = 5
MAX_DEATH_SHARE = 0.9


def get_status_key(text: str) -> str:
    """Return a key that the spellings of one status share.

    >>> [get_status_key(text) for text in ("Ja", "TRUE", "n", "Deceased", "Transplant")]
    ['1', '1', '0', 'dead', 'transplant']
    """
    key = word(label(text))
    return "1" if key in TICKS else "0" if key in NO else "dead" if key in DEAD else key


def is_event_free(text: str) -> bool:
    """Return whether a cell says that nothing happened, as 'no', 'alive' and 'censored' do."""
    key = get_status_key(text)
    return key == "0" or key in EVENT_FREE or headers.names_censoring(key)


def get_value_labels(table: Table, name: str) -> list[str]:
    """Return the file's label for each distinct cell of a column, or else the cell's own text."""
    value_labels = table.value_labels.get(name, {})
    return [value_labels.get(code) or code for code in table[name].labels]


def includes_death(outcome: Outcome, table: Table) -> bool:
    """Return whether the event is death from any cause, or a composite that includes it."""
    value_labels = table.value_labels.get(outcome.outcome, {})
    positive = [value_labels.get(label(text), text) for text in outcome.positive]
    if outcome.outcome in table.cells:
        values = get_value_labels(table, outcome.outcome)
        other_keys = {*map(get_status_key, values)} - {*map(get_status_key, positive)}
        if any(map(_is_death_value, other_keys)):
            return False
    texts = [outcome.outcome, *positive]
    tests = (
        _is_death_value,
        headers.names_death,
        headers.names_survival,
        headers.names_a_composite,
    )
    is_named = any(test(text) for test in tests for text in texts)
    return is_named and not any(map(headers.names_a_cause, texts))


def find_death_values(table: Table, name: str, is_candidate: pd.Series) -> list[str]:
    """Return the values by which a column records a death in the rows of is_candidate.

    The list is empty if it records none there. ANY_VALUE stands for dates and the like.
    """
    cells = table[name]
    is_named = headers.names_death(name) or headers.names_survival(name)
    is_status = cells.kind in ("number", "text") and len(cells.distinct) <= MAX_STATUS_VALUES
    has_words = cells.kind == "text" or name in table.value_labels
    if headers.names_unrelated_death(name) or not (is_named or (is_status and has_words)):
        return []
    values = table.labels(name)[is_candidate]
    value_labels = table.value_labels.get(name, {})
    texts = {value: value_labels.get(value, value) for value in sorted(values.dropna().unique())}
    texts = {value: text for value, text in texts.items() if word(label(text)) not in UNDECIDED}
    deaths = [value for value, text in texts.items() if _is_death_value(text)]
    if deaths and is_status:
        # An abbreviation such as 'tot' or 'DOC' needs a header or another value to confirm it.
        is_confirmed = is_named or any(
            headers.names_death(text) or word(label(text)) in ALIVE for text in texts.values()
        )
        return [cells.as_spelt(value) for value in deaths] if is_confirmed else []
    return _find_coded_deaths(table, name, values, texts) if is_named else []


def _is_death_value(text: str) -> bool:
    if get_status_key(text) == "dead":
        return True
    is_short = len(text.split()) <= MAX_STATUS_WORDS
    return is_short and headers.names_death(text) and not is_event_free(text)


def _find_coded_deaths(
    table: Table, name: str, values: pd.Series, texts: dict[str, str]
) -> list[str]:
    """Return those of values that mean death, where only the header says what they record.

    texts has the value label of each distinct known value, or else the value itself.
    """
    cells = table[name]
    column_keys = {get_status_key(text) for text in cells.labels[~cells.unknown]}
    events = [value for value, text in texts.items() if not is_event_free(text)]
    if column_keys <= {"0", "1"} and headers.names_a_survivor(name):
        return [cells.as_spelt(value) for value in texts if value not in events]
    if column_keys <= {"0", "1"} and headers.names_death(name):
        return list(map(cells.as_spelt, events))
    if column_keys == {"1", "2"}:  # Either code may mean death. R's convention is that 2 does.
        return ["2"] if len(events) == 2 else []
    # A code that nearly all rows have means alive, and a time that they all have is a follow-up.
    if not 0 < values.isin(events).mean() <= MAX_DEATH_SHARE:
        return []
    if cells.kind != "date" and len(column_keys) <= MAX_STATUS_CODES:
        return list(map(cells.as_spelt, events))
    is_detail = (
        cells.kind != "number"
        or holds_dates(table, name)
        or headers.names_an_age(name)
        or headers.names_a_time(name)
        or headers.names_a_cause(name)
    )
    return [ANY_VALUE] if is_detail and headers.names_death(name) else []


def find_death_columns(table: Table, outcome: Outcome, is_event: pd.Series) -> dict[str, list[str]]:
    """Return each other column that records a death without the event, with its values for death.

    Columns of statuses come before those of dates, ages and causes.
    """
    if includes_death(outcome, table):
        return {}
    names = [name for name in table.columns if name not in (outcome.outcome, outcome.time)]
    found = {
        name: values for name in names if (values := find_death_values(table, name, ~is_event))
    }
    ranks = {name: (found[name] == [ANY_VALUE], headers.names_a_cause(name)) for name in found}
    return {name: found[name] for name in sorted(found, key=ranks.__getitem__)}
