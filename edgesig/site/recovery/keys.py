"""Makes sure that KEY is the site's own, since a slip here would show only on the day of need."""

from pathlib import Path

from edgesig.bundle.keys import SiteKey
from edgesig.bundle.reader import Bundle
from edgesig.errors import Code, EdgesigError
from edgesig.site.register import read_register
from edgesig.site.settings import BUNDLES


def is_another_keys(folder: Path, key: SiteKey | None) -> bool:
    """Whether the site has been published, and not under `key`."""
    statuses = [door.status for door in read_register(folder).doors.values()]
    matches = [
        bool(key and status.owner == key.fingerprint) for status in statuses if status and status.owner
    ]
    matches += [bool(key and _opens(key, path)) for path in (folder / BUNDLES).glob("*.bundle")]
    return bool(matches) and not any(matches)


def _opens(key: SiteKey, path: Path) -> bool:
    try:
        Bundle(path, key).close()
    except EdgesigError as error:
        return error.code != Code.WRONG_KEY
    return True
