"""Finds the copies of a person that lie on this computer, and how to erase each."""

import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from edgesig.bundle.keys import load_kiosk_key
from edgesig.bundle.reader import OpenBundle, erase_users, is_bundle
from edgesig.errors import EdgesigError
from edgesig.formats.folders import scan_folder, top_files, user_folders
from edgesig.formats.reading import as_text
from edgesig.private import remove_partials, sync_folder
from edgesig.site.importing.leavers import LEAVERS_NAME
from edgesig.site.importing.roster import roster_path
from edgesig.site.likely import Spellings
from edgesig.site.signature_files import INCOMING, OUTGOING
from edgesig.training.journal import SUFFIX, journal_folder


class Copies:
    """Looking changes nothing. A copy that cannot be read or erased ends up in `missed`."""

    def __init__(self, user: str, person: str | None = None, is_name_shared: bool = False) -> None:
        """A bundle knows them by `person`, their id, or else by a name that is theirs alone."""
        self.user = user
        self.claims = [*filter(None, [person]), *([] if is_name_shared else [user])]
        self.steps: dict[Path, Callable[[], object]] = {}
        self.missed: list[str] = []
        self._without_them: list[Path] = []  # bundles
        self._rewritten: list[Path] = []  # a writer that was killed may have left a copy beside these

    def look_in_folder(self, folder: Path, own: str | None, is_site: bool) -> None:
        """`own` names their folder of signatures."""
        for root in (folder / OUTGOING, folder / INCOMING, folder):
            with self._noting(root):
                for path in user_folders(root, own) if own else ():
                    self._plan_removal(path)
        if not (self.steps or is_site):
            self._look_in_corpus(folder)
        roster = roster_path(folder)
        self._rewritten += [roster, folder / LEAVERS_NAME]
        for path in top_files(folder):
            if (
                "users" in path.name.lower()
                and path.is_file()
                and path != roster
                and path.suffix != ".partial"
            ):
                with self._noting(path):
                    if re.search(rf"(?<!\w){re.escape(self.user)}(?!\w)", _text_in(path)):
                        self.missed.append(f"{path}: holds the name; edit or delete it yourself")

    def look_for_bundles(self, named: Iterable[Path], nearby: Iterable[Path], key_path: Path) -> None:
        """`named` are bundles or folders of them. Of `nearby` folders, only what is readable is looked at."""
        found: dict[Path, Path] = {}
        for place in named:
            with self._noting(place):
                found |= {
                    path.resolve(): path for path in (_bundles_in(place) if place.is_dir() else [place])
                }
        for place in nearby:
            with suppress(OSError):
                found = {path.resolve(): path for path in _bundles_in(place)} | found
        for path in sorted(found.values()):
            with self._noting(path):
                self._plan_bundle(path, key_path)

    def likely_in_bundles(self, key_path: Path) -> list[str]:
        """Those for whose name or badge `user` may be a slip."""
        badges: dict[str, tuple[str, ...]] = {}
        for path in self._without_them:
            with self._noting(path), OpenBundle(path, load_kiosk_key(key_path)) as bundle:
                badges |= {grant.name: grant.badges for grant in bundle.grants()}
        return Spellings(badges).likely(self.user)

    def look_in_cache(self) -> None:
        """An interrupted evaluation keeps scores without names, so all of them go."""
        for path in sorted(journal_folder().glob(f"*{SUFFIX}")):
            self.steps[path] = partial(path.unlink, missing_ok=True)

    def carry_out(self) -> Iterator[Path]:
        """Gives each place once it is clean."""
        for path in self._rewritten:
            with self._noting(path):
                remove_partials(path)
        for path, step in self.steps.items():
            with self._noting(path):
                step()
                yield path

    def _look_in_corpus(self, folder: Path) -> None:
        """A research corpus keeps everyone's files together."""
        with suppress(EdgesigError):
            for writer in scan_folder(folder):
                for path in [*writer.genuine, *writer.forged] if writer.name == self.user else []:
                    if not self.steps.keys() & path.parents:
                        self._plan_removal(path)

    def _plan_removal(self, path: Path) -> None:
        self.steps[path] = partial(_remove, path)
        for link in [path, *(path.rglob("*") if path.is_dir() else [])]:
            if link.is_symlink() and link.exists():
                self.missed.append(f"{link.resolve()}: {link} only links to it; delete it yourself")

    def _plan_bundle(self, path: Path, key_path: Path) -> None:
        if path.suffix == ".partial":  # what a killed export left
            self.steps[path] = partial(path.unlink, missing_ok=True)
            return
        key = load_kiosk_key(key_path)
        with OpenBundle(path, key) as bundle:
            if any(map(bundle.find, self.claims)):
                self.steps[path] = partial(erase_users, path, key, self.claims)
            else:
                self._without_them.append(path)

    @contextmanager
    def _noting(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (EdgesigError, zipfile.BadZipFile) as error:
            self.missed.append(f"{path}: {str(error).removeprefix(f'{path}: ')}")
        except OSError as error:
            self.missed.append(f"{path}: {error.strerror}")


def _bundles_in(folder: Path) -> Iterator[Path]:
    for path in top_files(folder):
        with suppress(OSError):
            if is_bundle(path):
                yield path


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
    sync_folder(path.parent)


def _text_in(path: Path) -> str:
    if not zipfile.is_zipfile(path):
        return as_text(path.read_bytes())
    with zipfile.ZipFile(path) as spreadsheet:
        return " ".join(spreadsheet.read(part).decode(errors="replace") for part in spreadsheet.namelist())
