"""Keeps a long run's finished results on disk until it completes, so that it can resume.

A run is deterministic, so a result is known by its place: which call of `run_all`, and which item.
"""

import os
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from edgesig.private import private_folder

SUFFIX = ".journal"
ABANDONED_DAYS = 7

Stage = tuple[list[Any], Callable[[Any], None]]  # the results so far, and how to keep the next


class Journal:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._stages = count()
        self._finished: dict[int, list[Any]] = defaultdict(list)
        file.seek(0)
        intact = 0
        with suppress(Exception):  # a killed run leaves half a record, which may unpickle to any error
            while True:
                stage, index, result = pickle.load(file)
                if index == len(self._finished[stage]):  # two runs at once write each result twice
                    self._finished[stage].append(result)
                intact = file.tell()
        file.truncate(intact)
        self.resumed = sum(map(len, self._finished.values()))

    def next_stage(self) -> Stage:
        stage = next(self._stages)
        finished = self._finished.pop(stage, [])
        indices = count(len(finished))

        def keep(result: Any) -> None:
            self._file.write(pickle.dumps((stage, next(indices), result)))
            self._file.flush()

        return finished, keep


_current: ContextVar[Journal | None] = ContextVar("journal", default=None)


def next_stage() -> Stage:
    journal = _current.get()
    return journal.next_stage() if journal else ([], lambda result: None)


def journal_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgesig"


@contextmanager
def resumable(key: str) -> Iterator[Journal]:
    """`key` must change with all that the results depend on. An unfinished block leaves its journal."""
    folder = private_folder(journal_folder())
    for other in folder.glob(f"*{SUFFIX}"):
        with suppress(FileNotFoundError):  # another run has just completed
            if other.stat().st_mtime < time.time() - ABANDONED_DAYS * 86400:
                other.unlink()
    path = folder / f"{key}{SUFFIX}"
    path.touch(mode=0o600)
    worth_keeping = False
    try:
        with path.open("a+b") as file:
            token = _current.set(journal := Journal(file))
            try:
                yield journal
            except BaseException:
                worth_keeping = file.seek(0, os.SEEK_END) > 0
                raise
            finally:
                _current.reset(token)
    finally:
        if not worth_keeping:
            path.unlink(missing_ok=True)
