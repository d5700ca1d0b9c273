"""Worker processes that stay alive from job to job.

A new process takes a second to import SciPy and scikit-learn, which is longer than most jobs run.
Snakemake still decides what runs and when: each of its threads hands its job to an idle worker.
"""

import gc
import os
import signal
import threading
import time
import warnings
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from queue import Empty, LifoQueue
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.process_executor import ShutdownExecutorError

from hemobench.errors import InputError

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""At Python's 700, the garbage collector spends a fifth of an import searching what stays."""
CUT_SHORT = "Its process was killed, perhaps for want of memory."

# loky renews a worker whose memory has grown by 300 MB. That is welcome, and no news to a user.
warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")

# Each worker is a pool of its own, so that one that is killed fails no other job.
_idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()
_alive: list[ProcessPoolExecutor] = []


def call_in_worker(function: str, *arguments: object) -> Any:
    """Call ``module:function``, which this process need not import, in the working folder."""
    try:
        worker = _idle.get_nowait()
    except Empty:
        worker = _new_worker()
    try:
        result = worker.submit(_call, Path.cwd(), function, *arguments).result()
    except BrokenProcessPool, ShutdownExecutorError:
        raise InputError(CUT_SHORT) from None
    _idle.put(worker)
    return result


def add_warm_worker(*modules: str) -> None:
    """Start a worker that imports some modules now, while its core has nothing else to do."""
    worker = _new_worker()
    worker.submit(_import, modules)
    _idle.put(worker)


def stop_workers() -> None:
    """A worker has nothing to save, and would take half a second to end by itself."""
    while not _idle.empty():
        _idle.get()
    while _alive:
        _alive.pop().shutdown(kill_workers=True)


def _new_worker() -> ProcessPoolExecutor:
    worker = ProcessPoolExecutor(1, initializer=_set_up, initargs=(os.getpid(),), env=ONE_THREAD)
    _alive.append(worker)
    return worker


def _call(folder: Path, function: str, *arguments: object) -> Any:
    os.chdir(folder)
    return resolve_name(function)(*arguments)


def _import(modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(module)


def _set_up(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    _end_with(parent)


def _end_with(parent: int) -> None:
    """If Snakemake is killed, its workers must not go on writing results."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
