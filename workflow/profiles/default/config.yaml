# Snakemake applies this by itself. The root Snakefile finds it through the link named profiles.

# After a crash or a kill, the next run redoes what was cut short without being asked.
rerun-incomplete: true
# The default scheduler starts a solver each time that a core comes free.
scheduler: greedy
# A cluster's shared disk can take this long to show a job's output. A local run never waits.
latency-wait: 60
# Each rule hands its job to a worker that is already running. This spares it a new Snakemake.
force-use-threads: true
