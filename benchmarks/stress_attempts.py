"""Many attempts on one daemon, with pen faults, garbage and misbehaving clients mixed in."""

import math
import os
import random
import socket
import sqlite3
from collections import Counter, defaultdict, deque
from contextlib import closing, suppress
from pathlib import Path

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk, then_hover, wait_until
from edgesig.matching.replay import MAX_HISTORY
from edgesig.protocol.errors import VarlinkError
from edgesig.protocol.samples import wire_samples
from edgesig.protocol.varlink import VERIFIER, encode
from firmware_io.sample import Sample
from tests.support.bundles import SEEDS

MAX_GROWTH = {"resident KB": 2048, "descriptors": 2, "state KB": 256}  # over the second half of the run
KB_PER_HISTORY_ENTRY = 1  # the state may also grow by that much, until the replay history is full
HOVER = then_hover([Sample(0, 50, 50, False, 0)])


class Visitors:
    """Each public method is one kind of attempt, and gives its outcome."""

    def __init__(self, door, chance):
        self.door, self.chance = door, chance
        self.user, self.number = "", 5
        self.writers = {user: GeneratedWriter(seed) for user, seed in SEEDS.items()}
        self.loiterers = deque()

    def genuine_at_pad(self):
        return self.door.sign(self.user, self._genuine())

    def genuine_at_terminal(self):
        return self.door.submit(self.user, self._genuine())

    def stranger_at_pad(self):
        return self.door.sign(self.user, self._stranger())

    def stranger_at_terminal(self):
        return self.door.submit(self.user, self._stranger())

    def replay(self):
        return self.door.submit(self.user, self.writers[self.user].genuine(self.chance.randrange(5)))

    def slip(self):
        return self.door.sign(self.user, self._genuine()[:6])

    def unknown_user(self):
        return self.door.sign(self.chance.randbytes(20).hex(), None)

    def line_noise(self):
        def fault():
            self.door.pad.write(self.chance.randbytes(self.chance.randrange(1, 2000)))
            self.door.play(self._stranger())

        return self._interrupted(fault)

    def unplugging(self):
        try:
            return self._interrupted(self.door.pad.unplug)
        finally:
            self.door.pad.plug()

    def second_caller(self):
        with self.door.client() as first:
            next(first.stream("Verify", user=self.user))
            return self.door.sign("bob", None)

    def hanging_up(self):
        with self.door.client() as client:
            replies = self._begin(client)
            return next(replies)["state"]

    def damaged_call(self):
        call = bytearray(self._call("VerifyInk", samples=wire_samples(self._stranger()[:100].samples())))
        for _ in range(3):
            call[self.chance.randrange(len(call))] = self.chance.randrange(256)
        with self._connect() as client, suppress(ConnectionError):
            client.sendall(call + b"\0")
            return "match" if b'"match"' in client.recv(1 << 16) else "answered"
        return "closed"

    def loitering(self):
        """Sends half a message, and stays."""
        self.loiterers.append(client := self._connect())
        with suppress(ConnectionError):
            client.sendall(self._call("Verify")[:-1] + b" " * self.chance.randrange(100_000))
        if len(self.loiterers) > 100:
            self.loiterers.popleft().close()
        return "silent"

    def _genuine(self):
        self.number += 1
        return self.writers[self.user].genuine(self.number)

    def _stranger(self):
        return self.writers[self.chance.choice([user for user in SEEDS if user != self.user])].genuine(5)

    def _begin(self, client):
        """Calls, and writes the first half of a genuine signature."""
        replies = client.stream("Verify", user=self.user, timeout=5)
        next(replies)
        ink = self._genuine()
        self.door.pad.play(ink[: len(ink) // 2].samples(), speed=math.inf, leave=False)
        return replies

    def _interrupted(self, fault):
        with self.door.client() as client:
            replies = self._begin(client)
            fault()
            return list(replies)[-1]["state"]

    def _call(self, method, **parameters):
        return encode({"method": f"{VERIFIER}.{method}", "parameters": {"user": self.user, **parameters}})

    def _connect(self):
        client = socket.socket(socket.AF_UNIX)
        client.connect(str(self.door.socket))
        client.settimeout(60)
        return client


WEIGHTS = {
    Visitors.genuine_at_pad: 15,
    Visitors.genuine_at_terminal: 10,
    Visitors.stranger_at_pad: 10,
    Visitors.stranger_at_terminal: 10,
    Visitors.replay: 5,
    Visitors.slip: 8,
    Visitors.unknown_user: 8,
    Visitors.line_noise: 8,
    Visitors.unplugging: 2,
    Visitors.second_caller: 5,
    Visitors.hanging_up: 7,
    Visitors.damaged_call: 7,
    Visitors.loitering: 5,
}


def run_attempts(site, attempts, seed):
    chance, outcomes, readings = random.Random(seed), defaultdict(Counter), []
    settings = {"lockout_failures": 10**6, "slowdown_failures": 10**6, "slowdown_window_seconds": 5}
    with VirtualKiosk(
        site.bundle, site.kiosk_key, terminals=[os.getuid()], log_entries=attempts // 50 + 1, **settings
    ) as door:
        visitors = Visitors(door, chance)
        for number in range(1, attempts + 1):
            (visit,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            visitors.user = chance.choice(list(SEEDS))
            try:
                outcome = visit(visitors)
            except VarlinkError as error:
                outcome = error.name
            outcomes[visit.__name__][str(outcome)] += 1
            if visit is Visitors.hanging_up:
                door.pad.play(HOVER, speed=math.inf)  # spares the next caller a real wait
            if number % max(1, attempts // 4) == 0:
                readings.append(measure(door, visitors))
                print(f"after {number} attempts: {readings[-1]}", flush=True)
        print(f"peak resident KB: {memory_kb(door, 'VmHWM')}")
        broken = ["a traceback during the attempts"] * ("Traceback" in door.output)
    for kind, counts in sorted(outcomes.items()):
        print(f"  {kind}: {dict(counts)}")
        genuine = kind.startswith("genuine")
        if counts["match"] < counts.total() / 2 if genuine else counts["match"]:
            broken.append(f"{kind}: {counts['match']} matches in {counts.total()}")
    middle, last = readings[(len(readings) - 1) // 2], readings[-1]
    growth = {name: last[name] - middle[name] for name in last}
    growth["state KB"] -= KB_PER_HISTORY_ENTRY * growth["history entries"]
    if last["history entries"] > MAX_HISTORY * len(SEEDS):
        broken.append("the replay history is over its limit")
    return broken + [f"{name} grew" for name, most in MAX_GROWTH.items() if growth[name] > most]


def measure(door, visitors):
    while visitors.loiterers:
        visitors.loiterers.pop().close()
    wait_until(lambda: not door.admin("Status")["problems"])
    with door.client() as client, suppress(VarlinkError):
        client.call("Verify", user="nobody")  # by its answer, the daemon has seen the others go
    door.admin("Summary")  # which trims the log
    files = [path for path in door.state.rglob("*") if path.is_file() and path.suffix != ".db-wal"]
    with closing(sqlite3.connect(f"file:{door.state}/state.db?mode=ro", uri=True)) as db:
        (history,) = db.execute("SELECT count(*) FROM records WHERE kind = 'accepted'").fetchone()
    return {
        "history entries": history,
        "resident KB": memory_kb(door, "VmRSS"),
        "descriptors": len(list(Path(f"/proc/{door.process.pid}/fd").iterdir())),
        "state KB": sum(path.stat().st_size for path in files) // 1024,
        "journal KB": (door.state / "state.db-wal").stat().st_size // 1024,
    }


def memory_kb(door, field):
    lines = Path(f"/proc/{door.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))
