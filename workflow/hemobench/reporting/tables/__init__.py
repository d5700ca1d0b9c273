"""Every table. A maker takes the study and yields the tables that apply to it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hemobench.files import write_csv
from hemobench.reporting import added_value
from hemobench.reporting.core.tables import tables_of
from hemobench.reporting.display import ReportTable, category_names
from hemobench.reporting.labels import full_caption, names_for_readers
from hemobench.reporting.latex import as_latex
from hemobench.reporting.questions import merged, with_overall
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.subject import subject_of
from hemobench.reporting.tables import audit, cohort, gap, performance


def _of_steps_and_families(study: FinishedStudy) -> Iterator[ReportTable]:
    for make in study.makers("tables"):
        yield from make(study)


def _main(study: FinishedStudy) -> Iterator[ReportTable]:
    return tables_of(subject_of(study))


MAKERS = [
    _main,
    audit.headline,
    audit.claims,
    performance.agreement,
    added_value.added_value,
    audit.truth,
    gap.leak_by_leak,
    gap.other_readings,
    performance.all_methods,
    performance.clinical,
    performance.headline_method,
    performance.complete,
    _of_steps_and_families,
    cohort.patients,
    cohort.by_outcome,
    cohort.external_shift,
    cohort.fitting,
    cohort.choices,
    cohort.saved_models,
    cohort.equation,
]
ONCE = {_main, performance.agreement, cohort.patients, cohort.external_shift}
"""The rest are made for each of the outcome's questions."""


def write_tables(study: FinishedStudy, folder: Path) -> list[ReportTable]:
    tables, names = [], names_for_readers(study)
    predictors = category_names(study.cohort.dictionary.levels)
    for make in MAKERS:
        asked = {"": study} if make in ONCE else study.questions
        for table in merged({name: make(each) for name, each in asked.items()}):
            if table.name == "summary":
                table = with_overall(table, study.all_measured.agreements)
            caption = full_caption(study, table.name, table.caption)
            tables.append(replace(table, caption=caption, names=names, predictors=predictors))
    return save_tables(tables, folder)


def save_tables(tables: list[ReportTable], folder: Path) -> list[ReportTable]:
    """Return those that a page shows."""
    for table in tables:
        write_csv(table.stored, folder / f"{table.name}.csv", float_format="%.8g")
        (folder / f"{table.name}.tex").write_text(as_latex(table), encoding="utf-8")
    captions = "".join(f"{table.name}: {table.caption}\n" for table in tables)
    (folder / "captions.txt").write_text(captions, encoding="utf-8")
    return [table for table in tables if table.section]
