"""Where the kiosk's units, rules, settings and key lie, with the Debian package or without it."""

import json
import os
import re
import shutil
import stat
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from edgesig.daemon.config import DEFAULT_CONFIG, DEFAULT_KEY
from edgesig.errors import EdgesigError
from edgesig.private import write_private

DAEMON_ACCOUNT = "edgesig"
CONTROLLERS_GROUP = "edgesig-door"
ADMINS_GROUP = "edgesig-admin"
LOGINS_GROUP = "edgesig-relay"
ACCOUNTS = "edgesig.sysusers.conf"

_SHIPPED = sorted(file.name for file in files("edgesig.systemd").iterdir())
UNITS = [name for name in _SHIPPED if name.endswith((".path", ".service", ".socket"))]
SYSTEM_FILES = {  # below /etc, or in the package below /lib
    **{unit: f"systemd/system/{unit}" for unit in UNITS},
    **{name: f"udev/rules.d/{name}" for name in _SHIPPED if name.endswith(".rules")},
    ACCOUNTS: "sysusers.d/edgesig.conf",
}

# The package's services run from the release that `current` links to; packaging/debian/postinst makes each.
PACKAGE_HOME = Path("/usr/lib/edgesig")
PACKAGE_PYTHON = PACKAGE_HOME / "current/bin/python"
PACKAGE_COMMAND = Path("/usr/bin/edgesig")


class SettingsFile(NamedTuple):
    template: str
    owner: str
    mode: int


# The daemon owns the two files that a site may send it. The wiring may hold OSDP keys.
SETTINGS_FILES = {
    DEFAULT_CONFIG.name: SettingsFile("edgesig.toml", DAEMON_ACCOUNT, 0o644),
    "door.toml": SettingsFile("door.toml", DAEMON_ACCOUNT, 0o600),
    "terminal.toml": SettingsFile("edgesig-terminal.toml", "root", 0o644),
}
HIDDEN_BY_SANDBOX = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")
PEN_SETTING = re.compile(r"""^[ \t]*["']?pen["']?[ \t]*=.*$""", re.MULTILINE)
PEN_EXAMPLE = re.compile(r"^#pen =.*$", re.MULTILINE)


def shipped(name: str, python: Path = PACKAGE_PYTHON) -> str:
    text = files("edgesig.systemd").joinpath(name).read_text(encoding="utf-8")
    return text.replace("@PYTHON@", str(python))


def require_within_reach(path: Path) -> None:
    """Refuses a part of the installation that the service could not run."""
    if not re.fullmatch(r"[\w /.+@-]+", str(path)):
        raise EdgesigError(f"{path}: a unit cannot name this path; install edgesig in /opt/edgesig")
    for form in (path, path.resolve()):
        if any(form.is_relative_to(folder) for folder in HIDDEN_BY_SANDBOX):
            raise EdgesigError(f"{form}: the service's sandbox hides it; install edgesig in /opt/edgesig")
        for part in (form, *form.parents):
            if not part.stat().st_mode & stat.S_IXOTH:
                raise EdgesigError(f"{part}: the service's user may not use it; run: chmod -R a+rX {part}")


class SystemFiles:
    def __init__(self, root: Path = Path("/")) -> None:
        self.settings = root / DEFAULT_CONFIG.relative_to("/")
        self.key = root / DEFAULT_KEY.relative_to("/")
        self.command = root / "usr/local/bin/edgesig"
        self.sudo_rule = root / "etc/sudoers.d/edgesig-relay"
        self.current = root / PACKAGE_HOME.relative_to("/") / "current"
        self.local = {name: root / "etc" / place for name, place in SYSTEM_FILES.items()}

    @property
    def changeable(self) -> list[Path]:
        """All that decides which edgesig serves, and how."""
        return [*self.local.values(), self.command, self.sudo_rule, self.current, self.settings, self.key]

    def create_settings(self) -> None:
        """Keeps the ones that exist."""
        for name, (template, _, mode) in SETTINGS_FILES.items():
            if not (path := self.settings.with_name(name)).exists():
                write_file(path, shipped(template).encode(), mode)
        if not self.key.exists():
            write_private(self.key, b"")  # systemd starts no service whose credential is missing

    def hand_over_settings(self) -> None:
        for name, (_, owner, mode) in SETTINGS_FILES.items():
            path = self.settings.with_name(name)
            # Even setting the same owner again counts as a change of wiring, which restarts the door.
            if (path.owner(), stat.S_IMODE(path.stat().st_mode)) != (owner, mode):
                shutil.chown(path, owner)
                path.chmod(mode)

    def use_environment(self, python: Path, program: Path) -> None:
        """Has the services run from a Python environment that pip installed."""
        for name, path in self.local.items():
            write_file(path, shipped(name, python).encode(), 0o644)
        if self.command.is_symlink() or not self.command.exists():  # pip may have put the program there
            write_link(self.command, program)
        self._allow_relay(self.command)

    def use_release(self, release: Path) -> None:
        """Has the services run from a release of the package, under the package's own units."""
        write_link(self.current, release)
        for path in self.local.values():
            if not path.is_symlink():  # a link masks the unit
                path.unlink(missing_ok=True)
        if self.command.is_symlink():  # a sudoers rule may name it
            write_link(self.command, PACKAGE_COMMAND)
        self._allow_relay(PACKAGE_COMMAND, *([self.command] if self.command.is_symlink() else []))

    def _allow_relay(self, *programs: Path) -> None:
        """Lets a workstation's ssh login reach the admin socket, where sudo otherwise wants a password."""
        commands = ", ".join(f"{program} relay" for program in programs)
        write_file(self.sudo_rule, f"%{LOGINS_GROUP} ALL=(root) NOPASSWD: {commands}\n".encode(), 0o440)

    def set_pen(self, pen: str) -> None:
        """Changes one line, and leaves the owner's other settings and comments."""
        line = f"pen = {json.dumps(pen, ensure_ascii=False)}"
        text = self.settings.read_text(encoding="utf-8-sig")
        old = PEN_SETTING.search(text) or PEN_EXAMPLE.search(text)
        text = text[: old.start()] + line + text[old.end() :] if old else f"{line}\n{text}"
        write_file(self.settings, text.encode(), 0o644)


def write_file(path: Path, content: bytes, mode: int) -> None:
    """Whole or not at all, should the power fail."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_private(path, content)
    path.chmod(mode)


def write_link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    new = path.with_name(f".{path.name}.{os.getpid()}")
    new.symlink_to(target)
    new.replace(path)
