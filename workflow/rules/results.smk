rule summarise:
    """Gather a study's predictions, and measure them."""
    input:
        scored=evaluations,
        cohort=rules.filter.output.cohort,
        rows=rules.label_rows.output.rows,
    output:
        measured="results/{study}/stages/measured.pkl.zst",
        predictions="results/{study}/predictions.csv.gz",
    log:
        "results/{study}/logs/summarise.log",
    priority: 50
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        runs=lambda wildcards: [vars(run) for run in project.plans[wildcards.study].runs],
        study=study_config,
        code=code("evaluation", "stats"),
    run:
        perform("results:summarise", locals())


rule t_tests:
    """Compare the methods, and judge the paper's claims."""
    input:
        measured=rules.summarise.output.measured,
    output:
        tested="results/{study}/stages/tested.pkl.zst",
    log:
        "results/{study}/logs/t_tests.log",
    priority: 50
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=study_config,
        paper=paper_digest,
        code=code("evaluation", "stats"),
    run:
        perform("results:t_tests", locals())


RESULTS = {
    "cohort": rules.filter.output.cohort,
    "measured": rules.summarise.output.measured,
    "tested": rules.t_tests.output.tested,
    "importance": rules.importance.output.drops,
    "models": rules.models.output.listing,
}


rule tables:
    """Write every table, as CSV and LaTeX."""
    input:
        **RESULTS,
    output:
        folder=report(
            directory("results/{study}/stages/tables"),
            patterns=["{name}.csv"],
            category="{study}",
            subcategory="Tables",
        ),
        listing="results/{study}/stages/tables.pkl.zst",
    log:
        "results/{study}/logs/tables.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=study_config,
        seed=project.config.seed,
        paper=paper_digest,
        code=reporting_code(),
    run:
        perform("results:tables", locals())


rule figures:
    """Draw every figure, as PDF and PNG."""
    input:
        **RESULTS,
    output:
        folder=report(
            directory("results/{study}/stages/figures"),
            patterns=["{name}.png"],
            category="{study}",
            subcategory="Figures",
        ),
        listing="results/{study}/stages/figures.pkl.zst",
    log:
        "results/{study}/logs/figures.log",
    priority: 5
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=study_config,
        seed=project.config.seed,
        paper=paper_digest,
        code=reporting_code(),
        versions=get_drawing_versions(),
    run:
        perform("results:figures", locals())


rule write_report:
    """Write the report: one page that needs no other file, and a manuscript."""
    input:
        **RESULTS,
        tables=rules.tables.output.listing,
        figures=rules.figures.output.listing,
        pictures=rules.figures.output.folder,
    output:
        page=report("results/{study}/report.html", category="{study}", subcategory="Report"),
        manuscript=f"results/{{study}}/{MANUSCRIPT}",
        brief=provenance.BRIEF,
    log:
        "results/{study}/logs/write_report.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=study_config,
        seed=project.config.seed,
        paper=paper_digest,
        code=reporting_code(),
        versions=get_drawing_versions(),
    run:
        perform("results:write_report", locals())


PAGE = "results/{study}/{page}.html"

if PAGE_RULE in project.config.optional_rules:

    rule:
        """Write a page that a family adds beside the report."""
        name:
            PAGE_RULE
        input:
            **RESULTS,
        output:
            page=PAGE,
        log:
            "results/{study}/logs/{page}.log",
        wildcard_constraints:
            page="|".join({page for study in project.studies.values() for page in study.pages}),
        resources:
            mem_mb=1000,
            runtime=10,
        params:
            study=study_config,
            seed=project.config.seed,
            code=reporting_code(),
        run:
            perform("results:write_page", locals())


# What a finished study holds. Whichever of these goes missing is made again.
STUDY_OUTPUTS = [
    rules.write_report.output.page,
    rules.write_report.output.manuscript,
    rules.write_report.output.brief,
    rules.tables.output.folder,
    rules.figures.output.folder,
    rules.models.output.folder,
    rules.summarise.output.predictions,
    rules.label_rows.output.table,
    rules.filter.output.table,
]
