rule build_pool:
    """Fit a family once on each part."""
    input:
        parts=parts_before,
    output:
        fits=FITS,
    log:
        "results/{study}/logs/{folder}/build_pool.log",
    wildcard_constraints:
        folder=".+",
    priority: 10
    resources:
        mem_mb=2000,
        runtime=120,
    params:
        stage=stage_settings,
        code=FITTING,
        outside_code=outside_code,
    run:
        perform("models:build_pool", locals())


rule evaluate:
    """Score the held-out rows with each of a family's methods, without refitting."""
    input:
        parts=parts_before,
        fits=FITS,
    output:
        scored="results/{study}/stages/{folder}/scored.pkl.zst",
    log:
        "results/{study}/logs/{folder}/evaluate.log",
    wildcard_constraints:
        folder=".+",
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        code=FITTING,
    run:
        perform("models:evaluate", locals())


rule importance:
    """Permute each feature among the headline method's held-out rows."""
    input:
        unpack(headline_fits),
        cohort=rules.filter.output.cohort,
    output:
        drops="results/{study}/stages/importance.pkl.zst",
    log:
        "results/{study}/logs/importance.log",
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        method=lambda wildcards: project.studies[wildcards.study].headline,
        seed=project.config.seed,
        code=FITTING,
    run:
        perform("models:importance", locals())


rule models:
    """Save the models that were fitted on the whole cohort."""
    input:
        unpack(final_fits),
        cohort=rules.filter.output.cohort,
    output:
        folder=directory("results/{study}/stages/models"),
        listing="results/{study}/stages/models.pkl.zst",
    log:
        "results/{study}/logs/models.log",
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        methods=lambda wildcards: project.studies[wildcards.study].saved,
        equation=lambda wildcards: project.studies[wildcards.study].equation,
        declared=lambda wildcards: list(project.studies[wildcards.study].pipelines),
        code=FITTING + code("saved"),
    run:
        perform("models:save", locals())
