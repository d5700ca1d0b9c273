"""The ``hemobench`` command. It drives the same workflow that ``snakemake`` runs."""
