"""Turns off what a dead controller left on: systemd runs this module however the service ended.

The kernel frees a dead process's lines but promises no level, and a Raspberry Pi's keeps the last one.
The lines come from the controller's own record, since the settings may have been edited meanwhile.
It imports little, because the door is unlocked while it loads.
"""

import json
import os
from pathlib import Path

from edgesig.door import gpio

RECORD = "outputs.json"


def runtime_file(name: str) -> Path | None:
    """In the folder that systemd keeps from the service's start until it has cleaned up after it."""
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder, name) if folder else None


def record_outputs(chip: Path, active_levels: dict[int, str]) -> None:
    if record := runtime_file(RECORD):
        record.write_text(json.dumps([str(chip), list(active_levels.items())]))


def turn_off() -> None:
    if (record := runtime_file(RECORD)) and record.exists():
        chip, lines = json.loads(record.read_text())
        gpio.request(Path(chip), {line: gpio.output(active) for line, active in lines}).release()


if __name__ == "__main__":
    turn_off()
