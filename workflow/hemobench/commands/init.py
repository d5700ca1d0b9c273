"""``hemobench init``: write a short, commented config, with the table's data dictionary."""

import json
import os
import re
import shlex
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from string import Template
from typing import Any

import yaml

from hemobench.commands.options import (
    WAYS_TO_ASK,
    columns_in,
    columns_named,
    conditions_in,
    is_export,
    outcome_in,
    reading_in,
    reshape_in,
)
from hemobench.config.cohort import CohortConfig, Reading
from hemobench.config.load import RESERVED, parse_config, parsed
from hemobench.config.outcome import Outcome
from hemobench.config.writing import as_yaml, dictionary_lines
from hemobench.data.competing import find_undeclared_competing_events
from hemobench.data.demographics import age_and_sex
from hemobench.data.formats.sheet import MAX_RESULTS, MAX_ROWS
from hemobench.data.guessing.categories import with_own_names
from hemobench.data.loading import as_patients
from hemobench.data.notes import left_out_lines
from hemobench.data.outcome import unassigned
from hemobench.data.patients.grouping import group_patients
from hemobench.data.preparing import Labelled, settle
from hemobench.data.reshaping.guessing import later_draws
from hemobench.data.table import Table
from hemobench.errors import InputError, listed, nearest
from hemobench.files import HOME
from hemobench.registry import (
    FAMILIES,
    FOLLOW_UP_FAMILIES,
    NEW_STUDY_FAMILIES,
    PIPELINE,
    USUAL_FAMILIES,
)

REPEATS_UP_TO = {5_000: 5, 20_000: 2}
"""More rows give a steadier estimate, so a large table gets fewer repeats."""
IN_THE_DICTIONARY = ("patient", "blank_ids", "fill_down", "reshape")
SMALL_TABLE = 1_000
CONTROL_PATIENTS = 2_000

TEMPLATE = """\
# Edit this freely, then run `hemobench check` and `hemobench run` on its folder.
format: 2
seed: 0

studies:
  {name}:
    cohort:
{cohort}
      # How each column is read, here and in new patients. Settle each line that has a doubt.
      # A feature must be known at the moment of prediction: give any other the role ignore.
{dictionary}
{methods}"""
OWN_STUDY = """\
    # The report leads with the first family's method.
    # The families are {all_families}.
    families:
{families}
    # Simple comparators, to show what the model adds. A published score is
    # {{score: FORMULA, cutoff: X}}, and a published risk is {{risk: FORMULA}}.
    compare:
{rivals}
    schemes: [5-fold]
    repeats: {repeats}
    repeats_per_job: {batch}  # fewer, to use more cores
    protocols:
      leak_free:
      leak_free_shuffled: {control}  # a control, with nothing to find

    # sensitivity: 0.9    # aim the threshold at this, in place of the best balance
    # thresholds: [0.1, 0.2]  # risks at which one would act
    # panel:{always}  # look for the fewest tests that do about as well
    # prevalence: 0.05    # give predictive values at this prevalence too
    # subgroups: {{Sex: null, Age: [50, 70]}}
"""


def init(file: Path | None, folder: Path, papers: bool, **options: Any) -> None:
    target = folder / "config.yaml"
    if target.exists():
        raise InputError(f"{target} exists already. Edit it, or choose another --dir.")
    if papers:
        text = (HOME / "config" / "config.yaml").read_text(encoding="utf-8")
    elif file and options["outcome"] and any(options[key] for key in WAYS_TO_ASK):
        text = _study_config(file, folder, **options)
    else:
        raise InputError(
            "Give FILE with --outcome and --positive (or --grades, --classes or --cutoff), or else "
            "--papers."
        )
    parse_config(yaml.safe_load(text))
    folder.mkdir(parents=True, exist_ok=True)
    with target.open("x", encoding="utf-8") as out:
        out.write(text)
    print(f"Wrote {target}. Next: hemobench check {shlex.quote(str(folder))}")


def _study_config(
    file: Path,
    folder: Path,
    *,
    name: str | None,
    exclude: list[str],
    keep: list[str],
    methods: str,
    repeats: int | None,
    audit: bool,
    external: Path | None,
    external_outcomes: Path | None,
    **given: Any,
) -> str:
    if audit and methods:
        raise InputError("An audit declares its own methods, so --audit takes no --methods.")
    for path in filter(None, [external, external_outcomes, given["outcomes"]]):
        if not path.is_file():
            raise InputError(f"There is no file '{path}'.")
    reading, most_rows = reading_in(given), MAX_RESULTS if is_export(given) else MAX_ROWS
    export = Table.read(file, reading, columns_named(given), most_rows)
    outside = {"file": external, "outcomes": external_outcomes}
    settings = {
        "file": _from(folder, file),
        "outcomes": given["outcomes"] and _from(folder, given["outcomes"]),
        **outcome_in(given),
        **{key: given[key] for key in ("index", "patient", "confirm", *Reading.model_fields)},
        "reshape": reshape_in(given, export),
        "keep": conditions_in(keep),
        "external": {key: _from(folder, path) for key, path in outside.items() if path},
        "every_row": given["every_row"] or None,
    }
    table = as_patients(export, given["outcomes"], reading, _cohort(settings))
    settings |= outcome_in(given, table) | {"exclude": columns_in(exclude, table)}
    labelled, config = settle(table, _cohort(settings), is_draft=True)
    if not (audit or config.reshape or config.every_row) and (draws := _draws(labelled, config)):
        print(
            f"By '{draws['reshape']['when']}', patients have draws on several days and one "
            "outcome. Only the first day counts, unless you pass --every-row."
        )
        settings |= draws
        table = as_patients(export, given["outcomes"], reading, _cohort(settings))
        labelled, config = settle(table, _cohort(settings), is_draft=True)
    settings |= config.model_dump(include={"negative", "time_unit", "competing", "competing_time"})
    usual = next((n for rows, n in REPEATS_UP_TO.items() if len(table.rows) <= rows), 1)
    if audit:
        settings |= {"often_tested": "keep"}  # The paper had them all.
        study = _audit(repeats or usual, has_copies=_has_copies(labelled, config))
    else:
        study = _own_study(_families(methods, config), config, len(table.rows), repeats or usual)
    settings = _given(settings | {"sheet": table.sheet} | dict.fromkeys(IN_THE_DICTIONARY))
    _tell(table, config)
    is_event = labelled.answers.value == 1
    unassigned_values = unassigned(labelled.table, config)
    if unassigned_values:
        settings |= {"leave_out": config.leave_out}
    undeclared_events = find_undeclared_competing_events(labelled.table, config, is_event)
    if problem := undeclared_events or unassigned_values:
        print(f"To settle in the config: {problem}")

    cohort = [f"{key}: {as_yaml(value)}" for key, value in settings.items()]
    if audit:
        cohort.append(
            "# after_outcome: [COLUMN]  # any that the paper uses, but were known only later"
        )
    lines = {name: with_own_names(table, name, line) for name, line in config.lines.items()}
    return TEMPLATE.format(
        name=json.dumps(name or _slug(file.stem)),
        cohort=_lines(" " * 6, cohort),
        dictionary=_lines(" " * 6, dictionary_lines(dict(config), lines)),
        methods=study,
    )


def _draws(labelled: Labelled, config: CohortConfig) -> dict[str, Any]:
    """The settings that reshape a table whose later draws would flatter its results."""
    name = config.patient and later_draws(labelled.table, config.patient, labelled.answers)
    keys = config.model_dump(include={"patient", "blank_ids", "fill_down"})
    return {"reshape": {"when": name}, **keys} if name else {}


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value not in (None, [], {})}


def _cohort(settings: dict[str, Any]) -> CohortConfig:
    return parsed(CohortConfig, _given(settings))


def _own_study(families: list[str], config: CohortConfig, rows: int, repeats: int) -> str:
    known = age_and_sex(config.lines)
    rivals: dict[str, Any] = {}
    if known:
        rivals[" and ".join(known).capitalize()] = {"features": list(known.values())}
    rivals["Best single test"] = {"best_test": True}
    return OWN_STUDY.format(
        families=_lines(" " * 6, map(_family_line, families)),
        rivals=_lines(" " * 6, (f"{name}: {as_yaml(keys)}" for name, keys in rivals.items())),
        always=f" {as_yaml({'always': list(known.values())})}" if known else "",
        all_families=", ".join(FAMILIES),
        repeats=repeats,
        batch=3 if rows <= SMALL_TABLE else 1,
        control=as_yaml(_control(rows, repeats)),
    )


def _has_copies(labelled: Labelled, config: CohortConfig) -> bool:
    """Whatever stands in the way of knowing is for ``check`` to explain."""
    with suppress(InputError):
        return len(set(group_patients(labelled.survey, config).groups)) < len(labelled.table.rows)
    return False


def _audit(repeats: int, has_copies: bool) -> str:
    template = files(PIPELINE.partition(":")[0].rpartition(".")[0]) / "new_audit.yaml"
    leaks = " {ignore_patients: true}  # Some rows repeat a patient or copy a row." * has_copies
    return Template(template.read_text(encoding="utf-8")).substitute(repeats=repeats, leaks=leaks)


def _family_line(name: str) -> str:
    settings = resolve_name(FAMILIES[name]).for_new_study()
    return f"{name}: {as_yaml(settings)}" if settings else f"{name}:"


def _control(rows: int, repeats: int) -> dict[str, object]:
    """It tests the order of the steps, for which one family and a few thousand patients will do."""
    sample = {"patients": CONTROL_PATIENTS} if rows > CONTROL_PATIENTS else {}
    return {"repeats": min(repeats, 2), "headline_only": True, **sample}


def _tell(table: Table, config: CohortConfig) -> None:
    lines, rows = config.lines, len(table.rows)
    reasons = {name: line.why_left_out for name, line in lines.items() if line.role != "feature"}
    doubts = [f"'{name}': {line.doubt}" for name, line in lines.items() if line.doubt]
    what = table.reshaped.rows_are if table.reshaped else "rows"
    print(f"{rows:,} {what}, {len(lines) - len(reasons)} features.")
    if how := config.reshape:
        print(f"The features are {how.in_words(config.index)}.")
        if (ends := listed(filter(None, [config.time, *how.ends]))) and not how.is_whole_stay:
            print(f"Patients are left out if that window ends after their {ends}.")
        for column, texts in how.void.items():
            print(f"Results whose '{column}' is {listed(texts)} are left out.")
    if config.has_competing_events:
        print(f"The competing event is {config.format_competing_events()}.")
    left_out = left_out_lines(reasons)
    for heading, items in (("Left out:", left_out), ("Doubts, marked in the config:", doubts)):
        if items:
            print(heading, _lines("  ", items), sep="\n")


def _families(methods: str, outcome: Outcome) -> list[str]:
    """The papers' families are added to the rest. Naming a usual one makes the list exact."""
    named = [name.strip() for name in methods.split(",") if name.strip()]
    for name in set(named) - set(FAMILIES):
        raise InputError(f"There is no family '{name}'. {nearest(name, FAMILIES)}")
    usual = [
        name
        for name in NEW_STUDY_FAMILIES + FOLLOW_UP_FAMILIES * bool(outcome.horizon)
        if len(outcome.questions) == 1 or not resolve_name(FAMILIES[name]).needs_one_question
    ]
    wanted = named if set(named) & set(USUAL_FAMILIES) else usual + named
    return [name for name in FAMILIES if name in wanted]


def _from(folder: Path, file: Path) -> str:
    """A file in or beside the folder is found relative to it, so the two can move together."""
    folder, file = folder.resolve(), file.resolve()
    return os.path.relpath(file, folder) if file.is_relative_to(folder.parent) else str(file)


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    slug = "_".join(re.findall(r"[A-Za-z0-9]+", plain))[:60]
    return slug if slug and slug not in RESERVED else "study"


def _lines(prefix: str, lines: Iterable[str]) -> str:
    return "\n".join(prefix + line for line in lines)
