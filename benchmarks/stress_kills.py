"""SIGKILL at random moments of verifying, installing and exporting."""

import multiprocessing
import os
import random
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing, suppress

from msgspec.structs import replace

from edgesig.bundle.keys import load_site_key
from edgesig.bundle.policy import Part
from edgesig.bundle.reader import OpenBundle
from edgesig.bundle.writer import write_bundle
from edgesig.cli.main import cli
from edgesig.daemon.config import load_config
from edgesig.daemon.rehearsal import rehearse
from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.errors import EdgesigError
from edgesig.names import first_person_id
from edgesig.protocol.errors import VarlinkError
from edgesig.protocol.varlink import ADMIN
from tests.support.bundles import SEEDS, with_grants

COPIES = 60  # of each person in an installed bundle, so that an install lasts long enough to be hit
FORKS = multiprocessing.get_context("forkserver")


def run_command(arguments, output):
    with output.open("ab") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    cli(arguments)


class Forked:
    """An edgesig command forked from a process that has done the imports, so that kills land in real work."""

    def __init__(self, output, *arguments):
        self.process = FORKS.Process(target=run_command, args=(list(map(str, arguments)), output))
        self.process.start()
        self.kill, self.wait = self.process.kill, self.process.join

    def poll(self):
        return self.process.exitcode


class ForkedDaemon(VirtualKiosk):
    def launch(self):
        self.process = Forked(self.folder / "output", "serve", "--config", self.config)


def run_kills(site, kills, seed):
    FORKS.set_forkserver_preload([__name__, "edgesig.site.exporting", "edgesig.daemon.service"])
    chance, broken = random.Random(seed), []
    many = {"lockout_failures": 10**6, "slowdown_failures": 10**6, "terminals": [os.getuid()]}
    with ForkedDaemon(site.bundle, site.kiosk_key, **many) as door:
        for phase, rounds in [
            ("verifying", kill_verifying(door, chance, kills - 2 * (kills // 3))),
            ("installing", kill_installing(door, site, chance, kills // 3)),
            ("exporting", kill_exporting(site, chance, kills // 3)),
        ]:
            endings = Counter(rounds)
            print(f"{endings.total()} kills while {phase}: {dict(endings)}", flush=True)
            broken += [
                f"{phase}: {ending} ({endings[ending]} times)" for ending in endings if ending.isupper()
            ]
        return broken + ["a traceback after a kill"] * ("Traceback" in door.output)


def kill_during(door, work, seconds):
    def until_killed():
        with suppress(EdgesigError):
            work()

    caller = threading.Thread(target=until_killed)
    caller.start()
    time.sleep(seconds)
    door.kill()
    door.pad.unplug()  # frees a caller who is writing to it
    caller.join()
    door.pad.plug()
    door.start()


def kill_verifying(door, chance, kills):
    """A forger and a replayer take turns. Each refusal that they heard of must be on record."""
    alice = GeneratedWriter(SEEDS["alice"])
    inks, heard, counted = [alice.forged(0), alice.genuine(0)], [], 0

    def attack():
        while True:
            ink = chance.choice(inks)
            heard.append(door.sign("alice", ink) if chance.random() < 0.5 else door.submit("alice", ink))

    for _ in range(kills):
        heard.clear()
        kill_during(door, attack, chance.uniform(0, 0.3))
        with closing(sqlite3.connect(door.state / "state.db")) as db:
            before, (counted,) = counted, db.execute("SELECT total(count) FROM failures").fetchone()
        unheard = counted - before - heard.count("no_match")
        if "match" in heard:
            yield "A FALSE MATCH"
        elif unheard < 0:
            yield "A FAILURE LOST"
        elif door.admin("Status")["problems"]:
            yield "NOT SERVING"
        else:
            yield "charged, not yet answered" if unheard else "between charges"


def could_serve(door):
    with suppress(EdgesigError):
        rehearse(load_config(door.config))
        return True
    return False


def kill_installing(door, site, chance, kills):
    key, path = load_site_key(site.key), site.bundle.with_name("next.bundle")
    with OpenBundle(site.bundle, key) as bundle:
        policy, sequence, parts, grants = (
            bundle.policy,
            bundle.sequence,
            [*bundle.parts()],
            [*bundle.grants()],
        )
    names = {f"{grant.name} {n}": grant for grant in grants for n in range(COPIES)}
    copies = [replace(grant, person=first_person_id(name), name=name) for name, grant in names.items()]
    policy, parts = with_grants(policy, grants + copies), [*parts, *map(Part.of, copies)]
    acknowledged = set()

    def install(content):
        with door.client(ADMIN) as admin:
            acknowledged.add(admin.install([content], "next").bundle.sequence)

    def next_bundle():
        nonlocal sequence
        sequence += 1
        write_bundle(path, key, policy, sequence, parts)
        return path.read_bytes()

    def refuses_the_first():
        with suppress(VarlinkError):
            install(site.bundle.read_bytes())
            return False
        return True

    content, began = next_bundle(), time.monotonic()
    install(content)
    longest, serving = time.monotonic() - began, sequence
    for _ in range(kills):
        content = next_bundle()
        kill_during(door, lambda content=content: install(content), chance.uniform(0, longest))
        status, old = door.admin("Status"), serving
        if status["problems"] or not could_serve(door):
            yield "NOT SERVING A WHOLE BUNDLE"
            continue
        serving = status["bundle"]["sequence"]
        longest *= 0.93 if serving == sequence else 1.07  # keeps the kills around the switch
        if serving not in ({sequence} if sequence in acknowledged else {old, sequence}):
            yield "AN INSTALL LOST"
        elif list(door.state.glob("incoming*")) or not refuses_the_first():
            yield "A LEFTOVER OR A ROLLBACK"
        else:
            yield "new bundle" if serving == sequence else "old bundle"


def kill_exporting(site, chance, kills):
    key, output = load_site_key(site.key), site.bundle.with_name("export.log")
    arguments = ("export", site.people, "-o", site.bundle, "--key", site.key)
    longest = 0.3
    for number in range(kills):
        write_enrolment_folder(site.people, {"newcomer": 100 + number % 5})
        before = site.bundle.read_bytes()
        export = Forked(output, *arguments)
        time.sleep(chance.uniform(0, longest))
        export.kill()
        export.wait()
        replaced = site.bundle.read_bytes() != before
        longest *= 0.9 if replaced else 1.05
        if not is_whole(site.bundle, key) or export.poll() > 0:
            yield "HALF A BUNDLE, OR A FAILED EXPORT"
        else:
            yield "new bundle" if replaced else "old bundle"


def is_whole(path, key):
    with suppress(EdgesigError), OpenBundle(path, key) as bundle:
        bundle.authenticate()
        return True
    return False
