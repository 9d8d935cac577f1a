"""Runs the real site in one thread, against stand-in doors, with a clock and faults that a test controls."""

import errno
import sqlite3
import time
from concurrent.futures import Executor, Future
from contextlib import contextmanager

from edgesig import private
from edgesig.bundle import contents
from edgesig.bundle.pins import Pin
from edgesig.bundle.policy import RecipePart, TemplatePart
from edgesig.protocol.client import Caller
from edgesig.protocol.errors import NoAnswer
from edgesig.site import doors, link, pins, sync, templates
from edgesig.site.database import Site


class Killed(BaseException):
    pass


class Simulation:
    """A `fault` is "kill", "full disk" or "lost connection". It begins after `countdown` events."""

    def __init__(self, patch):
        self.doors, self.offline = {}, set()
        self.fault, self.countdown = None, 0
        self.now, self.clock_error = time.time(), 0
        self.pins = []  # the id of each that was drawn
        patch.setattr(time, "time", self._time)
        patch.setattr(doors, "connect", lambda host, *_: _Connection(self, host))
        patch.setattr(link, "bundle_chunks", lambda key, *bundle: bundle)
        patch.setattr(pins, "hash_pin", self._hash_pin)
        for module in doors, sync:
            patch.setattr(module, "ThreadPoolExecutor", _OneThread)
        patch.setattr(Site, "transaction", self._failing_transaction(Site.transaction))
        patch.setattr(private, "private_file", self._failing_file(private.private_file))
        patch.setattr(templates.ScoringMethod, "recipe", None)
        patch.setattr(templates, "_enrol", _first_file_as_template)
        patch.setattr(contents, "recipe_part", lambda _: RecipePart("{}"))

    def event(self, fault, error):
        """A commit, a write or a call. It raises `error` once `fault` has begun. Any may be killed."""
        self.countdown -= 1
        if self.countdown < 0 and self.fault in ("kill", fault):
            raise Killed if self.fault == "kill" else error

    def _time(self):
        self.now += 0.001
        return self.now + self.clock_error

    def _hash_pin(self, _, until):
        pin = Pin(len(self.pins).to_bytes(8), 1, b"hash", until)
        self.pins.append(pin.id)
        return pin

    def _failing_transaction(self, transaction):
        @contextmanager
        def failing(site):
            is_outermost, changes = not site.db.in_transaction, site.db.total_changes
            with transaction(site):
                yield
                if is_outermost and site.db.total_changes != changes:
                    self.event("full disk", sqlite3.OperationalError("database or disk is full"))

        return failing

    def _failing_file(self, private_file):
        def failing(path):
            self.event("full disk", OSError(errno.ENOSPC, "No space left on device", str(path)))
            return private_file(path)

        return failing


def _first_file_as_template(folder, _, files):
    return TemplatePart((folder / min(files)).read_bytes())


class _OneThread(Executor):
    def __init__(self, _):
        pass

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


class _Connection(Caller):
    def __init__(self, simulation, host):
        if host in simulation.offline:
            raise NoAnswer(f"{host}: not reached")
        self.simulation, self.door = simulation, simulation.doors[host]

    def ask(self, request):
        return self._call(self.door.answer, request)

    def follow(self, request):
        return iter([self.ask(request)])

    def install(self, bundle, name, whole=False):
        return self._call(self.door.install, *bundle)

    def narrow(self, grants):
        self._call(self.door.narrow, grants)

    def close(self):
        pass

    def _call(self, method, *arguments):
        """The door acts, and then its answer may be lost."""
        answer = method(*arguments)
        self.simulation.event("lost connection", NoAnswer("the connection was closed"))
        return answer

    _read = _write = None
