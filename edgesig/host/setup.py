"""Makes this machine a kiosk, or changes one. A change that leaves it unable to serve is taken back."""

import os
import shutil
import sys
import sysconfig
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import edgesig
from edgesig.bundle.keys import SiteKey, load_kiosk_key
from edgesig.bundle.reader import OpenBundle
from edgesig.daemon.bundles import ADOPTED_KEY
from edgesig.daemon.config import Config, load_config
from edgesig.daemon.state import database
from edgesig.door.settings import DEFAULT_DOOR_CONFIG, load_settings
from edgesig.errors import Code, EdgesigError
from edgesig.host import services
from edgesig.host.checkup import PATIENCE_SECONDS, key_in_use
from edgesig.host.safeguards import Safeguards
from edgesig.host.services import COUNTER_UNITS, DAEMON, DOOR, SOCKETS, TERMINAL, systemctl
from edgesig.host.system_files import (
    ADMINS_GROUP,
    CONTROLLERS_GROUP,
    LOGINS_GROUP,
    PACKAGE_HOME,
    UNITS,
    SystemFiles,
    require_within_reach,
    shipped,
)
from edgesig.host.way_back import SavedFiles, SavedState
from edgesig.private import write_private
from edgesig.protocol.admin import Installed, KioskStatus, Status
from edgesig.protocol.client import Client
from edgesig.protocol.varlink import ADMIN, DEFAULT_SOCKET, admin_socket_of
from firmware_io.spec import parse_pen

ADMIN_SOCKET = admin_socket_of(DEFAULT_SOCKET)  # the units' own, whatever the settings say
IDLE_SECONDS = 45  # longer than an attempt waits for ink
PEN_SECONDS = 15  # a serial pad takes a while to answer
PEN_PROBLEMS = (Code.NO_PEN, Code.PEN_LACKS_CHANNEL)


@dataclass(frozen=True)
class Changes:
    key: Path | None = None
    bundle: Path | None = None
    pen: str | None = None
    controllers: Sequence[str] = ()
    logins: Sequence[str] = ()
    terminal: bool = False
    disown: bool = False
    from_package: bool = False  # dpkg has unpacked this edgesig, and it is to take over


@dataclass(frozen=True)
class SetupResult:
    status: KioskStatus | None = None  # None if the daemon is switched off, or the machine is not booted
    installed: Installed | None = None


def set_up(changes: Changes, tell: Callable[[str], None]) -> SetupResult:
    # Whatever can be refused is refused before anything changes.
    if changes.pen is not None:
        parse_pen(changes.pen)
    new_key = _key_that_opens(changes.bundle, changes.key) if changes.key and changes.bundle else None
    _require_machine(changes)
    config = load_config(None)
    if changes.bundle and not changes.key:
        if not (key := key_in_use(config)):
            raise EdgesigError(f"{changes.bundle}: this kiosk has no key yet; add --key KEY.kiosk")
        _key_that_opens(changes.bundle, key)

    os.umask(0o022)
    try:
        return _Setup(changes, config, tell).run(b"" if changes.disown else new_key)
    finally:
        os.sync()  # people pull the plug as soon as it works


class _Setup:
    def __init__(self, changes: Changes, config: Config, tell: Callable[[str], None]) -> None:
        self._changes, self._config, self._tell = changes, config, tell
        self._files = SystemFiles()
        self._adopted_key = config.state / ADOPTED_KEY
        self._running = services.active(UNITS) if services.is_booted() else []
        self._before = self._status() if SOCKETS[0] in self._running else None
        self._companions = [unit for unit in (DOOR, TERMINAL) if unit in self._running]
        self._wanted = self._wanted_units()

    def run(self, new_key: bytes | None) -> SetupResult:
        # What served before must serve after, unless the point is to serve something else.
        must_serve = (
            bool(self._before and self._before.bundle) and new_key is None and not self._changes.bundle
        )
        if self._changes.from_package and must_serve:
            self._check_first()
        services.create_accounts()
        for account in self._changes.controllers:
            services.add_to_group(account, CONTROLLERS_GROUP)
        for account in self._logins():
            services.add_to_group(account, LOGINS_GROUP)
            self._tell(f"A workstation that logs in as {account} may administer this kiosk.")
        self._files.create_settings()
        if services.is_booted() and DAEMON in self._wanted:
            outcome = self._switch(new_key, must_serve)
        else:
            self._write_files(new_key)
            outcome = SetupResult()
        systemctl("reenable", self._wanted)  # the links may name units that have moved
        for advice in Safeguards().apply():
            self._tell(advice)
        return outcome

    def _logins(self) -> list[str]:
        """Whoever sets up a new kiosk through sudo will adopt it under that login. An upgrade adds nobody."""
        installer = os.environ.get("SUDO_USER", "root")
        # In an image's chroot, that is an account of the machine outside.
        if self._files.settings.exists() or installer == "root" or not _has_account(installer):
            return [*self._changes.logins]
        return [*self._changes.logins, installer]

    def _wanted_units(self) -> list[str]:
        """An upgrade leaves off what the owner has switched off. The units it replaces lie in /etc."""
        on = services.enabled(UNITS)
        replaced = [unit for unit in UNITS if self._changes.from_package and self._files.local[unit].exists()]
        unasked = [*replaced, *([] if self._changes.terminal else COUNTER_UNITS)]
        return [
            unit for unit in UNITS if "[Install]" in shipped(unit) and (unit in on or unit not in unasked)
        ]

    def _check_first(self) -> None:
        assert self._before
        self._tell("Checking that the new version opens this kiosk's bundle.")
        try:
            services.check_daemon()
            if DOOR in self._running:
                load_settings(DEFAULT_DOOR_CONFIG)
        except EdgesigError as error:
            raise self._refusal(error) from None

    def _switch(self, new_key: bytes | None, must_serve: bool) -> SetupResult:
        saved_files, saved_state = SavedFiles([*self._files.changeable, self._adopted_key]), None
        restarted = False
        with ExitStack() as stack:
            try:
                self._write_files(new_key)
                services.reload_units_and_rules()
                self._await_idle()
                if must_serve and self._changes.from_package:
                    saved_state = stack.enter_context(
                        closing(SavedState(self._config.state / database.FILE_NAME))
                    )
                restarted = True
                return self._restart(must_serve)
            except BaseException as error:
                saved_files.restore()
                services.reload_units_and_rules()
                if restarted:
                    self._restart_as_before(saved_state)
                if isinstance(error, EdgesigError):
                    raise self._refusal(error) from None
                raise

    def _write_files(self, new_key: bytes | None) -> None:
        if self._changes.from_package:
            self._files.use_release(Path(sys.prefix).resolve())
        elif not _is_packaged():
            self._files.use_environment(Path(sys.executable), Path(sysconfig.get_path("scripts"), "edgesig"))
        if self._changes.pen is not None:
            self._files.set_pen(self._changes.pen)
        self._files.hand_over_settings()
        if new_key is not None:
            write_private(self._files.key, new_key)
            self._adopted_key.unlink(missing_ok=True)

    def _await_idle(self) -> None:
        deadline = time.monotonic() + IDLE_SECONDS
        if self._before and self._pen_is_busy():
            self._tell("Waiting for the signature in progress.")
            while self._pen_is_busy() and time.monotonic() < deadline:
                time.sleep(0.2)

    def _pen_is_busy(self) -> bool:
        return bool((status := self._status()) and status.pen.busy)

    def _restart(self, must_serve: bool) -> SetupResult:
        """The sockets are left open if they work, so that calls wait for the new daemon."""
        sockets_work = self._before and DEFAULT_SOCKET.exists()
        systemctl("start" if sockets_work else "restart", SOCKETS)
        shutil.chown(ADMIN_SOCKET, group=ADMINS_GROUP)  # an open socket keeps what an earlier unit gave it
        ADMIN_SOCKET.chmod(0o660)
        services.restart(DAEMON)
        with Client(ADMIN_SOCKET, ADMIN) as admin:
            deadline = time.monotonic() + PEN_SECONDS
            while must_serve and (problem := self._new_problem(admin.ask(Status()))):
                if problem.code != Code.NO_PEN or time.monotonic() > deadline:
                    raise problem
                time.sleep(0.5)
        for unit in self._companions:
            services.restart(unit)
        systemctl("start", [unit for unit in self._wanted if unit not in self._running], wait=False)

        with Client(ADMIN_SOCKET, ADMIN) as admin:
            installed = None
            if bundle := self._changes.bundle:  # last, because it cannot be taken back
                admin.introduce()
                with bundle.open("rb") as stream:
                    installed = admin.install(stream, str(bundle))
            return SetupResult(admin.ask(Status()), installed)

    def _new_problem(self, status: KioskStatus) -> EdgesigError | None:
        assert self._before
        pen_counts = self._before.pen.name and self._changes.from_package
        for problem in status.faults:
            if problem.text not in self._before.problems and (pen_counts or problem.code not in PEN_PROBLEMS):
                return EdgesigError(problem.text, problem.code)
        return None

    def _restart_as_before(self, state: SavedState | None) -> None:
        systemctl("stop", [DAEMON, *([] if SOCKETS[0] in self._running else SOCKETS)])
        if state:
            state.undo_migration()
        if SOCKETS[0] in self._running:
            systemctl("restart", [DAEMON, *self._companions])

    def _refusal(self, error: EdgesigError) -> EdgesigError:
        if self._before and self._changes.from_package:
            return EdgesigError(f"{error}. The new version cannot serve, so {self._before.version} goes on")
        return error

    def _status(self) -> KioskStatus | None:
        with suppress(EdgesigError), Client(ADMIN_SOCKET, ADMIN, PATIENCE_SECONDS) as admin:
            return admin.ask(Status())
        return None


def _key_that_opens(bundle: Path, key_path: Path) -> bytes:
    """The kiosk key's file. Given the site's key, only the part that this door needs."""
    key = load_kiosk_key(key_path)
    with OpenBundle(bundle, key) as opened:
        opened.authenticate()
        return (key.kiosk_key(opened.door) if isinstance(key, SiteKey) else key).to_text().encode()


def _is_packaged() -> bool:
    return Path(sys.prefix).resolve().parent == PACKAGE_HOME


def _require_machine(changes: Changes) -> None:
    if not (services.is_booted() or changes.from_package):
        raise EdgesigError(
            "setup needs a machine that runs systemd; elsewhere, start `edgesig serve` yourself"
        )
    if os.geteuid() != 0:
        raise EdgesigError("setup changes /etc; run it with sudo")
    if changes.from_package != _is_packaged() and not (_is_packaged() and SystemFiles().current.exists()):
        raise EdgesigError("the package has not taken over; run: sudo dpkg --configure edgesig")
    for path in (sys.executable, Path(edgesig.__file__).parent):
        require_within_reach(Path(path))
    for account in (*changes.controllers, *changes.logins):
        if not _has_account(account):
            raise EdgesigError(f"{account}: this machine has no such account")


def _has_account(name: str) -> bool:
    import pwd  # Windows has none

    try:
        pwd.getpwnam(name)
    except KeyError:
        return False
    return True
