"""Whether this release could serve a kiosk as it stands, tried on a copy so that a running daemon goes on."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from edgesig.daemon.bundles import ADOPTED_KEY, EARLIER_BUNDLE, INSTALLED
from edgesig.daemon.config import Config
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.policy import narrowing
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.signing import Signing
from edgesig.daemon.state import database, identity
from edgesig.daemon.state.errors import DamagedState
from edgesig.errors import Code
from firmware_io.sample import OPTIONAL_CHANNELS


def rehearse(config: Config) -> None:
    """Raises the first fault. A kiosk that still lacks a key, a bundle or its pen has none."""
    with tempfile.TemporaryDirectory(prefix="edgesig-") as folder:
        _copy_state(config.state, Path(folder))
        with closing(Kiosk(replace(config, state=Path(folder)))) as kiosk:
            for problem in kiosk.problems(pad=False):
                if problem.code not in (Code.NO_KEY, Code.NO_BUNDLE):
                    raise type(problem)(str(problem).replace(folder, str(config.state)), problem.code)
            if policy := kiosk.in_service.policy:
                try_every_part(policy)


def try_every_part(policy: InstalledPolicy) -> None:
    """Reads each grant and template, and prepares to judge one person."""
    template = None
    for grant in policy.grants():
        template = policy.template(grant) if grant.template else template
    if template is not None:
        Signing(policy.recipe, template, [], [], frozenset(OPTIONAL_CHANNELS), live=True)


def _copy_state(state: Path, copy: Path) -> None:
    if (state / "ledger").exists():
        shutil.copytree(state / "ledger", copy / "ledger")
    for pattern in (EARLIER_BUNDLE, ADOPTED_KEY, identity.FILE_NAME, f"{narrowing.PREFIX}*", INSTALLED):
        for path in state.absolute().glob(pattern):  # these are only read, or else replaced
            (copy / path.name).symlink_to(path)
    if (path := state.absolute() / database.FILE_NAME).exists():
        try:
            with (
                closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(copy / database.FILE_NAME)) as backup,
            ):
                original.backup(backup)
        except sqlite3.Error as error:
            raise DamagedState(path, error) from None
