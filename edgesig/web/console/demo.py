"""A made-up clinic: generated people, real daemons on virtual pads, and an invented history."""

import csv
import random
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np

from edgesig.bundle.keys import load_site_key
from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk, then_hover
from edgesig.errors import EdgesigError
from edgesig.ink.limits import PATIENT_SECONDS
from edgesig.ink.samples import Ink, T, X
from edgesig.matching.attempt import VerdictState, judge
from edgesig.matching.matcher import Matcher
from edgesig.names import first_person_id
from edgesig.protocol.admin import Identify, Status
from edgesig.protocol.adoption import fingerprint
from edgesig.protocol.errors import Locked
from edgesig.protocol.verifier import AwaitOrders
from edgesig.site.hosts import UNIX
from edgesig.site.importing.roster import ROSTER_NAME
from edgesig.site.learning import template_of
from edgesig.site.log.entries import LogEntry
from edgesig.site.log.store import CollectedLog
from edgesig.site.model import Row
from edgesig.site.opening import open_site
from edgesig.site.people import people_named
from edgesig.site.pins import draw_pin
from edgesig.site.publishing import publish
from edgesig.site.recovery.adoption import adopt
from edgesig.site.revoking import revoke

DOORS = ("front", "lab", "pharmacy")
GIVEN_NAMES = (
    "Amara Bruno Chloé Dmitri Elif Farid Greta Hugo Imani Jonas Keiko Liam Maya Nils Olga Priya Rosa Sami"
)
FAMILY_NAMES = (
    "Okafor Lindqvist Moreau Petrov Aydin Haddad Weber Santos Reid Novak Mori Byrne Cohen Berg Kowal Nair"
)
PEOPLE = 18
HISTORY_DAYS = 60
VISITS_A_DAY = 70
REFERENCES = 5
NEAR_MISSES = 3
TREMOR_HZ = 6


@dataclass(frozen=True)
class DemoSite:
    folder: Path
    key_path: Path


def generated_names(how_many: int) -> list[str]:
    given, family = GIVEN_NAMES.split(), FAMILY_NAMES.split()
    names: dict[str, None] = {}
    for number in range(how_many):
        name = f"{given[number % len(given)]} {family[number % len(family)]}"
        names[f"{name} {number}" if name in names else name] = None
    return list(names)


def write_history(
    site: DemoSite, people: Mapping[str, Row], visits: int, days: int, unsteady: Sequence[str] = ()
) -> None:
    """Invented visits up to now, mostly on working days. The `unsteady` are refused more and more."""
    chance, now, names = random.Random(0), time.time(), list(people)
    midnights = [datetime.combine(date.today() - timedelta(ago), datetime.min.time()) for ago in range(days)]
    weights = [chance.uniform(0.8, 1.2) * (1 if day.weekday() < 5 else 0.3) for day in midnights]
    entries = []
    for day in chance.choices(midnights, weights, k=visits):
        moment, user = day.timestamp() + chance.triangular(6, 19, 8) * 3600, chance.choice(names)
        if moment > now:
            moment = chance.uniform(day.timestamp(), now)
        refused = 0.04 + (0.55 * (1 - midnights.index(day) / days) ** 2 if user in unsteady else 0)
        outcome = chance.choices(["no_match", "timeout", "match"], [refused, 0.02, 0.98 - refused])[0]
        door = chance.choice(DOORS if people[user]["doors"] == "*" else people[user]["doors"].split("; "))
        badge, person = people[user]["badge"], first_person_id(user)
        entries.append(
            LogEntry(moment, door, "edgesig-door", "verify", user, outcome, badge=badge, person=person)
        )
    with open_site(site.folder) as opened:
        CollectedLog(opened, load_site_key(site.key_path)).append(
            sorted(entries, key=lambda entry: entry.time)
        )


def generated_row(number: int) -> Row:
    doors = ["*", "front", "front; lab", "front; pharmacy"][number % 4]
    return {"badge": f"{4100 + 37 * number:06}", "doors": doors}


def write_roster(site: DemoSite, people: Mapping[str, Row]) -> None:
    with (site.folder / ROSTER_NAME).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["user", "badge", "doors", "until", "hours"])
        writer.writeheader()
        writer.writerows({"user": name, **row} for name, row in people.items())


def near_miss(site: DemoSite, user: str, ink: Ink) -> Ink:
    """`ink` in so shaky a hand that the person's doors just refuse it."""
    with open_site(site.folder) as opened:
        (person,) = people_named(opened, user)
        matcher = Matcher(*template_of(opened, load_site_key(site.key_path), person), ink.channels)
    for millimetres in np.arange(0.1, 5, 0.1):
        rows = ink.rows.copy()
        rows[:, X] += millimetres * np.sin(2 * np.pi * TREMOR_HZ * rows[:, T])
        if judge(matcher, Ink(rows, ink.channels)).state is VerdictState.NO_MATCH:
            break
    rows[:, X] += 0.2 * millimetres * np.sin(2 * np.pi * TREMOR_HZ * rows[:, T])
    return Ink(rows, ink.channels)


@contextmanager
def demo_site() -> Iterator[DemoSite]:
    """Whoever is enrolled in it is signed for by a generated writer."""
    if sys.platform != "linux":
        raise EdgesigError("the demo starts kiosks' daemons, which run only on Linux")
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="edgesig-demo-")))
        site = DemoSite(root / "Riverside Clinic", root / "site.key")
        kiosks = {
            door: stack.enter_context(VirtualKiosk(folder=root / door, lockout_seconds=1800))
            for door in DOORS
        }
        for door, kiosk in kiosks.items():
            shown = fingerprint(kiosk.ask(Identify()))
            adopt(site.folder, site.key_path, door, f"{UNIX}{kiosk.admin_socket}", shown)
        _live_through(site, kiosks)
        stopping = threading.Event()
        online = [kiosks["front"], kiosks["lab"]]
        controllers = (threading.Thread(target=_open_when_asked, args=(each, stopping)) for each in online)
        for thread in threading.Thread(target=_sign_when_asked, args=(online, stopping)), *controllers:
            thread.start()
            stack.callback(thread.join)
        stack.callback(stopping.set)
        yield site


def _live_through(site: DemoSite, kiosks: Mapping[str, VirtualKiosk]) -> None:
    """Leaves one of most things that a receptionist meets."""
    names = generated_names(PEOPLE)
    people = {name: generated_row(number) for number, name in enumerate(names)}
    steady, injured, unsteady, leaver, locked, locum, cleaner, *_, newcomer = names
    people[locum]["until"] = str(date.today() + timedelta(4))
    people[cleaner]["hours"] = "Mon-Fri 06:00-19:00"
    write_roster(site, people)
    del people[newcomer]
    writers = {name: GeneratedWriter(seed) for seed, name in enumerate(people)}
    write_enrolment_folder(site.folder, {name: seed for seed, name in enumerate(people)}, REFERENCES)
    draw_pin(site.folder, injured, days=21)
    publish(site.folder, site.key_path)
    write_history(site, people, VISITS_A_DAY * HISTORY_DAYS, HISTORY_DAYS, [unsteady])

    numbers = count(REFERENCES)
    for _ in range(NEAR_MISSES):
        kiosks["front"].sign(unsteady, near_miss(site, unsteady, writers[unsteady].genuine(next(numbers))))
        for name in steady, unsteady:
            kiosks["front"].sign(name, writers[name].genuine(next(numbers)))
    with suppress(Locked):
        for number in count():
            kiosks["lab"].sign(locked, writers[steady].forged(number))
    publish(site.folder, site.key_path)
    kiosks["pharmacy"].stop()
    revoke(site.folder, site.key_path, leaver)


def _open_when_asked(kiosk: VirtualKiosk, stopping: threading.Event) -> None:
    """Stands in for the door's controller."""
    opening = None
    with suppress(EdgesigError):  # Ctrl-C reaches the daemons first
        while not stopping.is_set():
            opening = kiosk.ask(AwaitOrders(opened=opening.ticket if opening else None)).opening


def _sign_when_asked(kiosks: Sequence[VirtualKiosk], stopping: threading.Event) -> None:
    writer, numbers = GeneratedWriter(PEOPLE), count()
    while not stopping.wait(0.5):
        for kiosk in kiosks:
            with suppress(EdgesigError):  # Ctrl-C reaches the daemons first
                if kiosk.ask(Status()).pen.busy:
                    kiosk.pad.play(then_hover(writer.genuine(next(numbers)).samples())[:-1])
                    stopping.wait(PATIENT_SECONDS)
