"""What every command does with a site: read its files, change it, and sync."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edgesig.errors import Code, EdgesigError
from edgesig.protocol.admin import KioskStatus, Recover, Recovered, Unlock, Unlocked
from edgesig.protocol.client import Caller
from edgesig.protocol.records import RecordKind, RecordTable
from edgesig.site.database import Site, StorageError
from edgesig.site.doors import NO_DOORS, Doors, Question
from edgesig.site.importing.proposals import Reading, import_files
from edgesig.site.importing.writing import write_files, write_news
from edgesig.site.keys import records_cipher, site_key
from edgesig.site.opening import open_site
from edgesig.site.people import Directory
from edgesig.site.results import Change, SiteReport, Tell, quiet
from edgesig.site.settings import SITE_NAME
from edgesig.site.sync import Sync


@contextmanager
def changing(site: Site, note: Tell = quiet) -> Iterator[Reading]:
    """One transaction, which begins by reading the files. They are written once it has been committed."""
    with site.transaction():
        reading = import_files(site)
        yield reading
    write_files(site, reading, note)


def refresh(site: Site, note: Tell = quiet) -> Reading:
    with changing(site, note) as reading:
        return reading


def grant_losses(site: Site, reading: Reading, note: Tell) -> list[Change]:
    """Commits what the files plainly take away, before a sync sends it. A full disk stops only this."""
    with suppress(StorageError):
        with site.transaction():
            changes = reading.grant_losses(site)
            if changes:  # the files may have been written since they were read
                reading = import_files(site)
        if changes:
            write_files(site, reading, note)
        return changes
    return []


def require_doors(site: Site, reading: Reading) -> None:
    with site.reading():
        if not site.doors:
            fault = reading.rules.problems[0].text if reading.rules.problems else None
            raise EdgesigError(
                fault or f"{site.folder / SITE_NAME}: it names no door; add one with `edgesig adopt`"
            )


@contextmanager
def syncing(site: Site, key_path: Path, reading: Reading, reach: Doors = NO_DOORS) -> Iterator[Sync]:
    """For the block to run. What the doors report is then written into the files."""
    with Sync(site, site_key(site, key_path), reach) as sync:
        for change in grant_losses(site, reading, sync.report.note):
            sync.report.note(f"{change.door}: {change}")
        yield sync
    if sync.key is None and sync.statuses:
        sync.report.note(f"the doors' logs were not collected, since {key_path} is not the site's key")
    write_news(site, reading, sync.report.note)


def sync_doors(
    site: Site,
    key_path: Path,
    reading: Reading,
    reach: Doors = NO_DOORS,
    errand: Question[Any] | None = None,
) -> Sync:
    """One whole sync. The report has each door's answer to `errand`."""
    with syncing(site, key_path, reading, reach) as sync:
        sync.report.answers = sync.run(errand)
    return sync


def check_doors(folder: Path, key_path: Path, reach: Doors = NO_DOORS) -> SiteReport[KioskStatus]:
    """A site without doors is no fault here."""
    with open_site(folder) as site:
        notes: list[str] = []
        sync = sync_doors(site, key_path, refresh(site, notes.append), reach)
        sync.report.notes[:0], sync.report.answers = notes, sync.statuses
        return sync.conclude(must_be_current=False)


def recover(folder: Path, key_path: Path, reach: Doors = NO_DOORS) -> SiteReport[Recovered]:
    with open_site(folder) as site:
        require_doors(site, reading := refresh(site))
        sync = sync_doors(site, key_path, reading, reach, lambda admin, _: admin.ask(Recover()))
        return sync.conclude(must_be_current=False)


def unlock(folder: Path, key_path: Path, user: str | None, reach: Doors = NO_DOORS) -> SiteReport[Unlocked]:
    """A door that is down gets the end of a final lock with its next sync."""
    with open_site(folder) as site:
        key = site_key(site, key_path)
        with changing(site) as reading:
            person = Directory(site).one(user).id if user else None
            if key:
                table = RecordTable(site.db, records_cipher(key))
                for kind in (RecordKind.FAILURE, RecordKind.FINAL_LOCK):
                    table.end(table.find(kind, person), "")
        require_doors(site, reading)

        def clear(admin: Caller, door: str) -> Unlocked:
            try:
                return admin.ask(Unlock(person))
            except EdgesigError as error:
                if error.code != Code.UNKNOWN_PERSON:
                    raise
                return Unlocked([])  # the door does not hold them

        return sync_doors(site, key_path, reading, reach, clear).conclude(must_be_current=False)
