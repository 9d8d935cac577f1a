"""`edgesig console` on a large site: the time for which each page keeps its reader waiting."""

import statistics
import subprocess
import sys
import tempfile
import time
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from edgesig.site.access import read_access
from edgesig.site.register import DoorRecord, PersonRecord, Register, write_register
from edgesig.site.signatures import Signatures, file_digest

from edgesig.bundle.keys import SiteKey
from edgesig.site.settings import set_door
from edgesig.web.console.demo import DOORS, DemoSite, generated_details, generated_names, write_history

PEOPLE, ENTRIES, DAYS = 2000, 100_000, 60
TARGET_MS = 200
LAPS = 7


def large_site(root):
    """As after a publication. No page parses a signature, so stubs stand for them; the doors are offline."""
    site = DemoSite(root / "people", root / "site.key")
    site.key_path.write_text(SiteKey.generate().to_text())
    people = {name: generated_details(number) for number, name in enumerate(generated_names(PEOPLE))}
    register = Register()
    for number, name in enumerate(people):
        (site.folder / name).mkdir(parents=True)
        files = [site.folder / name / f"{reference}.csv" for reference in range(5)]
        for file in files:
            file.write_text(f"{number},{file.stem}")
        own = Signatures(name, {file: file_digest(file) for file in files})
        register.people[name] = PersonRecord(own.enrolment, [*own.digests.values()], people[name].badges)
    rows = "".join(f"{name},{own.badges[0]},{';'.join(own.doors)}\n" for name, own in people.items())
    (site.folder / "users.csv").write_text(f"user,badge,doors\n{rows}", "utf-8")
    for door in DOORS:
        set_door(site.folder, door, f"unix:{root / door}")
    access = read_access(site.folder, register)
    register.doors = {door: DoorRecord(holds=access.grants(door, time.time())) for door in DOORS}
    write_register(site.folder, register)
    write_history(site, people, ENTRIES, DAYS)
    return site, next(iter(people))


def pages_of(name):
    person = urlencode({"name": name})
    return {
        "Today": "",
        "People": "people",
        "a search": "people?search=mor",
        "a person": f"person?{person}",
        "their form": f"person/edit?{person}",
        "their enrolment": f"person/enrol?{person}",
        "Doors": "doors",
        "Log": "log",
        "its last page": f"log?page={ENTRIES}",
        "one person's log": f"log?{urlencode({'person': name})}",
        "one door's refusals": "log?door=lab&outcome=any_refusal",
    }


def milliseconds(browser, url, form=None):
    began = time.perf_counter()
    with browser.open(url, form and urlencode(form).encode()) as response:
        response.read()
    return 1000 * (time.perf_counter() - began)


def measure(_writers, folder):
    site, name = large_site(folder)
    command = [sys.executable, "-m", "edgesig", "console", site.folder, "--key", site.key_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as console:
        try:
            address = console.stdout.readline().strip()
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(cookies := CookieJar()))
            browser.open(address).close()
            base = address.partition("/?")[0] + next(iter(cookies)).path
            times = {page: [] for page in pages_of(name)}
            for _ in range(LAPS):
                for page, path in pages_of(name).items():
                    times[page].append(milliseconds(browser, base + path))
            hire, erase = (
                statistics.median(milliseconds(browser, base + path, form) for _ in range(LAPS))
                for path, form in [
                    ("people/hire", {"name": "dana", "badge": "7", "doors": "front"}),
                    (f"person/erase?{urlencode({'name': name})}", None),
                ]
            )
        finally:
            console.terminate()
    medians = {page: statistics.median(own) for page, own in times.items()}
    slowest = max(medians, key=medians.get)
    print(", ".join(f"{page} {median:.0f}" for page, median in medians.items()), file=sys.stderr)
    yield (
        f"The console's slowest screen, with {PEOPLE:,} people and {ENTRIES:,} log entries",
        f"median {TARGET_MS} ms",
        f"{medians[slowest]:.0f} ms ({slowest}); at worst {max(map(max, times.values())):.0f}",
        medians[slowest] < TARGET_MS,
    )
    yield (
        "Its previews of a hire and of an erasure, which check the whole folder",
        f"median {TARGET_MS} ms",
        f"{hire:.0f} ms, {erase:.0f} ms",
        max(hire, erase) < TARGET_MS,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="edgesig-bench-") as scratch:
        for row in measure(None, Path(scratch)):
            print(*row, sep=" | ")
