"""A large site, through the commands.

Its doors are stand-ins on real sockets, so the figures are the command's own. Its people's files and
templates are stand-ins too, but for one new hire's.
"""

import base64
import os
import re
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from unittest.mock import patch

import msgspec

from edgesig.bundle.keys import SiteKey
from edgesig.bundle.policy import TemplatePart
from edgesig.bundle.reader import OpenBundle
from edgesig.demo.generated import write_enrolment_folder
from edgesig.names import first_person_id
from edgesig.protocol import admin
from edgesig.protocol.messages import Empty
from edgesig.protocol.varlink import Framer, encode, parse_call
from edgesig.site import templates
from edgesig.site.log.entries import LogEntry
from edgesig.site.log.store import CollectedLog
from edgesig.site.opening import open_site
from edgesig.site.publishing import publish
from tests.support.stand_in_door import StandInDoor

PEOPLE, DOORS, ENTRIES = 5000, 30, 500_000
MAX_MEGABYTES = 150
# A child's own figure for its peak would include the parent that it was forked from.
WITH_USAGE = """
import atexit, sys, time
atexit.register(lambda: print("CPU:", time.process_time(), open("/proc/self/status").read(), file=sys.stderr))
from edgesig.cli.main import main
main()
"""


class AdminConnection(socketserver.BaseRequestHandler):
    def handle(self):
        framer, self.uploaded = Framer(), b""
        while data := self.request.recv(1 << 20):
            framer.feed(data)
            while message := framer.next_message():
                call = parse_call(message)
                answer = self.answer(msgspec.convert(call.parameters, getattr(admin, call.method)))
                self.request.sendall(encode({"parameters": answer}))

    def answer(self, request):
        if isinstance(request, admin.Upload):
            self.uploaded += base64.b64decode(request.data)
            return Empty()
        if not isinstance(request, admin.Install):
            return self.server.door.answer(request)
        (path := Path(f"{self.server.server_address}.bundle")).write_bytes(self.uploaded)
        self.uploaded = b""
        with OpenBundle(path, self.server.key) as bundle:
            return self.server.door.install(bundle.policy, bundle.sequence, bundle.parts())


def serve(folder, name, key):
    server = socketserver.ThreadingUnixStreamServer(str(folder / name), AdminConnection)
    server.door, server.key = StandInDoor(name, key), key.kiosk_key(name)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def edgesig(folder, *arguments):
    """Its CPU seconds, its peak megabytes, and the number of lines that it printed."""
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, "-c", WITH_USAGE, *arguments]
        environment = os.environ | {"EDGESIG_KEY": str(folder / "site.key")}
        run = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, env=environment)
        assert run.returncode == 0, run.stderr
        seconds, peak = (float(re.search(rf"{name}:\s*([\d.]+)", run.stderr)[1]) for name in ("CPU", "VmHWM"))
        output.seek(0)
        return seconds, peak / 1024, sum(1 for _ in output)


def write_people(site, count, doors):
    """One in ten has every door, and the others have the first two and three more."""
    rows = []
    for person in range(count):
        (own := site / f"p{person}").mkdir(parents=True)
        for number in range(5):
            (own / f"{number}.csv").write_text(f"{person} {number}")
        own_doors = dict.fromkeys([*doors[:2], *(doors[(person + 7 * n) % len(doors)] for n in range(3))])
        rows.append(f"p{person},{100_000 + person},{'; '.join(own_doors) if person % 10 else '*'}\n")
    (site / "users.csv").write_text("user,badge,doors\n" + "".join(rows))


def stand_in_templates(_, wanted):
    return (TemplatePart(min(files).encode()) for files in wanted)


def log_entries(count, people, doors):
    now = time.time()
    for number in range(count):
        moment, door, user = now - 60 * (count - number), doors[number % len(doors)], f"p{number % people}"
        outcome = "match" if number % 13 else "no_match"
        yield LogEntry(moment, door, "door", "verify", user, outcome, None, person=first_person_id(user))


def build_site(folder, key, people, doors, entries):
    write_people(site := folder / "people", people, doors)
    (folder / "site.key").write_text(key.to_text())
    (site / "site.toml").write_text(
        "[doors]\n" + "".join(f'{door} = "unix:{folder / door}"\n' for door in doors)
    )
    with patch.object(templates, "map_on_cores", stand_in_templates):
        assert publish(site, folder / "site.key").done
    with open_site(site) as opened:
        CollectedLog(opened, key).append(log_entries(entries, people, doors))
    return site


def measure(writers, folder, people=PEOPLE, doors=DOORS, entries=ENTRIES):
    key, names = SiteKey.generate(), [f"door{number}" for number in range(doors)]
    servers = [serve(folder, name, key) for name in names]
    site = build_site(folder, key, people, names, entries)
    roster, last = site / "users.csv", servers[-1].door

    def row(title, *arguments, max_seconds=None, is_right=lambda lines: True):
        seconds, peak, lines = edgesig(folder, *arguments)
        target = f"{max_seconds} s of CPU, " * bool(max_seconds) + f"{MAX_MEGABYTES} MB"
        holds = seconds < (max_seconds or float("inf")) and peak < MAX_MEGABYTES and is_right(lines)
        return title, target, f"{seconds:.2f} s of CPU, {peak:.0f} MB", holds

    def has_badge(badge):
        return lambda _: any(badge in grant.badges for grant in last.admitted())

    size = f"{people:,} people, {doors} stand-in doors and {entries:,} entries"
    yield row(f"Publish with no change: {size}", "publish", site, max_seconds=1)
    roster.write_text(roster.read_text().replace(",100000,", ",99,"))
    yield row("Publish a new badge to all doors", "publish", site, max_seconds=1, is_right=has_badge("99"))
    write_enrolment_folder(site, {"newcomer": 1})
    roster.write_text(roster.read_text() + "newcomer,98,*\n")
    yield row("Publish a new hire to all doors", "publish", site, max_seconds=1, is_right=has_badge("98"))
    yield row(
        "Revoke at all doors", "revoke", "98", "--site", site, is_right=lambda n: not has_badge("98")(n)
    )
    yield row(
        "One person's log", "log", "--user", "p1", "--site", site, is_right=lambda n: n > entries // people
    )
    yield row("The whole log, printed", "log", "--site", site, is_right=lambda lines: lines > entries)
    yield row("Erase one person", "forget", "p10", site, "--yes")
    for server in servers:
        server.shutdown()
        server.server_close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for result in measure(None, Path(temporary), *map(int, sys.argv[1:])):
            print(*result, sep=" | ", flush=True)
