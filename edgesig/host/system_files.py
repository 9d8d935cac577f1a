"""Puts the kiosk's units, settings and key in their places under /etc."""

import json
import re
import stat
from importlib.resources import files
from pathlib import Path

from edgesig.daemon.config import DEFAULT_CONFIG, DEFAULT_KEY
from edgesig.errors import EdgesigError
from edgesig.private import write_private

UNITS = ("edgesig.socket", "edgesig-admin.socket", "edgesig.service")
CONTROLLERS_GROUP = "edgesig-door"
PLACES = {
    **{unit: f"etc/systemd/system/{unit}" for unit in UNITS},
    "70-edgesig.rules": "etc/udev/rules.d/70-edgesig.rules",
    "edgesig.sysusers.conf": "etc/sysusers.d/edgesig.conf",
}
HIDDEN_BY_SANDBOX = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")
PEN_SETTING = re.compile(r"""^[ \t]*["']?pen["']?[ \t]*=.*$""", re.MULTILINE)
PEN_EXAMPLE = re.compile(r"^#pen =.*$", re.MULTILINE)


def shipped(name: str) -> str:
    return files("edgesig.systemd").joinpath(name).read_text(encoding="utf-8")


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
    def __init__(self, root: Path) -> None:
        self._root = root
        self.settings = root / DEFAULT_CONFIG.relative_to("/")
        self.key = root / DEFAULT_KEY.relative_to("/")

    def install(self, python: Path) -> None:
        """Replaces the units, and keeps the settings and the key."""
        for name, place in PLACES.items():
            _write_public(self._root / place, shipped(name).replace("@PYTHON@", str(python)))
        if not self.settings.exists():
            _write_public(self.settings, shipped("edgesig.toml"))
        if not self.key.exists():
            write_private(self.key, b"")  # systemd starts no service whose credential is missing

    def link_command(self, program: Path) -> None:
        link = self._root / "usr/local/bin/edgesig"
        if link.is_symlink():
            link.unlink()
        if not link.exists():  # pip may have put the program itself there
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(program)

    def set_pen(self, pen: str) -> None:
        """Changes one line, and leaves the owner's other settings and comments."""
        line = f"pen = {json.dumps(pen, ensure_ascii=False)}"
        text = self.settings.read_text(encoding="utf-8-sig")
        old = PEN_SETTING.search(text) or PEN_EXAMPLE.search(text)
        _write_public(
            self.settings, text[: old.start()] + line + text[old.end() :] if old else f"{line}\n{text}"
        )


def _write_public(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_private(path, text.encode())  # whole or not at all, should the power fail
    path.chmod(0o644)
