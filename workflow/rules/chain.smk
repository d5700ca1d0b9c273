# Each rule reads a folder's parts and writes a subfolder. hemobench.config.plan says which.


rule draw:
    """Start each repeat, sampling patients or permuting the labels if asked."""
    input:
        cohort=rules.filter.output.cohort,
    output:
        parts=PARTS,
    log:
        "results/{study}/logs/{folder}/draw.log",
    wildcard_constraints:
        folder="[^/]+",
    priority: 30
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        stage=stage_settings,
        code=code("stages", "tuning"),
    run:
        perform("chain:draw", locals())


rule split:
    """Divide each repeat into training and test rows."""
    input:
        parts=parts_before,
    output:
        parts=PARTS,
    log:
        "results/{study}/logs/{folder}/split.log",
    wildcard_constraints:
        folder=".+/split-[^/]+",
    priority: 30
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        stage=stage_settings,
        code=code("stages", "tuning"),
    run:
        perform("chain:split", locals())


# The steps share one rule, under each step's name.
for step in STEPS:

    rule:
        """Fit a step on each part's training rows, and apply it to the rest."""
        name:
            step
        input:
            parts=parts_before,
        output:
            parts=PARTS,
        log:
            f"results/{{study}}/logs/{{folder}}/{step}.log",
        wildcard_constraints:
            folder=f".+/{step}{VARIANT}",
        priority: 30
        resources:
            mem_mb=1000,
            runtime=step_kind(step).minutes,
        params:
            stage=stage_settings,
            code=FITTING,
        run:
            perform("chain:step", locals())


if PIPELINE_RULE in project.config.optional_rules:

    rule:
        """Run one step of a declared pipeline, or its search."""
        name:
            PIPELINE_RULE
        input:
            parts=parts_before,
        output:
            parts=PARTS,
        log:
            "results/{study}/logs/{folder}/pipeline_step.log",
        wildcard_constraints:
            folder=f".+/{DECLARED}[^/]+",
        priority: 30
        resources:
            mem_mb=2000,
            runtime=120,
        params:
            stage=stage_settings,
            code=FITTING + code("evaluation/metrics.py", "evaluation/weighted.py"),
            outside_code=outside_code,
        run:
            perform("chain:step", locals())
