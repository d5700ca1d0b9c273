"""Run a named optimiser, with its paper's settings unless others are given."""

from collections.abc import Callable, Sequence
from importlib import import_module

import numpy as np

from hemobench.errors import InputError, nearest
from hemobench.registry import OPTIMIZER_OPTIONS, OPTIMIZERS
from hemobench.tuning.objective import Objective


def minimize(
    function: Callable[[np.ndarray], np.ndarray],
    optimizer: str,
    seed: int | np.random.Generator | None,
    agents: int | None = None,
    iterations: int | None = None,
    log2_c: Sequence[float] | None = None,
    log2_gamma: Sequence[float] | None = None,
    options: dict[str, float] | None = None,
) -> Objective:
    """Search ``function`` and return the finished objective. Others' options are ignored."""
    if optimizer not in OPTIMIZERS:
        raise InputError(f"There is no optimiser '{optimizer}'. {nearest(optimizer, OPTIMIZERS)}")
    paper, options = OPTIMIZERS[optimizer], options or {}
    for name in options.keys() - OPTIMIZER_OPTIONS:
        raise InputError(f"There is no option '{name}'. {nearest(name, OPTIMIZER_OPTIONS)}")
    objective = Objective(function, [log2_c or paper.log2_c, log2_gamma or paper.log2_gamma])
    import_module(f"hemobench.tuning.optimizers.{optimizer}").search(
        objective,
        np.random.default_rng(seed),
        agents or paper.agents,
        iterations or paper.iterations,
        **{name: options.get(name, default) for name, default in paper.options.items()},
    )
    return objective
