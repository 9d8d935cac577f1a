"""Which bundle is in service: the newer of the configured one and the installed one, and never an older."""

import os
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from edgesig.bundle.keys import KioskKey, load_kiosk_key
from edgesig.bundle.reader import Bundle, erase_users
from edgesig.daemon.config import Config, default_key
from edgesig.daemon.state.ledger import Ledger
from edgesig.errors import Code, EdgesigError
from edgesig.matching.matcher import check_channels, prepare
from edgesig.private import sync_folder

INSTALLED = "bundle"
ADOPTED_KEY = "key.kiosk"
INCOMING = "incoming-"


@dataclass(frozen=True)
class InService:
    key: KioskKey | None
    bundle: Bundle | None
    problem: EdgesigError | None = None  # why there is no bundle

    def close(self) -> None:
        if self.bundle:
            self.bundle.close()


class BundleStore:
    """Every method blocks on the disk."""

    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self.installed = folder / INSTALLED
        self.adopted_key = folder / ADOPTED_KEY
        self.ledger = ledger
        for pattern in (f"{INCOMING}*", ".*.partial"):  # what a killed daemon left
            for leftover in folder.glob(pattern):
                leftover.unlink()

    def load(self, config: Config) -> InService:
        """A fault in a file that `config` names is raised. Other faults leave a daemon that can be mended."""
        key, adopted = None, self.adopted_key.exists()
        try:
            key = load_kiosk_key(self.adopted_key) if adopted else _configured_key(config)
            return self.put_in_service(self._newest(config.bundle, key), key)
        except EdgesigError as error:
            if config.bundle or not (key or adopted or error.code == Code.NO_KEY):
                raise
            return InService(key, None, EdgesigError(error, error.code))

    def put_in_service(self, path: Path, key: KioskKey) -> InService:
        with ExitStack() as on_failure:
            bundle = on_failure.enter_context(Bundle(path, key))
            self._check(bundle, key)
            self.ledger.raise_sequence(key.fingerprint, bundle.sequence)
            on_failure.pop_all()
        return InService(key, bundle)

    def new_incoming(self) -> Path:
        """An empty private file beside the installed bundle, to receive the next."""
        descriptor, name = tempfile.mkstemp(dir=self.installed.parent, prefix=INCOMING)
        os.close(descriptor)
        return Path(name)

    def install(self, path: Path, key: KioskKey, channels: frozenset[str] | None) -> list[str]:
        """Moves a received file into place, and names those in it who had to be erased again."""
        with Bundle(path, key) as bundle:
            bundle.authenticate()
            self._check(bundle, key)
            if channels is not None:
                check_channels(bundle.recipe, channels)
            erased = list(filter(self.ledger.is_erased, bundle.users())) if self.ledger.erased_count() else []
        if erased:
            erase_users(path, key, erased)
        with path.open("rb") as stream:
            os.fsync(stream)
        path.replace(self.installed)
        sync_folder(self.installed.parent)
        return erased

    def erase(self, user: str, config: Config, key: KioskKey | None) -> list[str]:
        """Tells of each bundle that may still hold the person."""
        remaining = []
        for path in (self.installed, config.bundle):
            try:
                if path and path.exists():
                    if key is None:
                        raise EdgesigError(f"{path}: there is no key to open it")
                    erase_users(path.resolve(), key, [user])
            except OSError as error:
                remaining.append(f"{path}: {error.strerror}")
            except EdgesigError as error:
                remaining.append(str(error))
        return remaining

    def _newest(self, configured: Path | None, key: KioskKey) -> Path:
        if configured is None:
            if not self.installed.exists():
                raise EdgesigError("there is no bundle yet; run: edgesig install BUNDLE", Code.NO_BUNDLE)
            return self.installed
        # An installed bundle that does not open loses, and the ledger still knows how new it was.
        with (
            Bundle(configured, key) as given,
            suppress(EdgesigError),
            Bundle(self.installed, key) as installed,
        ):
            if installed.sequence >= given.sequence:
                return self.installed
        return configured

    def _check(self, bundle: Bundle, key: KioskKey) -> None:
        if bundle.sequence < (newest := self.ledger.sequence(key.fingerprint)):
            raise EdgesigError(
                f"{bundle.path}: older than a bundle that was in service here"
                f" (sequence {bundle.sequence}, after {newest}); export a new one",
                Code.BUNDLE_OLDER,
            )
        if not bundle.recipe.calibrated:
            raise EdgesigError(
                f"{bundle.path}: it can admit nobody, since its recipe has no thresholds; export it again",
                Code.ADMITS_NOBODY,
            )
        prepare(bundle.recipe)


def _configured_key(config: Config) -> KioskKey:
    path = config.key or default_key()
    if not (config.key or config.bundle or (path.exists() and path.stat().st_size)):
        raise EdgesigError("there is no key yet; on the workstation, run: edgesig adopt", Code.NO_KEY)
    return load_kiosk_key(path)
