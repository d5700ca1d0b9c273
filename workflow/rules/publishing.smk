localrules:
    publish,
    verify,
    update_reference,


rule publish:
    """Build one archive for Zenodo or a journal, with no patient rows in it."""
    input:
        results=outputs_of(project.published),
        cohorts=expand(rules.filter.output.cohort, study=project.published),
    output:
        archive=provenance.ARCHIVE,
    log:
        "results/logs/publish.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        config=lambda _: project.config.model_dump(mode="json"),
        checksums=lambda _: {
            study: checksums[study] | own_code[study] for study in project.published
        },
        code=code("reporting"),
        versions=lambda _: get_versions() | project.further_libraries(),
    run:
        perform("publishing:publish", locals())


rule verify:
    """Compare the tables with results/reference, and fail if any differs."""
    input:
        folders=expand(rules.tables.output.folder, study=project.published),
    log:
        "results/logs/verify.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        tolerance=project.config.verify.model_dump(),
    run:
        perform("publishing:verify", locals())


rule update_reference:
    """Make this run's tables and figures the reference."""
    input:
        folders=expand(
            [rules.tables.output.folder, rules.figures.output.folder], study=project.published
        ),
    log:
        "results/logs/update_reference.log",
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        perform("publishing:update_reference", locals())
