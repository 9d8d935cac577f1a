"""What `edgesig doctor` looks at. It changes nothing."""

import os
import shlex
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from edgesig.bundle.keys import KioskKey, SiteKey, load_kiosk_key
from edgesig.bundle.reader import OpenBundle
from edgesig.daemon.bundles import ADOPTED_KEY
from edgesig.daemon.config import DEFAULT_CONFIG, Config, default_key
from edgesig.daemon.rehearsal import policy_at_start, read_every_part
from edgesig.door.checkup import check_door
from edgesig.errors import Code, EdgesigError
from edgesig.host import services
from edgesig.host.safeguards import Safeguards
from edgesig.matching.matcher import check_channels
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import TemplateArrays
from edgesig.protocol.admin import KioskStatus, Status
from edgesig.protocol.client import Client
from edgesig.protocol.service import GetInfo
from edgesig.protocol.varlink import ADMIN, SERVICE, VERIFIER
from firmware_io.errors import PenError
from firmware_io.hid.discovery import list_pads
from firmware_io.opening import open_pen
from firmware_io.spec import parse_pen

PATIENCE_SECONDS = 20
ADOPT = "on the workstation: edgesig adopt DOOR LOGIN@HOST DIR"
ADOPT_AGAIN = f"sudo edgesig setup --disown; then {ADOPT}"
PUBLISH = "on the workstation: edgesig publish DIR; or export a bundle, then: sudo edgesig install BUNDLE"
START = "sudo edgesig setup; if that fails, the cause is in: journalctl -u edgesig"
NAME_PEN = "plug it in and wait 10 s, or find it with `edgesig devices`, then: sudo edgesig setup --pen PEN"
ALLOW_PEN = "sudo edgesig setup; without systemd, let the daemon's user open the device"
UPGRADE = "install the newest edgesig on this kiosk"
AS_IT_SAYS = "do as it says; there is more in: journalctl -u edgesig"

PROBLEMS: dict[str, tuple[str, str]] = {  # by code: the subject and the remedy
    Code.NO_KEY: ("key", ADOPT),
    Code.WRONG_KEY: ("bundle", PUBLISH),
    Code.NO_BUNDLE: ("bundle", PUBLISH),
    Code.BUNDLE_DAMAGED: ("bundle", PUBLISH),
    Code.BUNDLE_OLDER: ("bundle", PUBLISH),
    Code.BUNDLE_TOO_NEW: ("bundle", UPGRADE),
    Code.ADMITS_NOBODY: ("bundle", PUBLISH),
    Code.NO_PEN: ("pen", NAME_PEN),
    Code.PEN_LACKS_CHANNEL: ("pen", "enrol on this pad and publish again, or use a pad with the channel"),
    Code.STATE_DAMAGED: ("daemon", "sudo edgesig recover; everyone who was revoked stays so"),
    Code.STATE_TOO_NEW: ("daemon", UPGRADE),
    Code.CLOCK_BEHIND: ("clock", "set the date, as with: sudo timedatectl set-ntp on; then publish again"),
    Code.CLOCK_UNTRUSTED: ("clock", "set the date, as with: sudo timedatectl set-ntp on; then publish again"),
    Code.FLOOD: ("attempts", "see who is trying, in: sudo edgesig log"),
}


class Finding(NamedTuple):
    subject: str
    text: str
    remedy: str | None = None  # None if all is well


def key_in_use(config: Config) -> Path | None:
    """None for a kiosk that has no owner yet."""
    paths = (config.state / ADOPTED_KEY, config.key or default_key())
    return next((path for path in paths if path.exists() and path.stat().st_size), None)


def system_findings() -> list[Finding]:
    """Empty unless this machine runs edgesig's services."""
    is_kiosk = services.is_booted() and DEFAULT_CONFIG.exists()
    return list(map(Finding._make, Safeguards().findings())) if is_kiosk else []


class Checkup:
    """Each check leaves what it found for the later ones. `wiring` is the door controller's settings."""

    def __init__(self, config: Config, wiring: Path) -> None:
        if config.state.exists() and not os.access(config.state, os.R_OK | os.X_OK):
            raise EdgesigError(f"{config.state}: permission denied; run doctor with sudo")
        self._config = config
        self._wiring = wiring
        self._key_path = key_in_use(config)
        self._status: KioskStatus | None = None
        self._key: KioskKey | None = None
        self._recipe: Recipe | None = None

    def findings(self) -> Iterator[Finding]:
        own = [self._check_sockets(), self._check_key(), self._check_bundle(), self._check_pen()]
        told = [_problem(each.code, each.text) for each in self._status.faults] if self._status else []
        for finding in own:
            # Where the files look right, the daemon may still know better.
            about_it = [each for each in told if each.subject == finding.subject]
            yield from [finding] if finding.remedy or not about_it else about_it
        yield from (each for each in told if each.subject not in {finding.subject for finding in own})
        for warning in self._status.warnings if self._status else ():
            if warning.code != Code.NO_PEN:  # a counter need have no pad
                yield _problem(warning.code, warning.text)
        for pad in list_pads():
            if pad.problem:
                yield Finding("pad", f"{pad.name}: {pad.problem}", "do as it says, or unplug the pad")
        yield from map(Finding._make, check_door(self._wiring))
        yield from list(self._loose_permissions()) or [
            Finding("permissions", "secrets and sockets are private")
        ]

    def example(self) -> tuple[Recipe, TemplateArrays] | None:
        """The bundle's recipe and its first user's template, once the kiosk has any."""
        try:
            with policy_at_start(self._config) as policy:
                grant = next((grant for grant in policy.grants() if grant.template), None)
                return (policy.recipe, policy.template(grant)) if grant else None
        except EdgesigError as error:
            if error.code in (Code.NO_KEY, Code.NO_BUNDLE):
                return None
            raise

    def _check_sockets(self) -> Finding:
        path = self._config.socket
        try:
            with Client(self._config.admin_socket, ADMIN, PATIENCE_SECONDS) as admin:
                self._status = admin.ask(Status())
            with Client(path, SERVICE, PATIENCE_SECONDS) as service:
                info = service.ask(GetInfo())
        except EdgesigError as error:
            return Finding("socket", str(error), START)
        if VERIFIER not in info.interfaces:
            return Finding("socket", f"{path}: not the verifier's socket", "correct the setting `socket`")
        return Finding("socket", f"{path}: edgesig {info.version} answers")

    def _check_key(self) -> Finding:
        fingerprint = self._status and self._status.fingerprint
        shown = f"; this kiosk's fingerprint is {fingerprint}" if fingerprint else ""
        if not (path := self._key_path):
            return Finding("key", f"there is no key yet{shown}", ADOPT)
        try:
            self._key = load_kiosk_key(path)
        except EdgesigError as error:
            return Finding("key", str(error), ADOPT_AGAIN)
        if isinstance(self._key, SiteKey):
            return Finding(
                "key", f"{path}: the site's key, with which a thief could sign bundles", ADOPT_AGAIN
            )
        return Finding("key", f"{path}: a kiosk key of site {self._key.fingerprint}{shown}")

    def _check_bundle(self) -> Finding:
        if self._key is None:
            return Finding("bundle", "it cannot be opened without the key", "mend the key first")
        try:
            if self._config.bundle:
                with OpenBundle(self._config.bundle, self._key) as bundle:
                    bundle.authenticate()
            with policy_at_start(self._config) as policy:
                read_every_part(policy)
        except EdgesigError as error:
            return Finding("bundle", str(error), PROBLEMS.get(error.code, ("", PUBLISH))[1])
        self._recipe = policy.recipe
        return Finding("bundle", f"intact; method {policy.recipe.method}, users: {policy.user_count}")

    def _check_pen(self) -> Finding:
        """A running daemon holds the pen, and only it knows what its sandbox lets it see."""
        if self._status:
            return _pen(self._status.pen.name, frozenset(self._status.pen.channels))
        if self._config.pen == "none":
            return _pen(None, frozenset())
        try:
            with closing(open_pen(parse_pen(self._config.pen))) as pen:
                if self._recipe:
                    check_channels(self._recipe, pen.channels)
                return _pen(pen.name, pen.channels)
        except PenError as error:
            return _problem(Code.NO_PEN, str(error))
        except EdgesigError as error:
            return _problem(Code.PEN_LACKS_CHANNEL, str(error))

    def _loose_permissions(self) -> Iterator[Finding]:
        config = self._config
        for path, widest_mode, risk in (
            (self._key_path, 0o600, "others can reach the key"),
            (config.state, 0o700, "others can reach the bundle, locks and log"),
            (self._wiring, 0o600, "others can reach the wiring, and any OSDP key in it"),
            (config.socket, 0o660, "any account can ask for verdicts"),
            (config.admin_socket, 0o660, "any account can reach the admin socket"),
        ):
            if path and path.exists() and path.stat().st_mode & ~widest_mode & 0o066:
                remedy = f"sudo chmod {widest_mode:o} {shlex.quote(str(path))}"
                yield Finding("permissions", f"{path}: {risk}", remedy)


def _pen(name: str | None, channels: frozenset[str]) -> Finding:
    described = f"{name}: {', '.join(['position', *sorted(channels)])}"
    return Finding("pen", described if name else "none; only a terminal's own ink can be verified")


def _problem(code: str, text: str) -> Finding:
    subject, remedy = PROBLEMS.get(code, ("daemon", AS_IT_SAYS))
    where, denied, _ = text.partition("permission denied")
    if code == Code.NO_PEN and denied:  # the pen's own advice is for a person at a shell, not for the service
        return Finding(subject, where + denied, ALLOW_PEN)
    return Finding(subject, text, remedy)
