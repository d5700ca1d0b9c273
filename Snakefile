include: "workflow/Snakefile"


# An included file's default target doesn't count, so it is repeated here.
rule default:
    default_target: True
    input:
        rules.all.input,
