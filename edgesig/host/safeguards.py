"""The system's own settings that keep a door locked through a crash or a hang, and secrets out of swap.

`setup` applies them, `doctor` checks them, and systemd runs this module whenever the wiring changes.
"""

import re
import stat
from collections.abc import Iterator
from pathlib import Path

from edgesig.door.settings import DEFAULT_DOOR_CONFIG, MOVE_THE_RELAY, NoDoorError, Relay, load_settings
from edgesig.errors import EdgesigError
from edgesig.host import services
from edgesig.host.system_files import SystemFiles, write_file

WATCHDOG_SECONDS = 15  # the longest that a Pi's hardware counts
WATCHDOG_SETTINGS = f"""\
# Written by edgesig: restarts a hung machine, which could otherwise hold its door unlocked.
[Manager]
RuntimeWatchdogSec={WATCHDOG_SECONDS}
"""
BEGIN, END = "# Begin edgesig: it rewrites these lines from door.toml", "# End edgesig"  # as in postrm
OUR_LINES = re.compile(rf"^{BEGIN}\r?\n.*?^{END}\r?\n?", re.MULTILINE | re.DOTALL)
MEMORY_CONTROL = "cgroup_enable=memory"
SET_UP = "sudo edgesig setup"
REBOOT = "sudo reboot"

Finding = tuple[str, str, str | None]  # subject, text, and the remedy unless all is well


class Safeguards:
    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root
        self._wiring = root / DEFAULT_DOOR_CONFIG.relative_to("/")
        # The name sorts after Raspberry Pi OS's 40-rpi-enable-watchdog.conf, which asks for 60 s.
        self._watchdog = root / "etc/systemd/system.conf.d/90-edgesig.conf"
        self._boot_config = root / "boot/firmware/config.txt"
        self._kernel_options = root / "boot/firmware/cmdline.txt"

    def apply(self) -> list[str]:
        """Gives what the owner has yet to do."""
        try:
            changed = [_rewrite(path, text) for path, text in self._wanted_files().items()]
        except OSError as error:
            return [f"{error.filename}: {error.strerror}; make it writable, then run: {SET_UP}"]
        if any(changed) and services.is_booted():
            services.reload_manager()
        if any(changed) and self._boot_config.exists():
            return [f"The Pi's boot settings have changed. To put them in force: {REBOOT}"]
        return []

    def findings(self) -> Iterator[Finding]:
        unwritten = [path for path, text in self._wanted_files().items() if _read(path) != text]
        if self._has_swap():
            yield self._check_swap(self._kernel_options in unwritten)
        try:
            if (relay := self._relay()) is None:
                return
        except EdgesigError:
            return  # the door's own check tells of it
        yield self._check_watchdog(self._watchdog in unwritten)
        if self._boot_config.exists():
            yield self._check_boot(relay, self._boot_config in unwritten)

    def _relay(self) -> Relay | None:
        try:
            return load_settings(self._wiring).relay
        except (FileNotFoundError, NoDoorError):
            return None

    def _wanted_files(self) -> dict[Path, str]:
        wanted = {}
        if (options := _read(self._kernel_options).split()) and MEMORY_CONTROL not in options:
            wanted[self._kernel_options] = " ".join([*options, MEMORY_CONTROL]) + "\n"
        try:
            relay = self._relay()
        except EdgesigError:
            return wanted  # the relay is still wired as it was before the file went wrong
        if relay:
            wanted[self._watchdog] = WATCHDOG_SETTINGS
        if self._boot_config.exists():
            wanted[self._boot_config] = _boot_config_for(relay, _read(self._boot_config))
        return wanted

    def _has_swap(self) -> bool:
        return len(_read(self._root / "proc/swaps").splitlines()) > 1

    def _check_swap(self, unwritten: bool) -> Finding:
        if "memory" in _read(self._root / "sys/fs/cgroup/cgroup.controllers").split():
            return "swap", "the services are kept out of it", None
        remedy = f"{SET_UP}; {REBOOT}" if unwritten else REBOOT
        if not self._kernel_options.exists():
            remedy = "switch swap off, or boot with the kernel's memory controller on"
        return "swap", "ink, keys and PINs can be written to it", remedy

    def _check_watchdog(self, unwritten: bool) -> Finding:
        risk = "a hung machine can hold the door unlocked"
        if not (self._root / "dev/watchdog").exists():
            return "watchdog", f"there is none, so {risk}", "load this board's watchdog driver, or softdog"
        if 0 < (seconds := services.watchdog_seconds()) <= WATCHDOG_SECONDS:
            return "watchdog", f"it restarts a hung machine after {seconds:g} s", None
        overruled = f"take out the RuntimeWatchdogSec that overrules {self._watchdog}, then: {REBOOT}"
        text = f"{risk} for {seconds:g} s" if seconds else f"it is off, so {risk}"
        return "watchdog", text, SET_UP if unwritten else overruled

    def _check_boot(self, relay: Relay, unwritten: bool) -> Finding:
        if relay.problem_on_a_pi:
            return "boot", relay.problem_on_a_pi, MOVE_THE_RELAY
        if unwritten:
            text = f"{self._boot_config} does not keep the relay off at boot and after a crash"
            return "boot", text, f"{SET_UP}; {REBOOT}"
        # Every Pi has both drivers, and strict_gpiod changes only the one that it uses.
        keeps_levels = self._root.glob("sys/module/pinctrl_*/parameters/persist_gpio_outputs")
        if {_read(path).strip() for path in keeps_levels} == {"Y"}:
            return "boot", "strict_gpiod is not in force yet, so a line keeps its level after a crash", REBOOT
        return "boot", "the relay is off at boot and after a crash", None


def _boot_config_for(relay: Relay | None, text: str) -> str:
    """Our lines go last, so that they overrule earlier ones, and [all] ends any section for one model."""
    text = OUR_LINES.sub("", text)
    if relay is None:
        return text
    level = "dl,pd" if relay.active == "high" else "dh,pu"
    lines = [text.rstrip("\n"), BEGIN, "[all]", "dtparam=strict_gpiod", f"gpio={relay.line}=op,{level}", END]
    return "\n".join(lines) + "\n"


def _read(path: Path) -> str:
    """Latin-1 keeps every byte of the owner's lines as it is."""
    return path.read_bytes().decode("latin-1") if path.exists() else ""


def _rewrite(path: Path, text: str) -> bool:
    if _read(path) == text:
        return False
    write_file(path, text.encode("latin-1"), stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644)
    return True


if __name__ == "__main__":
    SystemFiles().hand_over_settings()
    for advice in Safeguards().apply():
        print(advice)
