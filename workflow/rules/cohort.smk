# Compute nodes often can't reach the internet.
localrules:
    download,


rule download:
    """Get a public file, and check it against its pinned checksum."""
    output:
        file=f"{DOWNLOADS}/{{path}}",
    log:
        "results/logs/download/{path}.log",
    priority: 40
    resources:
        mem_mb=500,
        runtime=10,
    params:
        file=lambda wildcards: vars(project.download(wildcards.path)),
    run:
        perform("cohort:download", locals())


rule filter:
    """Choose the cohort's rows and features, and check them."""
    input:
        files=public_files,
    output:
        cohort="results/{study}/stages/cohort.pkl.zst",
        origins="results/{study}/stages/origins.pkl.zst",
        table="results/{study}/cohort.csv",
    log:
        "results/{study}/logs/filter.log",
    priority: 40
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        cohort=cohort_config,
        demands=lambda wildcards: project.studies[wildcards.study].demands.model_dump(),
        checksums=input_checksums,
        code=code("config", "data", "stages", "stats", "jobs/tasks", "files.py"),
        versions=get_computing_versions(),
    run:
        perform("cohort:filter_rows", locals())


rule label_rows:
    """Give each row its patient, site and subgroups. No fit depends on these."""
    input:
        files=public_files,
        origins=rules.filter.output.origins,
        cohort=rules.filter.output.cohort,
    output:
        rows="results/{study}/stages/rows.pkl.zst",
        table="results/{study}/rows.csv",
    log:
        "results/{study}/logs/label_rows.log",
    priority: 40
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        cohort=cohort_config,
        subgroups=lambda wildcards: project.studies[wildcards.study].subgroup_cuts,
    run:
        perform("cohort:label_rows", locals())
