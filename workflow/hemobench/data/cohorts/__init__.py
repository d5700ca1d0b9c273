"""The built-in cohorts. Each module has a ``SOURCE`` and a line in ``hemobench.registry``."""
