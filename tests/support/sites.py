"""A small site whose doors are real daemons, run through the commands."""

import itertools
import os
import shutil
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from edgesig.bundle.contents import recipe_part
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.policy import Part, Policy
from edgesig.bundle.writer import write_bundle
from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.formats.folders import user_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.names import user_name
from edgesig.private import private_folder
from edgesig.protocol.admin import SetDate, Status, Unlock, Withdrawals
from edgesig.protocol.errors import NotEnrolled
from edgesig.protocol.verifier import Check
from edgesig.site.editing import Edit, save
from edgesig.site.importing.proposals import import_files
from edgesig.site.model import RosterEntry
from edgesig.site.opening import open_site
from edgesig.site.people import Directory
from tests.support.kiosks import run

KEY = SiteKey.from_master(bytes(32))
DOORS = ("front", "lab")
SEEDS = {"ann": 1, "bob": 2, "carol": 3, "dana": 4, "stranger": 5}
ROSTER = "user,badge,doors\nann,00417,*\nbob,00988,*\ncarol,00503,front\n"
PEOPLE = Path("people")

_numbers = itertools.count(1000)  # a signature used twice, or by the stored sites, would be a replay


def signature(writer):
    return GeneratedWriter(SEEDS[writer]).genuine(next(_numbers))


def write_signatures(name, writer):
    folder = private_folder(user_folder(PEOPLE, name))
    for file, content in _signature_files(writer).items():
        (folder / file).write_bytes(content)


@cache
def _signature_files(writer):
    with tempfile.TemporaryDirectory() as temporary:
        folder = write_enrolment_folder(Path(temporary), {writer: SEEDS[writer]}) / writer
        return {path.name: path.read_bytes() for path in folder.iterdir()}


def new_kiosk(door):
    kiosk = VirtualKiosk(terminals=[os.getuid()])
    (key := kiosk.folder / "door.key").write_text(KEY.kiosk_key(door).to_text())
    kiosk.configure(key=key)
    return kiosk


@contextmanager
def kiosks():
    with ExitStack() as stack:
        started = {door: new_kiosk(door) for door in DOORS}
        for kiosk in started.values():
            stack.callback(kiosk.close)
            kiosk.launch()
        for kiosk in started.values():
            wait_until(kiosk._listens)
        yield started


def clear(door, kiosk):
    """Makes a kiosk that another test has used hold and bar nobody, which is quicker than starting one."""
    status, recipe = kiosk.ask(Status()), Part.of(recipe_part(shipped_recipe("dtw")))
    tombstones = tuple(each.id for page in kiosk.follow(Withdrawals()) for each in page.tombstones)
    path, policy = kiosk.folder / "empty.bundle", Policy(door, b"", recipe.digest, readmitted=tombstones)
    write_bundle(path, KEY, policy, status.sequence + 1, [recipe])
    kiosk.install(path)
    kiosk.ask(Unlock())
    kiosk.ask(SetDate(time.time(), overrule=True))


def people(folder=PEOPLE):
    """As the site's database has them, by name."""
    with open_site(folder) as site, site.reading():
        return {person.name: person for person in site.people.each()}


class Clinic:
    """In the current folder. ann and bob have both doors, and carol the front."""

    def __init__(self, doors, settings=""):
        self.doors = dict(doors)
        for name in ("ann", "bob", "carol"):
            write_signatures(name, name)
        Path("site.key").write_text(KEY.to_text())
        self.write("users.csv", ROSTER)
        listed = "".join(f'{door} = "unix:{door}.sock"\n' for door in doors)
        self.write("site.toml", f'security = "convenient"\n{settings}\n[doors]\n{listed}')
        for door in doors:
            self.connect(door)

    def write(self, name, text):
        (PEOPLE / name).write_text(text)

    def read(self, name="users.csv"):
        return (PEOPLE / name).read_text()

    def edit(self, old, new, name="users.csv"):
        text = (PEOPLE / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def hire(self, name, row=None, writer=None):
        write_signatures(name, writer or name)
        if row:
            self.write("users.csv", f"{(PEOPLE / 'users.csv').read_text()}{name},{row}\n")

    def connect(self, door):
        self.disconnect(door)
        Path(f"{door}.sock").symlink_to(self.doors[door].admin_socket)

    def disconnect(self, door):
        Path(f"{door}.sock").unlink(missing_ok=True)

    def publish(self, *options, exit_code=0):
        return run("publish", PEOPLE, *options, exit_code=exit_code)

    def run(self, *arguments, exit_code=0):
        return run(*arguments, "--site", PEOPLE, exit_code=exit_code)

    def back_up(self, name="backup"):
        shutil.rmtree(name, ignore_errors=True)
        shutil.copytree(PEOPLE, name)

    def restore(self, name="backup"):
        shutil.rmtree(PEOPLE)
        shutil.copytree(name, PEOPLE)

    def knows(self, claim):
        """The doors at which this name or badge is asked to sign."""
        return [door for door, kiosk in self.doors.items() if _passes(lambda k=kiosk: k.ask(Check(claim)))]

    def admits(self, claim, writer=None):
        """The doors that the writer's signature opens under this name or badge."""
        return [
            door
            for door, kiosk in self.doors.items()
            if _passes(lambda k=kiosk: k.submit(claim, signature(writer or claim)) == "match")
        ]


def _passes(attempt):
    try:
        return attempt() is not False
    except NotEnrolled:
        return False


def add_person(folder, name, badge="", doors=("*",)):
    """Gives a row to someone new, or to someone who has only signatures. Anyone else stays as they are."""
    with open_site(folder) as site, site.transaction():
        import_files(site)
        known = Directory(site).one(name) if user_name(name) in Directory(site).by_name else None
    if known and any(known.latest_entry.rows):
        return known.id
    entry = RosterEntry(user_name(name), ({"badge": badge, "doors": "; ".join(doors)},))
    return save(folder, Edit(entry, known and known.id, known and known.latest_entry))[0]
