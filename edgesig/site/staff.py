"""Who an enrolment folder knows, and the bundles that `publish` keeps in it."""

from collections.abc import Collection
from pathlib import Path

from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import load_kiosk_key
from edgesig.bundle.reader import erase_user
from edgesig.formats.folders import user_folders
from edgesig.names import user_name
from edgesig.site.leavers import read_leavers, write_leavers
from edgesig.site.roster import read_roster
from edgesig.site.settings import BUNDLES


def person_in(folder: Path, name_or_badge: str) -> str | None:
    claim = user_name(name_or_badge)
    if user_folders(folder, claim) or claim in read_leavers(folder):
        return claim
    return next((row.user for row in read_roster(folder).rows if claim in (row.user, row.badge)), None)


def published_bundles(folder: Path) -> list[Path]:
    return sorted((folder / BUNDLES).glob("*.bundle"))


def note_leavers(folder: Path, names: Collection[str], key_path: Path) -> None:
    """They leave the published bundles at once, since a replaced kiosk is set up from one of those."""
    if not {*names} <= (known := read_leavers(folder)):
        write_leavers(folder, known | {*names})
    for path in published_bundles(folder):
        try:
            for name in names:
                erase_user(path, load_kiosk_key(key_path), name)
        except BundleError:
            path.unlink()  # `publish` makes it again
