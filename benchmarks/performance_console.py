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

from edgesig.bundle.keys import SiteKey
from edgesig.names import first_person_id
from edgesig.site.opening import open_site
from edgesig.site.operations import changing
from edgesig.site.settings import set_door
from edgesig.web.console.demo import (
    DOORS,
    DemoSite,
    generated_names,
    generated_row,
    write_history,
    write_roster,
)

PEOPLE, ENTRIES, DAYS = 2000, 100_000, 60
TARGET_MS = 200
LAPS = 7


def large_site(root):
    """As after a publication. No page parses a signature, so stubs stand for them; the doors are offline."""
    site = DemoSite(root / "people", root / "site.key")
    site.key_path.write_text(SiteKey.generate().to_text())
    people = {name: generated_row(number) for number, name in enumerate(generated_names(PEOPLE))}
    for number, name in enumerate(people):
        (site.folder / name).mkdir(parents=True)
        for reference in range(5):
            (site.folder / name / f"{reference}.csv").write_text(f"{number},{reference}")
    write_roster(site, people)
    for door in DOORS:
        set_door(site.folder, door, f"unix:{root / door}")
    with open_site(site.folder) as opened, changing(opened) as reading:
        for person in opened.people.each():
            reading.grant(opened, person)
        opened.db.execute("DELETE FROM journal")
    write_history(site, people, ENTRIES, DAYS)
    return site, next(iter(people))


def pages_of(name):
    person = urlencode({"id": first_person_id(name)})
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
                    (
                        "people/hire",
                        {"name": "dana", "badge-0": "7", "doors-0": "front", "shown": '{"name": ""}'},
                    ),
                    (f"person/erase?{urlencode({'id': first_person_id(name)})}", None),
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
