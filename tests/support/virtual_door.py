"""The real door controller in a process of its own, on virtual wires."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self

from evdev import ecodes

from edgesig.demo.kiosk import wait_until
from edgesig.door.checkup import CONDITIONS
from tests.support import door_devices
from tests.support.door_devices import DEVICES, LEVELS

PULSE_NANOSECONDS, BIT_NANOSECONDS = 50_000, 2_000_000


class VirtualKeyboard:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.plug()

    def plug(self) -> None:
        os.mkfifo(plugged := self.path.with_suffix(".new"))
        self._wire = os.fdopen(os.open(plugged, os.O_RDWR), "w")
        plugged.replace(self.path)

    def unplug(self) -> None:
        self.path.unlink(missing_ok=True)
        self._wire.close()

    def type(self, text: str, end: str = "\n") -> None:
        codes = [ecodes.ecodes[f"KEY_{'ENTER' if key == chr(10) else key}"] for key in text + end]
        stamp = "{} {}".format(*divmod(time.time_ns() // 1000, 10**6))
        self._wire.write(
            "".join(f"{stamp} {ecodes.EV_KEY} {code} {down}\n" for code in codes for down in (1, 0))
        )
        self._wire.flush()


class VirtualDoor:
    """A context, to `configure` and `start` it. Settings may name the devices `usb` and `keys`."""

    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="edgesig-door-")
        self.folder = Path(self._temporary.name)
        self.config = self.folder / "door.toml"
        self.usb, self.keys = VirtualKeyboard(self.folder / "usb"), VirtualKeyboard(self.folder / "keys")
        self.processes: list[subprocess.Popen[str]] = []
        (self.folder / LEVELS).touch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            with process:
                process.kill()
        self.usb.unplug()
        self.keys.unplug()
        self._temporary.cleanup()

    @property
    def output(self) -> str:
        return (self.folder / "output").read_text()

    @property
    def conditions(self) -> dict[str, str | None]:
        path = self.folder / CONDITIONS
        return json.loads(path.read_text())[1] if path.exists() else {}

    def configure(self, socket: Path, settings: str) -> None:
        self.config.write_text(f'socket = "{socket}"\nchip = "."\n{settings}')

    def launch(self, *arguments: str, module: str = "edgesig", **environment: str) -> "subprocess.Popen[str]":
        with (self.folder / "output").open("a") as output:
            process = subprocess.Popen(
                [sys.executable, "-P", door_devices.__file__, module, *arguments],
                env=os.environ
                | dict.fromkeys(["RUNTIME_DIRECTORY", DEVICES], str(self.folder))
                | environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                text=True,
            )
        self.processes.append(process)
        return process

    def start(self, *ready: str, **environment: str) -> "subprocess.Popen[str]":
        """Starts the controller, and waits until the parts in `ready` are."""
        (self.folder / CONDITIONS).unlink(missing_ok=True)
        process = self.launch("door", "--config", str(self.config), **environment)
        wait_until(lambda: process.poll() is not None or (self.conditions and self.is_ready(*ready)))
        if process.poll() is not None:
            raise ChildProcessError(self.output)
        return process

    def is_ready(self, *parts: str) -> bool:
        return all(self.conditions.get(part, "unknown") is None for part in parts)

    def changes(self, line: int) -> list[tuple[int, float]]:
        """Each level that an output has been given, and when."""
        rows = [row.split() for row in (self.folder / LEVELS).read_text().splitlines()]
        return [(int(level), float(when)) for number, level, when in rows if int(number) == line]

    def levels(self, line: int) -> list[int]:
        return [level for level, _ in self.changes(line)]

    def drive(self, line: int, level: int) -> None:
        (self.folder / f"{line}.level").write_text(str(level))
        if (wire := self.folder / f"{line}.edges").exists():
            wire.write_text(f"{line} {level} {time.monotonic_ns()}\n")

    def send_wiegand(self, d0: int, d1: int, frame: str) -> None:
        """Sends the frame at once, stamped as it would have been had it begun now."""
        start, rows = time.monotonic_ns(), ""
        for index, bit in enumerate(frame):
            line, fall = (d0, d1)[int(bit)], start + index * BIT_NANOSECONDS
            rows += f"{line} 0 {fall}\n{line} 1 {fall + PULSE_NANOSECONDS}\n"
        (self.folder / f"{d0}.edges").write_text(rows)
        time.sleep(len(frame) * BIT_NANOSECONDS / 1e9 + 0.05)
