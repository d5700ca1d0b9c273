"""Snakemake finds ``--logger hemobench`` by this package's name."""

from hemobench.jobs.progress import ProgressLogger as LogHandler

__all__ = ["LogHandler"]
