"""What `edgesig doctor` looks at. It changes nothing."""

import os
import shlex
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from edgesig.bundle.keys import KioskKey, SiteKey, load_kiosk_key
from edgesig.bundle.reader import Bundle
from edgesig.daemon.bundles import INSTALLED
from edgesig.daemon.config import Config, default_key
from edgesig.errors import EdgesigError
from edgesig.matching.matcher import check_channels
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import Template
from edgesig.protocol.client import Client
from edgesig.protocol.varlink import ADMIN, VERIFIER, Parameters
from firmware_io.errors import PenError
from firmware_io.spec import open_pen, parse_pen

PATIENCE_SECONDS = 20
GIVE_KEY = "sudo edgesig setup --key KEY.kiosk --bundle BUNDLE"
GIVE_BUNDLE = "export a bundle with this kiosk's key, then: sudo edgesig install BUNDLE"
START = "sudo edgesig setup; if that fails, the cause is in: journalctl -u edgesig"
NAME_PEN = "plug it in and wait 10 s, or find it with `edgesig devices`, then: sudo edgesig setup --pen PEN"
ALLOW_PEN = "sudo edgesig setup; without systemd, add the daemon's user to the groups input and dialout"


class Finding(NamedTuple):
    subject: str
    text: str
    remedy: str | None = None  # None if all is well


class Checkup:
    """Each check leaves what it found for the later ones."""

    def __init__(self, config: Config) -> None:
        if config.state.exists() and not os.access(config.state, os.R_OK | os.X_OK):
            raise EdgesigError(f"{config.state}: permission denied; run doctor with sudo")
        self._config = config
        self._key_path = config.key or default_key()
        self._status: Parameters | None = None
        self._unexplained: list[str] = []  # the daemon's problems: the bundle's comes first, the pen's last
        self._key: KioskKey | None = None
        self._recipe: Recipe | None = None

    def findings(self) -> Iterator[Finding]:
        yield self._check_sockets()
        yield self._check_key()
        yield self._check_bundle()
        yield self._check_pen()
        yield from list(self._loose_permissions()) or [
            Finding("permissions", "secrets and sockets are private")
        ]
        for problem in self._unexplained:
            yield Finding("daemon", problem, "do as it says; there is more in: journalctl -u edgesig")

    def example(self) -> tuple[Recipe, Template] | None:
        """The bundle's recipe and its first user's template, once the kiosk has any."""
        path = self._config.bundle or self._config.state / INSTALLED
        if not (self._config.bundle or path.exists()):
            return None
        with Bundle(path, load_kiosk_key(self._key_path)) as bundle:
            user = next(bundle.users(), None)
            return (bundle.recipe, bundle.template(user)) if user else None

    def _check_sockets(self) -> Finding:
        path = self._config.socket
        try:
            with Client(self._config.admin_socket, ADMIN, PATIENCE_SECONDS) as admin:
                self._status = admin.call("Status")
            self._unexplained = list(self._status["problems"])
            with Client(path, "org.varlink.service", PATIENCE_SECONDS) as service:
                info = service.call("GetInfo")
        except EdgesigError as error:
            return Finding("socket", str(error), START)
        if VERIFIER not in info["interfaces"]:
            return Finding("socket", f"{path}: not the verifier's socket", "correct the setting `socket`")
        return Finding("socket", f"{path}: edgesig {info['version']} answers")

    def _check_key(self) -> Finding:
        path = self._key_path
        if not (path.exists() and path.stat().st_size):
            return Finding("key", f"{path}: there is no key yet", GIVE_KEY)
        try:
            self._key = load_kiosk_key(path)
        except EdgesigError as error:
            return Finding("key", str(error), GIVE_KEY)
        if isinstance(self._key, SiteKey):
            return Finding("key", f"{path}: the site's key, with which a thief could sign bundles", GIVE_KEY)
        return Finding("key", f"{path}: a kiosk key of site {self._key.fingerprint}")

    def _check_bundle(self) -> Finding:
        path, refusal = self._config.bundle or self._config.state / INSTALLED, None
        if self._status and self._status["bundle"]:
            path = Path(self._status["bundle"]["path"])
        elif self._status:
            refusal = self._unexplained.pop(0)
        if self._key is None:
            return Finding("bundle", "it cannot be opened without the key", "mend the key first")
        if not path.exists():
            return Finding("bundle", f"{path}: there is no bundle yet", GIVE_BUNDLE)
        try:
            with Bundle(path, self._key) as bundle:
                bundle.authenticate()
        except EdgesigError as error:
            return Finding("bundle", str(error), GIVE_BUNDLE)
        self._recipe = bundle.recipe
        if refusal:
            return Finding("bundle", refusal, f"sudo systemctl restart edgesig; or {GIVE_BUNDLE}")
        return Finding("bundle", f"{path}: intact; method {bundle.recipe.method}, users: {bundle.user_count}")

    def _check_pen(self) -> Finding:
        try:
            name, channels = self._find_pen()
            if self._recipe:
                check_channels(self._recipe, channels)
        except PenError as error:
            # The pen's own advice is for a person at a shell, not for the service.
            where, denied, _ = str(error).partition("permission denied")
            return Finding("pen", where + denied, ALLOW_PEN if denied else NAME_PEN)
        except EdgesigError as error:
            self._unexplained = [problem for problem in self._unexplained if problem != str(error)]
            return Finding(
                "pen", str(error), "enrol on this pad and export again, or use a pad with the channel"
            )
        return Finding("pen", f"{name}: {', '.join(['position', *sorted(channels)])}")

    def _find_pen(self) -> tuple[str, frozenset[str]]:
        """A running daemon holds the pen, and only it knows what its sandbox lets it see."""
        if self._status is None:
            with closing(open_pen(parse_pen(self._config.pen))) as pen:
                return pen.name, pen.channels
        if self._status["pen"]["name"] is None:
            raise PenError(self._unexplained.pop())
        return self._status["pen"]["name"], frozenset(self._status["pen"]["channels"])

    def _loose_permissions(self) -> Iterator[Finding]:
        config = self._config
        for path, widest_mode, risk in (
            (self._key_path, 0o600, "others can reach the key"),
            (config.state, 0o700, "others can reach the bundle, locks and log"),
            (config.socket, 0o660, "any account can ask for verdicts"),
            (config.admin_socket, 0o600, "others can reach the admin socket"),
        ):
            if path.exists() and path.stat().st_mode & ~widest_mode & 0o066:
                remedy = f"sudo chmod {widest_mode:o} {shlex.quote(str(path))}"
                yield Finding("permissions", f"{path}: {risk}", remedy)
