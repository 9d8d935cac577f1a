"""The kiosk's services, accounts and devices, through systemd's own programs."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.host.system_files import ACCOUNTS, DAEMON_ACCOUNT, shipped

DAEMON = "edgesig.service"
SOCKETS = ["edgesig.socket", "edgesig-admin.socket"]
DOOR = "edgesig-door.service"
TERMINAL = "edgesig-terminal.service"
COUNTER_UNITS = ["edgesig-terminal.socket", TERMINAL]


def is_booted() -> bool:
    """False in a chroot or a container, and while an image is built."""
    return Path("/run/systemd/system").is_dir()


def systemctl(verb: str, units: Sequence[str], wait: bool = True) -> None:
    if units:
        _run("systemctl", *([] if wait else ["--no-block"]), verb, *units)


def restart(unit: str) -> None:
    """A failure is told in the service's own last words, if it had any."""
    since = f"--since=@{time.time():.6f}"
    try:
        systemctl("restart", [unit])
    except EdgesigError:
        _run("journalctl", "--sync")
        said = _run("journalctl", "--quiet", since, "--lines=1", "--output=cat", f"_SYSTEMD_UNIT={unit}")
        cause = said.strip().removeprefix("edgesig: ") or "it gave no cause"
        raise EdgesigError(
            f"{unit} does not start: {cause}; there is more in: journalctl -u {unit}"
        ) from None


def active(units: Iterable[str]) -> list[str]:
    return [unit for unit in units if _holds("is-active", unit)]


def enabled(units: Iterable[str]) -> list[str]:
    return [unit for unit in units if _holds("is-enabled", unit)]


def create_accounts() -> None:
    _run("systemd-sysusers", "-", text=shipped(ACCOUNTS))


def add_to_group(account: str, group: str) -> None:
    _run("usermod", "--append", "--groups", group, "--", account)


def reload_manager() -> None:
    _run("systemctl", "daemon-reload")


def watchdog_seconds() -> float:
    """The time-out in force, whichever file set it, or 0."""
    span = _run("systemctl", "show", "--value", "--property=RuntimeWatchdogUSec")
    units = {"h": 3600, "min": 60, "s": 1, "ms": 0.001}
    return sum(float(count) * units[unit] for count, unit in re.findall(r"([\d.]+)(h|min|ms|s)", span))


def reload_units_and_rules() -> None:
    """Sockets stay open throughout."""
    reload_manager()
    for node in Path("/dev/input").glob("event*"):
        if node.owner() == DAEMON_ACCOUNT:
            os.chown(node, 0, -1)  # udev takes back nothing that an earlier rule gave
    _run("udevadm", "control", "--reload")
    kinds = ("input", "hidraw", "gpio")
    _run("udevadm", "trigger", "--settle", *(f"--subsystem-match={kind}" for kind in kinds))


def check_daemon() -> None:
    """Raises unless this edgesig could serve the kiosk's key, bundle and state. It changes nothing."""
    done = subprocess.run(
        [sys.executable, "-I", "-m", "edgesig", "serve", "--check"], capture_output=True, text=True
    )
    if done.returncode:
        *_, cause = [f"exit status {done.returncode}", *done.stderr.splitlines()]
        raise EdgesigError(cause.removeprefix("edgesig: "))


def _holds(question: str, unit: str) -> bool:
    return subprocess.run(["systemctl", "--quiet", question, unit], capture_output=True).returncode == 0


def _run(*arguments: str, text: str = "") -> str:
    done = subprocess.run(arguments, input=text, capture_output=True, text=True)
    if done.returncode:
        raise EdgesigError(f"`{' '.join(arguments)}` failed: {' '.join(done.stderr.split())}")
    return done.stdout
