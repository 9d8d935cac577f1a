"""Opens a folder's database."""

from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.site.database import DATABASE, Site
from edgesig.site.migration import has_old_files, migrate
from edgesig.site.settings import SITE_NAME


def is_site(folder: Path) -> bool:
    """Rather than a folder that is only exported, or the wrong one altogether."""
    return (folder / SITE_NAME).exists() or has_database(folder)


def has_database(folder: Path) -> bool:
    return (folder / DATABASE).exists() or has_old_files(folder)


def open_site(folder: Path, may_create: bool = False) -> Site:
    """With `may_create`, any folder becomes a site."""
    _check_exists(folder)
    if not (may_create or is_site(folder)):
        raise EdgesigError(
            f"{folder / SITE_NAME}: no such file; if this is the site, add a door with `edgesig adopt`"
        )
    site = Site(folder)
    try:
        if has_old_files(folder):
            migrate(site)
    except BaseException:
        site.db.close()
        raise
    return site


def open_folder(folder: Path) -> Site:
    """A folder without a database is read into a temporary one, and nothing is written into it."""
    _check_exists(folder)
    return open_site(folder) if has_database(folder) else Site(folder, is_temporary=True)


def _check_exists(folder: Path) -> None:
    if not folder.is_dir():
        raise EdgesigError(f"{folder}: no such folder")
