"""Saved models: a fitted ``Pipeline`` in skops' format, with its card in ``hemobench_``."""
