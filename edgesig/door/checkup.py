"""What `edgesig doctor` looks at of a door. It moves no line."""

import asyncio
import json
import zlib
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path

from edgesig.door import gpio
from edgesig.door.leftovers import runtime_file
from edgesig.door.panel import Panel
from edgesig.door.readers.watching import readings
from edgesig.door.settings import DEFAULT_DOOR_CONFIG, DoorSettings, NoDoorError, load_settings
from edgesig.door.signals import Signal
from edgesig.errors import EdgesigError
from edgesig.private import write_private

SERVICE_FOLDER = Path("/run/edgesig-door")
CONDITIONS = "conditions.json"
RESTART = "sudo systemctl restart edgesig-door"

Finding = tuple[str, str, str | None]  # subject, text, and the remedy unless all is well


def publish_conditions(settings: DoorSettings, problems: Mapping[str, str | None]) -> None:
    """A running controller holds its devices, and only it knows what its sandbox lets it see."""
    if path := runtime_file(CONDITIONS):
        write_private(path, json.dumps([_checksum(settings), problems]).encode())


def check_door(path: Path = DEFAULT_DOOR_CONFIG, service_folder: Path = SERVICE_FOLDER) -> list[Finding]:
    """Empty if no door is set up."""
    try:
        settings = load_settings(path)
    except (FileNotFoundError, NoDoorError):
        return []
    except EdgesigError as error:
        return [("door", str(error), f"correct it, then: {RESTART}")]
    try:
        checksum, problems = json.loads((service_folder / CONDITIONS).read_text())
    except FileNotFoundError:
        remedy = f"{RESTART}; if that fails, the cause is in: journalctl -u edgesig-door"
        return [
            ("door", "the controller is not running", remedy),
            *_findings(settings, probe(settings), path),
        ]
    if checksum != _checksum(settings):
        return [("door", f"{path} has changed since the controller started", RESTART)]
    if problem := problems.get("daemon"):
        service: Finding = ("door", f"it cannot use the daemon: {problem}", "mend the daemon first")
    else:
        service = ("door", "the controller is running", None)
    held = dict.fromkeys(settings.outputs | settings.contacts)  # it would not run without them
    return [service, *_findings(settings, held | problems, path)]


def probe(settings: DoorSettings) -> dict[str, str | None]:
    """Each part's problem, or None."""

    async def connect_all() -> dict[str, str | None]:
        streams = {name: readings(r, settings, lambda: Signal.IDLE) for name, r in settings.readers.items()}
        if settings.panel:
            streams["panel"] = Panel(settings.panel).serve()
        return dict(zip(streams, await asyncio.gather(*map(_connect, streams.values())), strict=True))

    problems = asyncio.run(connect_all())
    for name, line in (settings.outputs | settings.contacts).items():
        try:
            gpio.check_free(gpio.find_chip(settings.chip), line.line)
            problems[name] = None
        except EdgesigError as error:
            problems[name] = str(error)
    return problems


async def _connect(stream: AsyncIterator[object]) -> str | None:
    try:
        await anext(stream)
    except EdgesigError as error:
        return str(error)
    return None


def _findings(settings: DoorSettings, problems: Mapping[str, str | None], path: Path) -> Iterator[Finding]:
    for name, part in settings.parts.items():
        if problem := problems.get(name, "still connecting"):
            yield name, problem, f"check its wiring, and its settings in {path}"
        else:
            yield name, str(part), None


def _checksum(settings: DoorSettings) -> int:
    return zlib.crc32(repr(settings).encode())
