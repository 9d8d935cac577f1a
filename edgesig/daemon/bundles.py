"""Which policy is in service: the newest that was installed or configured, and never an older."""

import os
import tempfile
from collections.abc import Collection
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from edgesig.bundle.keys import KioskKey, load_kiosk_key
from edgesig.bundle.reader import OpenBundle, erase_users
from edgesig.daemon.config import Config, default_key
from edgesig.daemon.policy import tables, writing
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.state.database import JOURNALS
from edgesig.daemon.state.errors import StateError
from edgesig.daemon.state.ledger import Ledger
from edgesig.errors import Code, EdgesigError
from edgesig.matching.matcher import check_channels, prepare
from edgesig.matching.recipe import Recipe
from edgesig.private import sync_folder

INSTALLED = tables.FILE_NAME
# Where state 1 and 2 kept the installed bundle. It stays until the next install, so that the earlier release
# can go on if an upgrade fails.
EARLIER_BUNDLE = "bundle"
ADOPTED_KEY = "key.kiosk"
INCOMING = "incoming-"


@dataclass(frozen=True)
class InService:
    key: KioskKey | None
    policy: InstalledPolicy | None
    problem: EdgesigError | None = None  # why there is no policy

    def close(self) -> None:
        if self.policy:
            self.policy.close()


class BundleStore:
    """Every method blocks on the disk."""

    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self.folder, self.ledger = folder, ledger
        self.installed = folder / INSTALLED
        self.earlier = folder / EARLIER_BUNDLE
        self.adopted_key = folder / ADOPTED_KEY
        for pattern in (f"{INCOMING}*", ".*.partial"):  # what a killed daemon left
            for leftover in folder.glob(pattern):
                leftover.unlink()

    def load(self, config: Config) -> InService:
        """A fault in a file that `config` names is raised. Other faults leave a daemon that can be mended."""
        key, adopted = None, self.adopted_key.exists()
        try:
            key = load_kiosk_key(self.adopted_key) if adopted else _configured_key(config)
            return self._newest(config.bundle, key)
        except StateError as error:
            return InService(key, None, StateError(error, error.code))
        except EdgesigError as error:
            if config.bundle or not (key or adopted or error.code == Code.NO_KEY):
                raise
            return InService(key, None, EdgesigError(error, error.code))

    def open(self, key: KioskKey) -> InService:
        if not self.installed.exists():
            raise EdgesigError("there is no bundle yet; run: edgesig install BUNDLE", Code.NO_BUNDLE)
        with ExitStack() as on_failure:
            policy = on_failure.enter_context(closing(InstalledPolicy(self.installed, key)))
            self._check_sequence(self.installed, policy.sequence, key)
            _check_recipe(self.installed, None, policy.recipe)
            with suppress(OSError):  # the ledger holds it in memory, and writes it once the disk allows
                self.ledger.raise_sequence(key.fingerprint, policy.sequence)
            on_failure.pop_all()
        return InService(key, policy)

    def install(
        self,
        bundle: OpenBundle,
        key: KioskKey,
        whole: bool = False,
        in_place: bool = False,
        channels: frozenset[str] | None = None,
    ) -> list[str]:
        """Stores the bundle as `writing.apply` does. Only `in_place` do the parts that are here count."""
        self._check_sequence(bundle.path, bundle.sequence, key)
        tombstones = self.ledger.tombstones.without(bundle.policy.readmitted)
        check = partial(_check_recipe, bundle.path, channels)
        if in_place:
            return writing.apply(self.installed, key, bundle, whole, tombstones, check)
        path = self.new_incoming()
        try:
            writing.create(path, key)
            erased = writing.apply(path, key, bundle, whole, tombstones, check)
            writing.empty_journal(path, key)
            for ending in JOURNALS:  # whoever reads the present file has these open, and goes on
                Path(f"{self.installed}{ending}").unlink(missing_ok=True)
            path.replace(self.installed)
        finally:
            path.unlink(missing_ok=True)
        sync_folder(self.folder)
        return erased

    def remove_superseded(self, key: KioskKey, policy: InstalledPolicy) -> None:
        self.earlier.unlink(missing_ok=True)
        policy.narrowing.remove_superseded()
        writing.empty_journal(self.installed, key)

    def new_incoming(self) -> Path:
        """An empty private file, which the next start removes if it is still there."""
        descriptor, name = tempfile.mkstemp(dir=self.folder, prefix=INCOMING)
        os.close(descriptor)
        return Path(name)

    def erase(self, people: Collection[str], config: Config, key: KioskKey | None) -> list[str]:
        """Takes ids, and tells of each file that may still hold one of these people."""
        remaining = []
        for path in (self.installed, self.earlier, config.bundle):
            try:
                if path and path.exists():
                    if key is None:
                        raise EdgesigError(f"{path}: there is no key to open it")
                    (writing.erase if path == self.installed else erase_users)(path.resolve(), key, people)
            except OSError as error:
                remaining.append(f"{path}: {error.strerror}")
            except EdgesigError as error:
                remaining.append(str(error))
        return remaining

    def _newest(self, configured: Path | None, key: KioskKey) -> InService:
        """Installs a bundle file first, if that is newer than the installed policy."""
        if self.earlier.exists():
            try:
                self._install_if_newer(self.earlier, key)
            except EdgesigError as error:
                # A bundle that does not open loses, and the ledger still knows how new it was.
                if isinstance(error, StateError) or not (configured or self.installed.exists()):
                    raise
        if configured:
            self._install_if_newer(configured, key)
        return self.open(key)

    def _install_if_newer(self, path: Path, key: KioskKey) -> None:
        with OpenBundle(path, key) as bundle:
            with suppress(EdgesigError), closing(self.open(key)) as present:
                if present.policy and present.policy.sequence >= bundle.sequence:
                    return
            try:
                self.install(bundle, key)
            except OSError as error:
                raise StateError(f"{self.installed}: the policy cannot be stored: {error.strerror}") from None

    def _check_sequence(self, path: Path, sequence: int, key: KioskKey) -> None:
        if sequence < (newest := self.ledger.sequence(key.fingerprint)):
            raise EdgesigError(
                f"{path}: older than a bundle that was in service here"
                f" (sequence {sequence}, after {newest}); export a new one",
                Code.BUNDLE_OLDER,
            )


def _check_recipe(path: Path, channels: frozenset[str] | None, recipe: Recipe) -> None:
    if not recipe.calibrated:
        raise EdgesigError(
            f"{path}: it can admit nobody, since its recipe has no thresholds; export it again",
            Code.ADMITS_NOBODY,
        )
    prepare(recipe)
    if channels is not None:
        check_channels(recipe, channels)


def _configured_key(config: Config) -> KioskKey:
    path = config.key or default_key()
    if not (config.key or config.bundle or (path.exists() and path.stat().st_size)):
        raise EdgesigError("there is no key yet; on the workstation, run: edgesig adopt", Code.NO_KEY)
    return load_kiosk_key(path)
