"""The real daemon on a virtual 200 Hz pad, with signatures played in real time."""

import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.performance_scorer import lasting
from edgesig.bundle.contents import Person, pack_template
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.writer import write_bundle
from edgesig.daemon.state.store import SAVE_CLOCK_SECONDS
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.matching.enrolment import build_template
from firmware_io.serial import isdv4
from firmware_io.virtual import VirtualPad

PEOPLE = 10
PROBES = 2
IDLE_SECONDS = 10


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


class Site:
    def __init__(self, writers, folder):
        self.inks = [[read_signature(path) for path in w.genuine[: 5 + PROBES]] for w in writers[:PEOPLE]]
        self.folder, self.key = folder, SiteKey.generate()
        (folder / "key").write_text(self.key.kiosk_key(None).to_text())

    def daemon(self, method="fused", users=PEOPLE):
        """Users beyond the first few repeat their templates."""
        recipe, bundle = shipped_recipe(method), self.folder / "bundle"
        records = [Person("", pack_template(build_template(recipe, inks[:5]))) for inks in self.inks]
        named = (replace(records[n % len(records)], name=f"user{n}") for n in range(users))
        write_bundle(bundle, self.key, recipe, named, sequence=1)
        return VirtualKiosk(bundle, self.folder / "key", TimedPad())

    def rehearse(self, door, idle=False, **start):
        """Everyone signs. Gives the medians, and closes the daemon."""
        try:
            began = time.monotonic()
            door.start(**start).admin("Status")
            found = {"ready": time.monotonic() - began}
            signed = [sign(door, f"user{n}", ink) for n, inks in enumerate(self.inks) for ink in inks[5:]]
            waits = [wait for state, wait, _ in signed if state == "match"]
            found["wait"], found["core"] = 1000 * np.median(waits), 100 * np.median([s[2] for s in signed])
            found["matches"] = f"{sum(wait < 1 for wait in waits)} of {len(waits)} at a lift"
            return found | {"memory": peak_megabytes(door), "wakeups": idle and idle_wakeups(door)}
        finally:
            door.close()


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

    time.sleep(SAVE_CLOCK_SECONDS + 3)  # the last attempt's housekeeping
    before = switches()
    time.sleep(IDLE_SECONDS)
    return switches() - before


def sign(door, user, ink):
    """The verdict, the seconds from the last stroke's end to it, and the share of a core while writing."""
    share = []

    def write():
        began, used = time.monotonic(), processor_seconds(door)
        door.pad.play(ink.samples())
        share.append((processor_seconds(door) - used) / (time.monotonic() - began))

    writer = threading.Thread(target=write)
    with door.client() as client:
        for reply in client.stream("Verify", user=user):
            if reply["state"] == "ready":
                writer.start()
        wait = time.monotonic() - door.pad.stroke_ends[-1]
    writer.join()
    return reply["state"], wait, share[0]


def measure(writers, folder):
    site, slow_flush = Site(writers, folder), folder / "slow_flush.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", Path(__file__).with_name("slow_flush.c"), "-o", slow_flush], check=True
    )
    few = site.rehearse(site.daemon(), idle=True)
    slow = site.rehearse(site.daemon(), env={"LD_PRELOAD": str(slow_flush)})
    for name, run in (
        ("Last ink to `match` on the socket", few),
        ("The same, 100 ms added to each flush", slow),
    ):
        yield name, "median 50 ms", f"{run['wait']:.0f} ms ({run['matches']})", run["wait"] <= 50
    yield "CPU while a 200 Hz pen writes", "3% of a core", f"{few['core']:.1f}%", few["core"] <= 3
    yield "Idle", "no polling", f"{few['wakeups']} wake-ups in {IDLE_SECONDS} s", few["wakeups"] == 0
    yield "Peak resident memory", "60 MB", f"{few['memory']:.1f} MB", few["memory"] <= 60
    neural = site.rehearse(site.daemon("neural"))
    measured = f"{neural['memory']:.1f} MB ({neural['wait']:.0f} ms, {neural['core']:.1f}% of a core)"
    yield "The same with the encoder", "80 MB", measured, neural["memory"] <= 80

    many = site.rehearse(site.daemon(users=10_000))
    for name, key, unit in (("Verdict time", "wait", "ms"), ("Memory", "memory", "MB")):
        measured = f"{few[key]:.1f} {unit}, {many[key]:.1f} {unit}"
        yield f"{name}, 10 and 10,000 users", "within 10%", measured, many[key] <= 1.1 * few[key]
    yield "Ready with 10,000 users", "2 s", f"{many['ready']:.2f} s", many["ready"] <= 2

    peaks = []
    with site.daemon() as door:
        for seconds in (3, 29.9):
            sign(door, "user0", lasting(site.inks[1], seconds))
            peaks.append(peak_megabytes(door))
    yield (
        "Memory, 3 s and 30 s signature",
        "flat",
        "{:.1f} MB, {:.1f} MB".format(*peaks),
        peaks[1] < 1.03 * peaks[0],
    )
