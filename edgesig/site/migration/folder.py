"""The part of the migration that needs no KEY."""

import hashlib
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edgesig.bundle.layout import HEADER, MAGIC
from edgesig.bundle.policy import DoorFiles
from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.names import claim_digest, first_person_id
from edgesig.private import private_folder, remove_partials, write_private
from edgesig.site.database import OWN_FOLDER, Site
from edgesig.site.log.store import OLD_LOGS
from edgesig.site.migration.people import ALIAS_DIGITS, take_people
from edgesig.site.migration.register import OldDoor, Register, erased_digest, read_register
from edgesig.site.migration.sealed_data import HAS_LEARNT_FILES, REVISION
from edgesig.site.model import Door, SiteState, Undo
from edgesig.site.people import erasures
from edgesig.site.settings import SiteToml, read_settings

REGISTER = f"{OWN_FOLDER}/register.json"
BUNDLES = ".bundles"
RESTORED = ".restored"
_OWN_PATH = re.compile(r"""[ \t]*["']?(socket|admin_socket|state|key|bundle)["']?[ \t]*=""")


def has_old_files(folder: Path) -> bool:
    return any((folder / name).exists() for name in (REGISTER, BUNDLES))


def migrate(site: Site) -> None:
    own, path = site.folder / OWN_FOLDER, site.folder / REGISTER
    with site.transaction():
        if not (site.people or site.doors) and site.state == SiteState():  # or else it was committed before
            register = read_register(path)
            take_people(site, register)
            _take_site(site, register)
            if path.exists():
                _note_sealed_data(site, register)
    with suppress(FileNotFoundError):
        shutil.rmtree(site.folder / BUNDLES)
    remove_partials(path)
    for old in [*own.glob("*.agreed.json"), own / "lock", site.folder / RESTORED, path]:
        old.unlink(missing_ok=True)


def was_erased(site: Site, name: str) -> bool:
    """An erasure keeps only digests of a person's names, and release 0.2.0 kept one of another kind."""
    digests = {claim_digest(name), erased_digest(name)[:ALIAS_DIGITS]}
    return any(not digests.isdisjoint(erasure.aliases) for erasure in erasures(site))


def _take_site(site: Site, register: Register) -> None:
    settings = SiteToml()
    with suppress(EdgesigError, OSError):  # the next reading of the files reports it
        settings = read_settings(site.folder)
    for name, old in register.doors.items():
        if host := old.host or settings.doors.get(name):
            site.doors.put(name, _door(site.folder, register, name, host, old))
    ids = {name: person.id for person in site.people.each() for name in person.former_names}
    ids |= {person.name: person.id for person in site.people.each()}
    now = time.time()
    undone = (
        Undo(
            undo.user and ids.get(undo.user, first_person_id(undo.user)),
            undo.since,
            undo.until or now,
            undo.attempts,
        )
        for door in register.doors.values()
        for undo in door.unlearn
    )
    site.update_state(
        key=_fingerprint(site.folder, register),
        settings=settings,
        sequence=max(register.sequences, default=0),
        had_roster=register.roster_has_doors,
        had_doors_column=register.roster_has_doors,
        is_restored=(site.folder / RESTORED).exists(),
        retired=tuple(sorted(register.retired - register.doors.keys())),
        undone=tuple(dict.fromkeys(undone)),
    )


def _door(folder: Path, register: Register, name: str, host: str, old: OldDoor) -> Door:
    enrolments = [grant.enrolment for grant in old.holds.values() if grant.enrolment is not None]
    files = DoorFiles(_agreed_text(folder, name, "settings"), _agreed_text(folder, name, "wiring"))
    return Door(
        name,
        host,
        is_published=bool(old.made) and all(enrolment.startswith("files-") for enrolment in enrolments),
        files=files,
        folder_files=files,
        kiosk_files=files,
        status=old.status and replace(old.status, revoked=[]),  # the tombstones tell that
        last_contact=old.last_contact,
        answered=old.answered,
        fault=old.fault,
        is_ahead=old.is_ahead,
        sequence=old.sequence,
        issued=tuple(sequence for sequence in register.sequences if sequence > old.sequence),
    )


def _agreed_text(folder: Path, door: str, kind: str) -> str | None:
    """The folder's file, if it is still as it was when the kiosk last had the same."""
    with suppress(OSError, ValueError, KeyError):
        agreed = msgspec.json.decode((folder / OWN_FOLDER / f"{folder_name(door)}.agreed.json").read_bytes())
        lines = (folder / f"{folder_name(door)}.{kind}.toml").read_text("utf-8-sig").splitlines()
        text = "".join(f"{line}\n" for line in lines if kind == "wiring" or not _OWN_PATH.match(line))
        return text if hashlib.sha256(text.encode()).hexdigest() == agreed["digests"][kind] else None
    return None


def _fingerprint(folder: Path, register: Register) -> str | None:
    """Of the KEY that signed the newest bundle. A backup has no bundles, so there the doors tell."""
    for path in sorted((folder / BUNDLES).glob("*.bundle"), key=lambda path: -path.stat().st_mtime):
        with path.open("rb") as stream:
            header = stream.read(HEADER.size)
        if header.startswith(MAGIC) and len(header) == HEADER.size:
            return hashlib.sha256(HEADER.unpack(header)[2]).hexdigest()[:16]
    doors = sorted(register.doors.values(), key=lambda door: -door.sequence)
    return next((door.status.owner for door in doors if door.status and door.status.owner), None)


def _note_sealed_data(site: Site, register: Register) -> None:
    """Leaves what `migrate_sealed_data` needs, since the register will be gone by then."""
    write_private(site.folder / HAS_LEARNT_FILES, b"")
    for key, revision in register.log_revisions.items():
        if (home := site.folder / OLD_LOGS / key).is_dir() or key == site.state.key:
            write_private(private_folder(home) / REVISION, b"%d" % revision)
