from hemobench.config.registered import Families
from hemobench.config.study import Study
from hemobench.evaluation.claims import run_tests
from hemobench.evaluation.study import measure_study
from hemobench.files import read_item, read_items, write_csv, write_item
from hemobench.jobs.job import Job
from hemobench.reporting.page import render
from hemobench.reporting.sections.report import in_brief, report_of
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.tables import write_tables
from hemobench.stages.scored import ScoredSplits
lazy from hemobench.reporting.figures import write_figures
lazy from hemobench.reporting.manuscript import write_manuscript


def summarise(job: Job) -> None:
    scored = ScoredSplits.join(
        piece.keyed(protocol=run["protocol"], scheme=run["scheme"], family=run["family"])
        for piece, run in zip(read_items(*job.input.scored), job.params.runs, strict=True)
    )
    cohort, rows = read_item(job.input.cohort), read_item(job.input.rows)
    measured = measure_study(scored, Study(**job.params.study), cohort, rows)
    write_item(job.output.measured, measured)
    write_csv(measured.predictions_file(), job.output.predictions)


def t_tests(job: Job) -> None:
    questions, study = read_item(job.input.measured).questions, Study(**job.params.study)
    write_item(job.output.tested, [run_tests(each.by_method, study) for each in questions])


def tables(job: Job) -> None:
    write_item(job.output.listing, write_tables(_finished(job), job.output.folder))


def figures(job: Job) -> None:
    write_item(job.output.listing, write_figures(_finished(job), job.output.folder))


def write_report(job: Job) -> None:
    study, pictures = _finished(job), job.input.pictures
    document = report_of(study, [*read_item(job.input.figures), *read_item(job.input.tables)])
    job.output.page.write_text(render(document, pictures), encoding="utf-8")
    write_manuscript(document, pictures, job.output.manuscript)
    job.output.brief.write_text(in_brief(study), encoding="utf-8")
    for page in {page for _, family in Families() for page in family.pages} - {*study.config.pages}:
        job.output.page.with_stem(page).unlink(missing_ok=True)  # Its family has been taken out.


def write_page(job: Job) -> None:
    """One that a family adds."""
    study, name = _finished(job), job.output.page.stem
    family = next(each for each in study.families.values() if name in each.pages)
    job.output.page.write_text(getattr(family.module("pages"), name)(study), encoding="utf-8")


def _finished(job: Job) -> FinishedStudy:
    files = job.input
    return FinishedStudy(
        name=str(job.study),
        config=Study(**job.params.study),
        seed=job.params.seed,
        cohort=read_item(files.cohort),
        all_measured=read_item(files.measured),
        all_tested=read_item(files.tested),
        all_importance=read_item(files.importance),
        models=read_item(files.models),
    )
