"""A device that was found without being opened."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from firmware_io.errors import PenError
from firmware_io.spec import PenSpec

SIGNATURE_PAD, PEN, TOUCH_PANEL, SERIAL_PORT = "signature pad", "pen", "touch panel", "serial port"


class Found(NamedTuple):
    pen: str | None  # its PEN string; None if it cannot be read, or for a serial port, which may have any pad
    kind: str  # one of the four above
    name: str
    path: str
    problem: str | None  # why this user cannot open it

    def spec(self, auto: PenSpec) -> PenSpec:
        """This device with the options that were given to `auto`. PenError if it cannot be opened."""
        if self.problem or not self.pen:
            raise PenError(f"{self.pen or auto} ({self.name}): {self.problem}")
        return replace(auto, kind=self.pen.partition(":")[0], path=self.path)


def access_problem(node: Path, access: int) -> str | None:
    if os.access(node, access):
        return None
    try:
        group = node.group()
    except FileNotFoundError:
        return f"{node} is missing, or hidden by a container or sandbox"
    except KeyError:
        group = str(node.stat().st_gid)
    if group == "root":
        return f"permission denied; use sudo, or a udev rule that lets you open {node}"
    return f"permission denied; run `sudo usermod -aG {group} $USER` and log in again"
