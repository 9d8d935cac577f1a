"""Stands in for the kernel's GPIO chip and keyboards, where there are none, with files in a folder.

`python door_devices.py MODULE ARGUMENTS` runs MODULE with them. As on a Raspberry Pi, an
output keeps its level when its owner dies. `tests.support.virtual_door` works the other end of each wire.
"""

import errno
import fcntl
import os
import runpy
import select
import sys
import time
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import IO

import evdev
import gpiod
from gpiod.line import Direction, Edge, Value

LINES = 32
DEVICES = "EDGESIG_VIRTUAL_DEVICES"  # the variable that names a folder to stand for /dev
LEVELS = "levels"  # a row for each change of an output: line, level, time


def read_rows(descriptor: int) -> list[list[int]]:
    return [[*map(int, row.split())] for row in os.read(descriptor, 1 << 16).splitlines()]


class Chip(AbstractContextManager["Chip"]):
    def __init__(self, path: str) -> None:
        self.folder = Path(path).resolve(strict=True)

    def __exit__(self, *_: object) -> None:
        pass

    def get_info(self) -> SimpleNamespace:
        label = self.folder / "label"
        return SimpleNamespace(num_lines=LINES, label=label.read_text() if label.exists() else "virtual")

    def get_line_info(self, line: int) -> SimpleNamespace:
        try:
            self.claim(line).close()
        except BlockingIOError:
            return SimpleNamespace(used=True)
        return SimpleNamespace(used=False)

    def claim(self, line: int) -> IO[str]:
        with ExitStack() as on_failure:
            claim = on_failure.enter_context((self.folder / f"{line}.claim").open("w"))
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            on_failure.pop_all()
            return claim

    def request_lines(self, config: dict[int, gpiod.LineSettings], *_: object) -> "Lines":
        return Lines(self, config)


class Lines(AbstractContextManager["Lines"]):
    """Inputs take rows of line, level and nanoseconds from the pipe LINE.edges, and rest at LINE.level."""

    def __init__(self, chip: Chip, config: dict[int, gpiod.LineSettings]) -> None:
        self._folder, self._config, self._held = chip.folder, config, ExitStack()
        self._outputs: dict[int, Value] = {}
        self._edges = 0
        for line in config:
            self._held.enter_context(chip.claim(line))
        self.fd, writer = os.pipe()
        self._held.callback(os.close, self.fd)
        self._held.callback(os.close, writer)
        for line in config:
            (self._folder / f"{line}.edges").unlink(missing_ok=True)
            (self._folder / f"{line}.edges").symlink_to(f"/proc/{os.getpid()}/fd/{writer}")
        self.set_values({n: c.output_value for n, c in config.items() if c.direction is Direction.OUTPUT})

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        self._held.close()

    def set_values(self, values: dict[int, Value]) -> None:
        for line, value in values.items():
            if self._outputs.get(line) is not value:
                self._outputs[line] = value
                with (self._folder / LEVELS).open("a") as levels:
                    levels.write(f"{line} {value.value ^ self._config[line].active_low} {time.monotonic()}\n")

    def get_value(self, line: int) -> Value:
        level = self._folder / f"{line}.level"
        return Value((int(level.read_text()) if level.exists() else 1) ^ self._config[line].active_low)

    def wait_edge_events(self, seconds: float) -> bool:
        return bool(select.select([self.fd], [], [], seconds)[0])

    def read_edge_events(self) -> list[gpiod.EdgeEvent]:
        edges, types = [], gpiod.EdgeEvent.Type
        for line, level, nanoseconds in read_rows(self.fd):
            rising = level ^ self._config[line].active_low
            if self._config[line].edge_detection in (Edge.BOTH, Edge.RISING if rising else Edge.FALLING):
                self._edges += 1
                kind = types.RISING_EDGE if rising else types.FALLING_EDGE
                edges.append(gpiod.EdgeEvent(kind.value, nanoseconds, line, self._edges, 0))
        return edges


class Keyboard:
    """Takes rows of seconds, microseconds, type, code and value from a named pipe."""

    def __init__(self, path: str) -> None:
        self.fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def capabilities(self) -> dict[int, list[int]]:
        return {evdev.ecodes.EV_KEY: [evdev.ecodes.KEY_1]}

    def grab(self) -> None:
        fcntl.flock(self.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def read(self) -> list[evdev.InputEvent]:
        if rows := read_rows(self.fd):
            return [evdev.InputEvent(*row) for row in rows]
        raise OSError(errno.ENODEV, "unplugged")

    def close(self) -> None:
        os.close(self.fd)


if __name__ == "__main__":
    vars(gpiod)["Chip"], vars(evdev)["InputDevice"] = Chip, Keyboard
    if devices := os.environ.get(DEVICES):
        from edgesig.door import gpio

        gpio.DEVICES = Path(devices)
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__")
