# snakemake --profile workflow/profiles/slurm
# Each rule states its own threads, memory and time. docs/cluster.md has the rest.
executor: slurm
jobs: 100
latency-wait: 60
