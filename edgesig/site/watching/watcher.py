"""Runs the rounds, a watch on each door and the notifier, each on a thread of its own."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

from edgesig.site.opening import open_site
from edgesig.site.watching.door_watch import DoorWatch
from edgesig.site.watching.notifying import Notifier
from edgesig.site.watching.rounds import Rounds, fault_of

TICK_SECONDS = 1.0
STOP_SECONDS = 5.0  # for work in hand; a sync may be cut off anywhere


class Watcher:
    """As a context, it runs."""

    def __init__(self, folder: Path, key_path: Path, rounds: Rounds) -> None:
        self._folder, self._key_path, self._rounds = folder, key_path, rounds
        self._watches: dict[str, tuple[DoorWatch, threading.Thread]] = {}
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        self._threads = [
            _started(lambda: self._rounds.run(self._stopping)),
            _started(lambda: self._repeat(self._watch_every_door)),
            _started(lambda: self._repeat(Notifier(self._folder).run)),
        ]
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for watch, _thread in list(self._watches.values()):
            watch.stopping.set()
        for thread in self._threads:
            thread.join(STOP_SECONDS)

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                step()
            except Exception as error:
                self._rounds.fault = fault_of(error)
            self._stopping.wait(TICK_SECONDS)

    def _watch_every_door(self) -> None:
        with open_site(self._folder) as site, site.reading():
            hosts = {door.name: door.host for door in site.doors.each() if door.host}
        for name, (watch, thread) in list(self._watches.items()):
            if hosts.get(name) != watch.host or not thread.is_alive():
                self._watches.pop(name)[0].stopping.set()
        for name in hosts.keys() - self._watches.keys():
            watch = DoorWatch(self._folder, self._key_path, name, hosts[name], self._rounds.hurry)
            self._watches[name] = watch, _started(watch.run)


def _started(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
