"""From a study's files to its tables of patients."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hemobench.config.cohort import CohortConfig, Reading
from hemobench.data.formats.sheet import MAX_RESULTS, MAX_ROWS
from hemobench.data.reshaping.building import reshape, with_outcomes
from hemobench.data.reshaping.request import Request
from hemobench.data.sources import get_source
from hemobench.data.table import Table
from hemobench.errors import InputError, listed


def load_tables(config: CohortConfig, downloads: Sequence[str | Path]) -> list[Table]:
    """The cohort's table, and then the second file's if there is one."""
    source, paths = get_source(config), list(map(Path, downloads))
    if source and source.load:
        export = source.load(*paths[: len(source.files)])
    else:
        export = read_export(paths[0] if source else str(config.file), config, config)
    first = as_patients(export, config.outcomes, config, config)
    external = config.external
    if not (external and (external.file or external.source)):
        return [first]
    reading = Reading(
        sheet=external.sheet,
        decimal=external.decimal or config.decimal,
        encoding=config.encoding,
        day_first=config.day_first if external.day_first is None else external.day_first,
    )
    export = read_export(external.file or paths[-1], reading, config)
    second = as_patients(export, external.outcomes, reading, config, like=first)
    second.number_rows_after(len(first.rows))
    return [first, second]


def read_export(file: str | Path, reading: Reading, config: CohortConfig) -> Table:
    expected = [*(config.reshape.columns if config.reshape else ()), *config.rename]
    expected += filter(None, [config.patient]) if config.outcomes else [config.outcome]
    return Table.read(file, reading, expected, MAX_RESULTS if config.reshape else MAX_ROWS)


def read_outcomes(file: str | Path | None, reading: Reading, expected: list[str]) -> Table | None:
    return Table.read(file, reading.model_copy(update={"sheet": None}), expected) if file else None


def as_patients(
    export: Table,
    outcomes: str | Path | None,
    reading: Reading,
    config: CohortConfig,
    like: Table | None = None,
) -> Table:
    """``like`` is the training table, when this is another."""
    second = read_outcomes(outcomes, reading, [config.outcome])
    if like and config.outcomes and not second and config.outcome not in export.cells:
        raise InputError(
            f"'{export.name}' has no '{config.outcome}'. Name those patients' second table: give "
            "init --external-outcomes, or add 'outcomes' under 'external'."
        )
    if second and config.cutoff is None:
        second.require([config.outcome])
        if config.outcome in export.cells:
            raise InputError(
                f"'{config.outcome}' is in both '{export.name}' and '{second.name}'. Take it out "
                "of one."
            )
    if not config.reshape:
        table = with_outcomes(export, second, config.patient) if second else export
        table.rename(config.rename)
        return table
    request = Request.of(config)
    if like and like.reshaped:
        request = replace(
            Request.of(config.model_copy(update=like.reshaped.settled)),
            lines=like.reshaped.lines,
            needed=like.columns,
            only_needed=True,
            may_guess_ends=False,
        )
    return reshaped_by(request, export, second)


def reshaped_by(
    request: Request, export: Table, second: Table | None, decimal: str | None = None
) -> Table:
    named = [*filter(None, [request.index]), *request.endings, *(request.how.facts or ())]
    for table in filter(None, [export, second]):
        table.rename({old: new for old, new in request.rename.items() if old in table.cells})
        table.respell(named)
    return reshape(export, second, request, decimal)


def fill_absent_tests(
    table: Table, tests: list[str], known: list[str], confirmed: list[str]
) -> Table:
    """An export has no row for a test that nobody had. But it may have it under another name."""
    absent = [name for name in tests if name not in table.cells]
    if not (table.reshaped and table.reshaped.settled["reshape"].test):
        return table
    strange = [name for name in table.reshaped.names_of_tests if name not in known]
    if strange and (unconfirmed := [name for name in absent if name not in confirmed]):
        raise InputError(
            f"'{table.name}' has no result of {listed(unconfirmed)} in the window, and has tests "
            f"that the model doesn't know, such as {listed(strange, 4)}. Give each test its name "
            "in training or, if it was not done, name it with --confirm."
        )
    if strange:
        table.notes.append(f"The model doesn't know the tests {listed(strange)}.")
    if absent:
        table.notes.append(f"'{table.name}' has no result of {listed(absent)} in the window.")
    return table.with_columns(dict.fromkeys(absent, ""))
