"""Reading new patients as a model's training table was read, reshaping included."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hemobench.config.cohort import Reading
from hemobench.config.load import parsed
from hemobench.config.reshape import Reshape
from hemobench.data.dictionary import Dictionary
from hemobench.data.headers import names_an_id
from hemobench.data.loading import fill_absent_tests, read_outcomes, reshaped_by
from hemobench.data.patients.blanks import fill_blank_ids, has_no_id
from hemobench.data.reshaping.building import with_outcomes
from hemobench.data.reshaping.request import Request
from hemobench.data.table import Table
from hemobench.errors import InputError
from hemobench.wording import counted


@dataclass(frozen=True)
class Layout:
    """What a command's options say of a file. They overrule what the model says."""

    reshape: dict[str, Any] = field(default_factory=dict)
    patient: str | None = None
    index: str | None = None
    outcomes: Path | None = None
    blank_ids: str | None = None
    outcome: str | None = None
    is_cut: bool = False
    """Whether the outcome is a measurement, which is then a test like any other."""
    time: str | None = None
    competing: list[str] | None = None
    """The columns of competing events and their times. None unless the outcome is time to event."""
    confirmed: list[str] = field(default_factory=list)


def as_in_training(
    export: Table, reading: Reading, dictionary: Dictionary, layout: Layout
) -> Table:
    """A table that has a column for each test already needs no reshaping."""
    patient = layout.patient or dictionary.patient
    second = read_outcomes(layout.outcomes, reading, list(filter(None, [layout.outcome, patient])))
    _rename(export, dictionary)
    export.respell([*dictionary.ids, *dictionary.inputs])
    export = _with_ids_filled(export, dictionary, layout.blank_ids)
    if not (how := _reshaping(export, dictionary, layout.reshape, patient)):
        table = with_outcomes(export, second, patient) if second else export
        _rename(table, dictionary)
        return table
    request = Request(
        how,
        patient,
        index=layout.index or dictionary.index,
        blank_ids=layout.blank_ids,
        rename=dictionary.rename,
        lines=dictionary.columns,
        outcome=None if layout.is_cut else layout.outcome,
        time=layout.time,
        competing=layout.competing,
        may_guess_ends=bool(layout.outcome),
        needed=[*dictionary.inputs, *filter(None, [layout.outcome])],
        only_needed=not layout.outcome,
    )
    table = reshaped_by(request, export, second, dictionary.decimal or ".")
    tests = [name for name in dictionary.inputs if name in dictionary.tests]
    return fill_absent_tests(table, tests, list(dictionary.columns), layout.confirmed)


def _rename(table: Table, dictionary: Dictionary) -> None:
    table.rename({old: new for old, new in dictionary.rename.items() if old in table.cells})


def _reshaping(
    export: Table, dictionary: Dictionary, given: dict[str, Any], patient: str | None
) -> Reshape | None:
    if not (usual := dictionary.reshape):
        return parsed(Reshape, given) if given else None
    export.respell(usual.columns)
    is_export = any(name in export.cells for name in usual.columns)
    is_ready = set(dictionary.sources(export)) <= set(export.columns)
    if is_ready and not (given or is_export or _repeats_patients(export, patient)):
        return None
    facts = [name for name in dictionary.inputs if usual.test and name not in dictionary.tests]
    other_export: dict[str, Any] = {"facts": [*(usual.facts or ()), *facts]}
    if "test" in given:
        other_export = {"unit": None, "specimen": None, "void": {}, "facts": None}
    return parsed(Reshape, usual.model_dump() | other_export | given)


def _repeats_patients(table: Table, patient: str | None) -> bool:
    ids = [name for name in table.columns if name == patient or names_an_id(name)]
    return any(table.labels(name).dropna().duplicated().any() for name in ids)


def _with_ids_filled(table: Table, dictionary: Dictionary, blank_ids: str | None) -> Table:
    """A new file need not be laid out as the training file was, so its user must say."""
    patient = dictionary.patient
    if dictionary.blank_ids != "above" or patient is None or patient not in table.cells:
        return table
    if not blank_ids and (count := has_no_id(table, patient).sum()):
        raise InputError(
            f"'{table.name}' has {counted(count, 'row')} with no '{patient}'. In training, such a "
            "row was the patient above. If that holds here, pass '--blank-ids above', and if not, "
            "'--blank-ids separate'."
        )
    return fill_blank_ids(table, patient, blank_ids, dictionary.fill_down)
