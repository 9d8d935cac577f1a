"""Whether this release could serve a kiosk as it stands, tried on a copy so that a running daemon goes on."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from edgesig.daemon.bundles import ADOPTED_KEY, EARLIER_BUNDLE, INSTALLED, BundleStore
from edgesig.daemon.config import Config
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.policy import narrowing
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.signing import Signing
from edgesig.daemon.state import database, identity
from edgesig.daemon.state.errors import DamagedState
from edgesig.daemon.state.ledger import Ledger
from edgesig.errors import Code, EdgesigError
from edgesig.matching.template import TemplateArrays
from firmware_io.sample import OPTIONAL_CHANNELS


def rehearse(config: Config) -> None:
    """Raises the first fault. A kiosk that still lacks a key, a bundle or its pen has none."""
    with _on_a_copy(config) as copy:
        _copy_database(config.state, copy.state)
        with closing(Kiosk(copy)) as kiosk:
            for problem in kiosk.problems(pad=False):
                if problem.code not in (Code.NO_KEY, Code.NO_BUNDLE):
                    raise problem
            policy = kiosk.in_service.policy
            if policy and (template := read_every_part(policy)) is not None:
                Signing(policy.recipe, template, [], [], frozenset(OPTIONAL_CHANNELS), live=True)


@contextmanager
def policy_at_start(config: Config) -> Iterator[InstalledPolicy]:
    """The policy that a daemon would serve if it started now. It raises if there is none."""
    with (
        _on_a_copy(config) as copy,
        closing(BundleStore(copy.state, Ledger(copy.state / "ledger")).load(copy)) as in_service,
    ):
        if in_service.policy is None:
            assert in_service.problem
            raise in_service.problem
        yield in_service.policy


def read_every_part(policy: InstalledPolicy) -> TemplateArrays | None:
    """Raises if any is damaged. Gives one of the templates, if there are any."""
    template = None
    for grant in policy.grants():
        template = policy.template(grant) if grant.template else template
    return template


@contextmanager
def _on_a_copy(config: Config) -> Iterator[Config]:
    """The same settings, with a state folder of their own that has all but the database."""
    state = config.state.absolute()
    with tempfile.TemporaryDirectory(prefix="edgesig-") as folder:
        if (state / "ledger").exists():
            shutil.copytree(state / "ledger", Path(folder, "ledger"))
        # A file behind a link is only read, and a link is replaced whole.
        for pattern in (INSTALLED, EARLIER_BUNDLE, ADOPTED_KEY, identity.FILE_NAME, f"{narrowing.PREFIX}*"):
            for path in state.glob(pattern):
                Path(folder, path.name).symlink_to(path)
        try:
            yield replace(config, state=Path(folder))
        except EdgesigError as error:
            raise EdgesigError(str(error).replace(folder, str(config.state)), error.code) from None


def _copy_database(state: Path, copy: Path) -> None:
    if (path := state.absolute() / database.FILE_NAME).exists():
        try:
            with (
                closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(copy / database.FILE_NAME)) as backup,
            ):
                original.backup(backup)
        except sqlite3.Error as error:
            raise DamagedState(path, error) from None
