"""The table of the commands that score new patients."""

from pathlib import Path
from typing import Any

from hemobench.commands.options import columns_named, is_export, reading_in, reshape_in
from hemobench.config.base import tidy
from hemobench.config.competing import split_assignment
from hemobench.data.dictionary import Dictionary
from hemobench.data.formats.sheet import MAX_RESULTS, MAX_ROWS
from hemobench.data.table import Table
from hemobench.saved.new_tables import Layout, as_in_training


def read_new_patients(file: Path, dictionary: Dictionary, options: dict[str, Any]) -> Table:
    reading, usual = reading_in(options), dictionary.reshape
    expected = [*columns_named(options), *dictionary.features, *dictionary.rename]
    most_rows = MAX_RESULTS if usual or is_export(options) else MAX_ROWS
    export = Table.read(file, reading, expected + (usual.columns if usual else []), most_rows)
    patient, index, outcome, time = (
        tidy(options[key]) if options.get(key) else None
        for key in ("patient", "index", "outcome", "time")
    )
    layout = Layout(
        reshape=reshape_in(options, export),
        patient=patient,
        index=index,
        outcomes=options["outcomes"],
        blank_ids=options["blank_ids"],
        outcome=outcome,
        is_cut=options.get("cutoff") is not None,
        time=time,
        competing=_get_competing_columns(options) if options.get("horizon") else None,
        confirmed=[tidy(name) for name in options["confirm"]],
    )
    return as_in_training(export, reading, dictionary, layout)


def _get_competing_columns(options: dict[str, Any]) -> list[str]:
    """Return the columns that --competing and --competing-time name."""
    events = [split_assignment(tidy(text))[0] for text in options["competing"] or ()]
    times = [split_assignment(tidy(text))[1] for text in options["competing_time"]]
    return [name for name in (*events, *times) if name]
