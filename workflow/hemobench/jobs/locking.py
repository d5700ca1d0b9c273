"""Letting the run after a killed one start, while two live runs still exclude each other."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hemobench.errors import InputError


def clear_dead_locks(state: Path) -> None:
    """Remove Snakemake's lock files if no other run is alive, and mark this run as alive.

    Every run holds a shared lock until its process ends, however it ends.
    """
    state.mkdir(exist_ok=True)
    alive = os.open(state / "alive", os.O_CREAT | os.O_RDWR)
    with suppress(OSError):
        fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for lock in state.glob("locks/*.lock"):
            lock.unlink()
    with suppress(OSError):  # On a file system without locks, Snakemake's own rule stands.
        fcntl.flock(alive, fcntl.LOCK_SH)


@contextmanager
def only_run(folder: Path) -> Iterator[None]:
    """Refuse at once if the command is running in this folder, before its log is touched."""
    (folder / ".snakemake").mkdir(exist_ok=True)
    with (folder / ".snakemake" / "command").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"A run is under way in '{folder}'. Wait for it, or stop it."
            ) from None
        except OSError:
            pass  # On a file system without locks, Snakemake's own rule stands.
        yield
