"""Options that several commands read the same way."""

import re
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

from hemobench.config.base import tidy
from hemobench.config.cohort import Reading
from hemobench.config.competing import split_assignment
from hemobench.config.numbers import parse_limit, parse_number, parse_positive_numbers
from hemobench.config.outcome import Outcome, normalize_cutoff
from hemobench.data.cells import label
from hemobench.data.keeping import require_as_typed
from hemobench.data.table import Table
from hemobench.errors import InputError

EXPORT_OPTIONS = ("long", "when", "take", "window")
WAYS_TO_ASK = ("positive", "grades", "classes", "cutoff")


def columns_in(texts: list[str], table: Table) -> list[str]:
    return _split(",".join(texts), ",", lambda text: text in table.cells)


def _split(text: str, mark: str, is_whole: Callable[[str], bool]) -> list[str]:
    """Split a list at its marks, except at those within one name or value."""
    pieces, parts = text.split(mark), []
    while pieces:
        joined = [tidy(mark.join(pieces[:count])) for count in range(1, len(pieces) + 1)]
        count = max((n for n, each in enumerate(joined, 1) if is_whole(each)), default=1)
        parts.append(joined[count - 1])
        pieces = pieces[count:]
    return [part for part in parts if part]


def reading_in(options: dict[str, Any]) -> Reading:
    return Reading(**{key: options[key] for key in Reading.model_fields})


def is_export(options: dict[str, Any]) -> bool:
    """Whether they ask for a reshaping."""
    return any(options[key] for key in EXPORT_OPTIONS)


def columns_named(options: dict[str, Any]) -> list[str]:
    """Those by which to find the file's sheet and header."""
    outcome = None if options["outcomes"] else options.get("outcome")
    lists = (part for key in ("long", "when") for part in (options[key] or "").split(","))
    return [tidy(name) for name in (outcome, options["patient"], *lists) if name]


def reshape_in(options: dict[str, Any], export: Table) -> dict[str, Any]:
    given = {key: options[key] for key in ("take", "window") if options[key]}
    if options["when"]:
        given["when"] = columns_in([options["when"]], export)
    if options["long"]:
        if len(names := columns_in([options["long"]], export)) not in (2, 3):
            raise InputError("--long takes TEST,VALUE or TEST,VALUE,UNIT: the names of columns.")
        given |= dict(zip(("test", "value", "unit"), names, strict=False))
    return given


def outcome_in(options: dict[str, Any], table: Table | None = None) -> dict[str, Any]:
    """With the table, a grade or a class may have a comma or an 'or' in its name."""
    given = {key: options[key] for key in Outcome.model_fields if options[key]}
    name = tidy(options["outcome"])
    values = set(table[name].labels) if table and name in table.cells else set()
    for key in given.keys() & {"grades", "classes"}:
        parts = _split(given[key], ",", lambda text: label(text) in values)
        merged = [_split(part, " or ", lambda text: label(text) in values) for part in parts]
        given[key] = [cells if len(cells) > 1 else cells[0] for cells in merged]
    if "cutoff" in given:
        given["cutoff"] = _parse_option("--cutoff", given["cutoff"], normalize_cutoff)
    if "horizon" in given:
        given["horizon"] = _parse_horizons(given["horizon"])
    if options["competing_time"]:
        given["competing_time"] = dict(map(_parse_competing_time, options["competing_time"]))
    return given


def _parse_competing_time(text: str) -> tuple[str, str]:
    event_column, time_column = split_assignment(tidy(text))
    if not (event_column and time_column):
        raise InputError(f"--competing-time takes COLUMN=TIME, as in Died=dtime, not '{text}'.")
    return event_column, time_column


def _parse_horizons(texts: list[str]) -> list[float]:
    remedy = " For several horizons, repeat --horizon."
    lists = [_parse_option("--horizon", text, parse_positive_numbers, remedy) for text in texts]
    return sorted(set(chain.from_iterable(lists)))


def _parse_option[Parsed](
    option: str, text: str, parse: Callable[[str], Parsed], remedy: str = ""
) -> Parsed:
    try:
        return parse(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}{remedy}") from None


def parse_subgroups(texts: list[str], table: Table) -> dict[str, list[float] | None]:
    """Return each column of --subgroups with its cut points, as in Sex,Age:50:70."""
    items: list[str] = []
    for text in columns_in(texts, table):
        continues_cut = items and items[-1] not in table.cells and re.match(r"[\d.]+(?::|$)", text)
        if continues_cut and text not in table.cells:
            items[-1] += f",{text}"
        else:
            items.append(text)
    subgroups: dict[str, list[float] | None] = {}
    parse_cut = partial(parse_number, may_be_list=True)
    remedy = " Put a colon before each cut point, as in Age:50:70."
    for item in items:
        name, *cuts = _split(item, ":", lambda text: text in table.cells) or [item]
        require_as_typed(table, [name])
        subgroups[name] = [
            _parse_option("--subgroups", cut, parse_cut, remedy) for cut in cuts
        ] or None
    return subgroups


def conditions_in(texts: list[str]) -> dict[str, list[str]]:
    """
    >>> conditions_in(["Age>=18", "Age < 65", "Site=North"])
    {'Age': ['>= 18', '< 65'], 'Site': ['North']}
    """
    keep: dict[str, list[str]] = {}
    for text in texts:
        if not (match := re.fullmatch(r"(.+?)(>=|<=|==|[>≥<≤=])([^<>=]+)", text)):
            raise InputError(
                f"--keep takes a condition such as 'Age>=18' or 'Site=North', not '{text}'."
            )
        name, sign, value = map(tidy, match.groups())
        if sign not in ("=", "=="):
            value = str(_parse_option("--keep", sign + value, parse_limit))
        keep.setdefault(name, []).append(value)
    return keep
