"""``hemobench check``: say what a table holds, and what needs a decision."""

import filecmp
import shlex
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from hemobench.config.dictionary import Column
from hemobench.config.load import load_config
from hemobench.config.study import Study
from hemobench.config.writing import dictionary_lines
from hemobench.data.cohort import Cohort
from hemobench.data.download import fetch
from hemobench.data.notes import left_out_lines
from hemobench.errors import listed
from hemobench.evaluation.sample_size import largest_minimum, sample_size
from hemobench.files import write_csv
from hemobench.jobs.cohorts import examine
from hemobench.jobs.project import Project


def check(folder: Path) -> None:
    project = Project(load_config(folder / "config.yaml"))
    for name, study in project.studies.items():
        if study.default or study.cohort.file:
            cohort, results = _written_cohort(project, name, folder), folder / "results" / name
            print("\n".join(_account(name, cohort, study)))
            print(f"\nThe cohort is in {results / 'cohort.csv'}")
            if study.cohort.file and study.cohort.columns is None:
                _offer_dictionary(cohort, results / "dictionary.yaml")
            print()
    print(f"Next: hemobench run {shlex.quote(str(folder))}")


def _written_cohort(project: Project, name: str, folder: Path) -> Cohort:
    """Build and check a study's cohort as its run will, and bring ``cohort.csv`` up to date."""
    public = project.public_files(name)
    with chdir(folder), TemporaryDirectory(dir=".", prefix=".draft-") as scratch:
        for path, file in public.items():
            if not Path(path).exists():
                fetch(file, Path(path))
        cohort = examine(project.studies[name], list(public))
        draft, kept = Path(scratch, "cohort.csv"), Path("results", name, "cohort.csv")
        write_csv(cohort.frame(), draft)
        if not (kept.exists() and filecmp.cmp(draft, kept, shallow=False)):
            kept.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(kept)
    return cohort


def _offer_dictionary(cohort: Cohort, path: Path) -> None:
    """Write what was guessed, indented as it would stand under ``cohort``."""
    lines = dictionary_lines(dict(cohort.dictionary), cohort.dictionary.columns)
    path.write_text("".join(f"      {line}\n" for line in lines), encoding="utf-8")
    print(f"The config has no dictionary. To change a guess, paste {path} under 'cohort'.")


def _account(name: str, cohort: Cohort, study: Study) -> Iterator[str]:
    outcome, lines = cohort.outcome, cohort.dictionary.columns
    size, events = largest_minimum(cohort), sample_size(cohort.asking(-1)).events
    kinds = f"{len(outcome.levels)} {outcome.kind}" if outcome.levels else f"{events:,} events"
    yield f"{name}: {size.rows:,} rows from {size.patients:,} patients, {kinds}"
    doubts = [f"'{column}': {line.doubt}." for column, line in lines.items() if line.doubt]
    if doubts:
        doubts.append("Change a column's line in the config if that is wrong, or delete its doubt.")
    warnings = [*cohort.warnings, *study.patients_kept_apart(cohort.repeated_rows)]
    warnings += study.warn_of_omitted_families()
    yield from _section("To decide", warnings + doubts)

    flow = [f"{step}: {rows:,}" for step, rows in cohort.flow]
    riley = f"Riley's minimum for {size.parameters} parameters: {size.minimum:,} patients"
    yield from _section("Rows", [*flow, riley])
    gaps, width = cohort.X[cohort.in_main_file].isna().sum(), min(50, max(map(len, cohort.X)))
    features = [
        f"{each:{width}}  {gaps[each]:>6,} missing  {_kind(lines[each])}" for each in cohort.X
    ]
    yield from _section("Features", features)
    yield from _section("Left out", left_out_lines(cohort.left_out))
    yield from _section("Notes", [note.text for note in cohort.notes if not note.warning])


def _kind(line: Column) -> str:
    if line.levels is None:
        return f"number ({line.unit})" if line.unit else "number"
    return f"category ({listed(line.levels, 4)})"


def _section(heading: str, lines: list[str]) -> list[str]:
    return [f"\n{heading}", *(f"  {line}" for line in lines)] if lines else []
