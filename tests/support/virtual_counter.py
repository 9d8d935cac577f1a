"""The real terminal in a process of its own, and a signature as the events that Chromium would be sent."""

import asyncio
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink

PATIENCE = 60
PIXELS_PER_MM = 96 / 25.4
MARGIN = 10  # pixels

Json = dict[str, Any]


class VirtualCounter:
    """`options` are those of `edgesig terminal`. A restart keeps the port."""

    def __init__(self, socket: Path, state: Path, *options: str | Path) -> None:
        self.state = state
        self.port = 0
        self._options = ["--socket", socket, "--state", state, *options]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        command = [sys.executable, "-m", "edgesig", "terminal", "--port", str(self.port), *self._options]
        self.process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        with self.process.stdout as printed:
            lines = [printed.readline().split() for _ in range(3)]
        if not all(lines):
            raise EdgesigError(f"the terminal ended with status {self.process.wait()}")
        self.addresses = {role.lower(): address for role, address in lines}
        self.port = urlsplit(self.addresses["till"]).port or 0

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def call(
        self, role: str, method: str, path: str, body: object = None, **headers: str
    ) -> tuple[int, Json]:
        """With the secret of `role`. A body of bytes goes as it is."""
        address = urlsplit(self.addresses[role])
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection = HTTPConnection(address.netloc, timeout=PATIENCE)
        try:
            connection.request(
                method, path, content, {"Authorization": f"Bearer {address.fragment}"} | headers
            )
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "{}")
        finally:
            connection.close()


def pointer_events(
    ink: Ink, box: Mapping[str, float], start: float, pointer: str = "pen", scale: float | None = None
) -> Iterator[tuple[str, Json]]:
    """DevTools commands that write `ink` in `box`, filling it unless `scale` gives pixels per unit.

    Each carries its own time, from `start` in the epoch, so the machine's speed does not matter.
    """
    x, y = (ink.column(axis)[ink.down] for axis in "xy")
    room = (
        (box["width"] - 2 * MARGIN) / (x.max() - x.min()),
        (box["height"] - 2 * MARGIN) / (y.max() - y.min()),
    )
    scale = scale or min(room)
    samples = ink.samples()
    was_down = False
    for sample in [*samples, samples[-1]._replace(t=samples[-1].t + 0.01, down=False)]:
        place = {
            "x": float(box["x"] + MARGIN + (sample.x - x.min()) * scale),
            "y": float(box["y"] + MARGIN + (sample.y - y.min()) * scale),
        }
        when = {"timestamp": start + sample.t - samples[0].t}
        if (sample.down or was_down) and pointer == "touch":
            kind = "touchMove" if sample.down == was_down else "touchStart" if sample.down else "touchEnd"
            yield "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [place | {"id": 0}], **when}
        elif sample.down or was_down:
            kind = (
                "mouseMoved"
                if sample.down == was_down
                else "mousePressed"
                if sample.down
                else "mouseReleased"
            )
            force = sample.pressure if pointer == "pen" and sample.pressure is not None else 0.5
            press = {"button": "left", "buttons": int(sample.down), "force": force}
            yield "Input.dispatchMouseEvent", {"type": kind, "pointerType": pointer, **place, **press, **when}
        was_down = sample.down


def send_together(devtools: Any, commands: Iterable[tuple[str, Json]]) -> None:
    """Through Playwright's CDPSession. Its public `send` waits for each, and nothing would be coalesced."""

    async def send() -> None:
        await asyncio.gather(
            *(devtools._impl_obj.send(name, timeout=None, params=given) for name, given in commands)
        )

    devtools._sync(send())
