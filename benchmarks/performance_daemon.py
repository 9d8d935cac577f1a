"""The real daemon on a virtual 200 Hz pad, with signatures played in real time."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from edgesig.bundle.contents import pack_template, recipe_part
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.policy import Grant, Part, Policy, TemplatePart
from edgesig.bundle.writer import write_bundle
from edgesig.daemon.state.store import SAVE_CLOCK_SECONDS
from edgesig.demo.kiosk import VirtualKiosk, then_hover
from edgesig.formats.folders import scan_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink, T
from edgesig.matching.attempt import Attempt
from edgesig.matching.building import build_template
from edgesig.matching.matcher import Matcher
from edgesig.names import first_person_id
from edgesig.protocol.admin import Status
from edgesig.protocol.verifier import Verify
from firmware_io.serial import isdv4
from firmware_io.virtual import VirtualPad
from tests.support.bundles import with_grants

PEOPLE = 6
ENROLLED, LEARNT = 5, 5
IDLE_SECONDS = 3


class TimedPad(VirtualPad):
    """Notes when the last ink of each stroke was sent."""

    def __init__(self):
        super().__init__(rate=200)
        self.stroke_ends, self._inked_at = [], None

    def write(self, data):
        if data[0] & isdv4.TIP:
            self._inked_at = time.monotonic()
        elif self._inked_at:
            self.stroke_ends.append(self._inked_at)
            self._inked_at = None
        super().write(data)


class Signed(NamedTuple):
    state: str
    wait: float  # seconds from the last ink before the verdict
    core: float  # the share of one that the daemon took while the pen wrote


class Site:
    """The writers are spread from the shortest signature to the longest."""

    def __init__(self, writers, folder, method="fused"):
        writers = sorted(writers, key=lambda writer: len(read_signature(writer.genuine[0])))
        chosen = [writers[round(share * (len(writers) - 1))] for share in np.linspace(0, 0.9, PEOPLE)]
        self.inks = [[read_signature(path) for path in w.genuine[: ENROLLED + LEARNT + 1]] for w in chosen]
        self.folder, self.key, self.recipe = folder, SiteKey.generate(), shipped_recipe(method)
        self.templates = [pack_template(build_template(self.recipe, inks[:ENROLLED])) for inks in self.inks]
        (folder / "key").write_text(self.key.kiosk_key(None).to_text())
        # As an installed package, the daemon starts from compiled modules.
        self.env = {"PYTHONPYCACHEPREFIX": str(folder / "compiled"), "PYTHONDONTWRITEBYTECODE": ""}

    def kiosk(self, users=PEOPLE, recipe=None):
        """Users beyond the first few repeat their templates, though each has a part of their own."""

        def template(n):
            return Part.of(TemplatePart(self.templates[n % PEOPLE], remarks=(str(n),)))

        grants = [
            Grant(first_person_id(f"user{n}"), f"user{n}", enrolment=str(n), template=template(n).digest)
            for n in range(users)
        ]
        recipe = Part.of(recipe_part(recipe or self.recipe))
        parts = chain([recipe], map(Part.of, grants), map(template, range(users)))
        write_bundle(
            self.folder / "bundle", self.key, with_grants(Policy(None, b"", recipe.digest), grants), 1, parts
        )
        return VirtualKiosk(self.folder / "bundle", self.folder / "key", TimedPad(), terminals=[os.getuid()])

    def rehearse(self, door, people=range(PEOPLE), env=None, then=lambda door: None):
        """The door learns, and then everyone signs at its pad. Closes the daemon."""
        try:
            door.start(env=self.env).stop()  # the first start installs the bundle
            began = time.monotonic()
            door.start(env=self.env | (env or {})).ask(Status())
            ready = time.monotonic() - began
            for n in people:
                for ink in self.inks[n][ENROLLED:-1]:
                    door.submit(f"user{n}", ink)
                door.admin("Unlock")
            signed = [sign(door, f"user{n}", self.inks[n][-1]) for n in people]
            return {"ready": ready, "signed": signed, "memory": peak_megabytes(door), "then": then(door)}
        finally:
            door.close()

    def refusal_seconds(self, writers):
        """Owners on a bad day, at a threshold that nothing reaches.

        Gives each attempt's own wait over the whole corpus, and what the daemon adds to it for a few.
        """
        calibrations = {
            variant: replace(each, thresholds=dict.fromkeys(each.thresholds, 1e6))
            for variant, each in self.recipe.calibrations.items()
        }
        recipe = replace(self.recipe, calibrations=calibrations)

        def own_waits(inks):
            matcher = Matcher(recipe, build_template(recipe, inks[:ENROLLED]), inks[0].channels)
            for ink in inks[ENROLLED:]:
                attempt = Attempt(matcher)
                attempt.feed(Ink.from_samples(then_hover(ink.samples(), 0.01)))
                if attempt.deadline:  # unless a pause has already ended it
                    yield attempt.deadline - ink.rows[ink.down][-1, T]

        everyone = ([read_signature(path) for path in w.genuine[: 2 * ENROLLED]] for w in writers)
        waits = [wait for inks in everyone for wait in own_waits(inks)]
        with self.kiosk(recipe=recipe) as door:
            added = [
                sign(door, f"user{n}", inks[ENROLLED]).wait - next(own_waits(inks))
                for n, inks in enumerate(self.inks[:3])
            ]
        return np.median(waits), np.median(added)


def lasting(inks, seconds):
    """Signatures one after another, for so long."""
    rows = np.vstack([ink.rows for ink in inks] * 10)[: round(100 * seconds)]
    rows[:, T] = np.arange(len(rows)) / 100
    return Ink(rows, inks[0].channels)


def processor_seconds(door):
    return sum(int(path.read_text().split()[0]) for path in tasks(door, "schedstat")) / 1e9


def tasks(door, name):
    return Path(f"/proc/{door.process.pid}/task").glob(f"*/{name}")


def peak_megabytes(door):
    status = Path(f"/proc/{door.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def idle_wakeups(door):
    def switches():
        return sum(
            sum(psutil.Process(int(path.parent.name)).num_ctx_switches()) for path in tasks(door, "status")
        )

    time.sleep(SAVE_CLOCK_SECONDS + 2)  # the last attempt's housekeeping
    before = switches()
    time.sleep(IDLE_SECONDS)
    return switches() - before


def sign(door, user, ink):
    share = []

    def write():
        began, used = time.monotonic(), processor_seconds(door)
        door.pad.play(ink.samples())
        share.append((processor_seconds(door) - used) / (time.monotonic() - began))

    writer = threading.Thread(target=write)
    with door.client() as client:
        for answer in client.follow(Verify(user)):
            if answer.state == "ready":
                writer.start()
        wait = time.monotonic() - door.pad.stroke_ends[-1]
    writer.join()
    return Signed(answer.state, wait, share[0])


def match_milliseconds(run):
    return [1000 * each.wait for each in run["signed"] if each.state == "match"]


def latency_row(name, run):
    waits = match_milliseconds(run)
    measured = f"{np.median(waits):.1f} ms (shortest signature {waits[0]:.1f}, longest {waits[-1]:.1f})"
    return name, "median 10 ms", measured, np.median(waits) <= 10


def measure(writers, folder):
    site, slow_flush = Site(writers, folder), folder / "slow_flush.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", Path(__file__).with_name("slow_flush.c"), "-o", slow_flush], check=True
    )

    def long_signature(door):
        before = peak_megabytes(door)
        door.sign("user0", lasting(site.inks[1], 29.9))
        return before, peak_megabytes(door), idle_wakeups(door)

    site.rehearse(site.kiosk(), people=[])  # compiles the modules
    few = site.rehearse(site.kiosk(), then=long_signature)
    yield latency_row("Last ink to `match` on the socket", few)
    slow = site.rehearse(site.kiosk(), people=[0, 1, 2], env={"LD_PRELOAD": str(slow_flush)})
    yield latency_row("The same, 100 ms added to each flush", slow)
    waited, added = site.refusal_seconds(writers)
    measured = f"{waited + added:.2f} s ({1000 * added:.0f} ms of it the daemon's)"
    yield "Last ink to `no_match`, for owners", "median 0.8 s", measured, waited + added <= 0.8
    core = 100 * np.median([each.core for each in few["signed"]])
    yield "CPU while a 200 Hz pen writes", "1% of a core", f"{core:.1f}%", core <= 1
    short, long, wakeups = few["then"]
    yield "Idle", "no polling", f"{wakeups} wake-ups in {IDLE_SECONDS} s", wakeups == 0
    yield "Peak resident memory", "60 MB", f"{short:.1f} MB", short <= 60
    yield "The same after a 30 s signature", "within 5%", f"{long:.1f} MB", long <= 1.05 * short

    many = site.rehearse(site.kiosk(users=10_000))
    yield latency_row("Last ink to `match`, 10,000 users", many)
    yield "Peak resident memory, 10,000 users", "60 MB", f"{many['memory']:.1f} MB", many["memory"] <= 60
    yield "Ready with 10,000 users", "2 s", f"{many['ready']:.2f} s", many["ready"] <= 2

    site = Site(writers, folder, "neural")
    memory = site.rehearse(site.kiosk(), people=[3, PEOPLE - 1])["memory"]
    yield "Peak resident memory with the network", "85 MB", f"{memory:.1f} MB", memory <= 85


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="edgesig-bench-") as scratch:
        for row in measure(scan_folder(Path(sys.argv[1])), Path(scratch)):
            print(*row, sep=" | ", flush=True)
