"""A large site, through the commands and against real daemons. Its people are generated."""

import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from edgesig.bundle.keys import SiteKey
from edgesig.daemon.state import audit
from edgesig.demo.generated import write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.protocol.admin import Entry, Status
from edgesig.site.log.query import Filter, read_log

PEOPLE, LEAVERS, ENTRIES = 2000, 300, 100_000
WRITERS = 40
DOORS = ("front", "lab")
# A child's own figure for its peak would include the parent that it was forked from.
WITH_PEAK = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from edgesig.cli.main import main
main()
"""


def edgesig(folder, *arguments):
    """Seconds, peak megabytes, the number of lines printed, and the rest of what it told."""
    with tempfile.TemporaryFile() as output:
        began = time.monotonic()
        command = [sys.executable, "-c", WITH_PEAK, *arguments, "--key", folder / "site.key"]
        run = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
        seconds = time.monotonic() - began
        assert run.returncode == 0, run.stderr
        output.seek(0)
        return (
            seconds,
            int(re.search(r"VmHWM:\s*(\d+)", run.stderr)[1]) / 1024,
            sum(1 for _ in output),
            run.stderr,
        )


def write_people(folder, count):
    """A few writers' files, each ending in a lift of its own, since a copy of a leaver's is barred."""
    writers = write_enrolment_folder(folder / "writers", {str(seed): seed for seed in range(WRITERS)})
    texts = [
        [path.read_text() for path in sorted((writers / str(seed)).iterdir())] for seed in range(WRITERS)
    ]
    for person in range(count):
        (own := folder / "people" / f"p{person}").mkdir(parents=True)
        for number, text in enumerate(texts[person % WRITERS]):
            moment, _, rest = text.splitlines()[-1].partition(",")
            (own / f"{number}.csv").write_text(f"{text}{float(moment) + 0.01 + person * 1e-7},{rest}\n")
    rows = "".join(f"p{person},{100_000 + person},*\n" for person in range(count))
    (folder / "people/users.csv").write_text(f"user,badge,doors\n{rows}")
    return folder / "people"


def fill_log(kiosk, count, people):
    """With the daemon's own code, since it would take a day to sign so often."""
    kiosk.stop()
    with closing(sqlite3.connect(kiosk.state / "state.db")) as db, db:
        (running,), now = db.execute("SELECT seconds FROM clock").fetchone(), time.time()
        for number in range(count):
            moment, person = now - 60 * (count - number), number % people
            outcome = "match" if number % 13 else "no_match"
            entry = Entry(
                audit.iso_time(moment),
                "door",
                "verify",
                f"p{person}",
                outcome,
                None,
                str(100_000 + person),
                attempt=f"{number:016x}",
            )
            audit.append(db, audit.Note(audit.Kind.SCORED, entry), running, moment)
    kiosk.start()


def measure(writers, folder, people=PEOPLE, leavers=LEAVERS, entries=ENTRIES):
    site, key = write_people(folder, people), SiteKey.generate()
    (folder / "site.key").write_text(key.to_text())
    with ExitStack() as running:
        kiosks = {}
        for door in DOORS:
            (folder / door).write_text(key.kiosk_key(door).to_text())
            kiosks[door] = running.enter_context(VirtualKiosk(key=folder / door, log_entries=entries))
        hosts = "".join(f'{door} = "unix:{kiosk.socket}"\n' for door, kiosk in kiosks.items())
        (site / "site.toml").write_text(f"[doors]\n{hosts}")

        seconds, _, _, told = edgesig(folder, "publish", site)
        enrolled = sum(map(int, re.findall(r"enrolling 1 of (\d+)", told)))
        measured = f"{enrolled:,} enrolments, {seconds:.0f} s"
        yield (
            f"First publication of {people:,} people to two doors",
            "each enrolled once",
            measured,
            enrolled == people,
        )

        (site / "revoked.txt").write_text("".join(f"p{person}\n" for person in range(leavers)))
        seconds = edgesig(folder, "publish", site)[0]
        left = {kiosk.ask(Status()).bundle.users for kiosk in kiosks.values()}
        yield (
            f"Publication of {leavers} leavers",
            "5 s",
            f"{seconds:.1f} s",
            seconds < 5 and left == {people - leavers},
        )

        fill_log(kiosks["lab"], entries, people)
        for title, options in (
            ("collected and printed", ["--site", site]),
            ("printed from one kiosk", ["--socket", kiosks["lab"].socket]),
        ):
            seconds, peak, lines, _ = edgesig(folder, "log", *options)
            measured = f"{peak:.0f} MB, {seconds:.1f} s"
            yield f"{entries:,} log entries {title}", "100 MB", measured, peak < 100 and lines > entries

    began = time.monotonic()
    found = list(read_log(site, folder / "site.key", Filter(user=f"p{people - 1}")).entries(limit=50))
    seconds = time.monotonic() - began
    yield (
        "One person's entries in that log",
        "200 ms",
        f"{1000 * seconds:.0f} ms",
        seconds < 0.2 and bool(found),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for row in measure(None, Path(temporary), *map(int, sys.argv[1:])):
            print(*row, sep=" | ")
