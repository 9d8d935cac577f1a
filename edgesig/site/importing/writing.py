"""Brings the folder's files into line with the database, once a change has been committed."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.formats.folders import folders_by_user, top_files
from edgesig.site.database import Site, StorageError
from edgesig.site.importing.door_files import write_door_files
from edgesig.site.importing.leavers import LEAVERS_NAME, write_leavers
from edgesig.site.importing.proposals import Reading
from edgesig.site.importing.revisions import has_open_revision
from edgesig.site.importing.roster import ROSTER_NAME
from edgesig.site.importing.roster_writing import write_roster
from edgesig.site.people import Directory
from edgesig.site.results import Tell, cause_of


def write_files(site: Site, reading: Reading, note: Tell) -> None:
    """A file that cannot be written is only behind: the next reading sees that, and writes it then."""
    if site.is_temporary:
        return
    with site.transaction():  # committed first, so that no file ever bears a revision that the database lacks
        if has_open_revision(site):
            site.update_state(revision=site.state.revision + 1)
    with site.transaction():
        if reading.roster and reading.rules.settings and not has_open_revision(site):
            with _noting(note):
                added = write_roster(site, reading.roster, reading.identities, reading.rules.settings)
                for person in (each for each in added if each.id in reading.outdated):
                    note(f"{person.name}: is back in {ROSTER_NAME}, which was an older copy")
            with _noting(note):
                _rename_folders(site)
    write_news(site, reading, note)


def write_news(site: Site, reading: Reading, note: Tell) -> None:
    """Writes the files that a door's news may change: the leavers, and its settings and wiring."""
    with site.transaction():
        with _noting(note):
            lists = (path for path in top_files(site.folder) if path.name.lower() == LEAVERS_NAME)
            for person in write_leavers(next(lists, site.folder / LEAVERS_NAME), Directory(site)):
                if person.id in reading.earlier_leavers:
                    note(
                        f"{person.name}: is back in {LEAVERS_NAME}; `revoke --lift --site` admits them again"
                    )
        with _noting(note):
            write_door_files(site)


def _rename_folders(site: Site) -> None:
    """After a person's new name, where that is free."""
    renamed = {
        person.folder: person
        for person in site.people.each()
        if person.folder and person.folder != person.name
        if not (person.proposal or site.tombstones.has_left(person.id))
    }
    for folder, own in folders_by_user(site.folder, renamed).items():
        person = renamed[folder]
        target = site.folder / folder_name(person.name)
        if len(own) == 1 and not target.exists():
            own[0].rename(target)
            site.people.put(person.id, replace(person, folder=person.name))


@contextmanager
def _noting(note: Tell) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except (EdgesigError, OSError) as error:
        note(f"{cause_of(error)}; the site has the change, and the next command writes this file")
