"""What the rules call. It knows the files of a run. Only ``progress.py`` imports Snakemake."""
