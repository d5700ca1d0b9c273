"""One module for each optimiser. ``hemobench.tuning.objective`` describes their interface."""
