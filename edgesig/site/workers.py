"""Spreads enrolment over the cores, where that repays starting the workers."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_ITEMS = {"fork": 8, "spawn": 100}  # a spawned worker has to import everything again
MAX_CHUNK = 16


def map_on_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Results in order."""
    can_fork = sys.platform == "linux" and hasattr(os, "fork") and threading.active_count() == 1
    how, cores = "fork" if can_fork else "spawn", min(os.cpu_count() or 1, len(items) // 4, 32)
    if cores < 2 or len(items) < MIN_ITEMS[how]:
        yield from map(function, items)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    workers = ProcessPoolExecutor(cores, multiprocessing.get_context(how), _end_with_parent)
    try:
        yield from workers.map(function, items, chunksize=min(1 + len(items) // (16 * cores), MAX_CHUNK))
    finally:
        workers.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """A worker that outlived a killed export would hold the site's lock for ever."""
    import multiprocessing
    import signal

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and stops the work
    threading.Thread(target=watch, daemon=True).start()
