"""The real door controller and daemon: from `match` on the socket to the relay's line, and its memory.

The GPIO chip is a file, so the time lacks the one ioctl that a real chip takes.
"""

import os
import socket
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.door.turns import REPEAT_SECONDS
from tests.support.bundles import make_bundle
from tests.support.virtual_door import VirtualDoor

VISITS = 20
RELAY, GREEN = 17, 27
EVERY_READER = f"""
reader = [
    {{kind = "keyboard", device = "usb"}},
    {{kind = "keypad", device = "keys"}},
    {{kind = "wiegand", d0 = 23, d1 = 24}},
    {{kind = "osdp", port = "bus", key = "{"5a" * 16}"}},
]
relay = {{line = {RELAY}, active = "high", seconds = 0.1}}
green = {{line = {GREEN}, active = "high"}}
sensor = {{line = 6, open = "low"}}
"""


class Tap:
    """Sits between controller and daemon, and notes the time just before it hands on each `match`."""

    def __init__(self, path, daemon):
        self.matches, self.prompts = [], 0
        self.listener = socket.create_server(str(path), family=socket.AF_UNIX)
        threading.Thread(target=self._accept, args=[str(daemon)], daemon=True).start()

    def _accept(self, daemon):
        with suppress(OSError):
            while True:
                threading.Thread(
                    target=self._carry, args=[self.listener.accept()[0], daemon], daemon=True
                ).start()

    def _carry(self, controller, path):
        with suppress(OSError), controller, socket.socket(socket.AF_UNIX) as daemon:
            daemon.connect(path)
            daemon.sendall(controller.recv(1 << 16))
            daemon.shutdown(socket.SHUT_WR)
            while data := daemon.recv(1 << 16):
                self.prompts += b'"state":"ready"' in data
                if b'"state":"match"' in data:
                    self.matches.append(time.monotonic())
                controller.sendall(data)


def measure(writers, folder, visits=VISITS):
    site, writer = make_bundle(folder, {"42": 1}), GeneratedWriter(1)
    with VirtualKiosk(site.bundle, site.kiosk_key) as kiosk, VirtualDoor() as door:
        tap, (bus, port) = Tap(door.folder / "tap", kiosk.socket), os.openpty()
        (door.folder / "bus").symlink_to(os.ttyname(port))  # nobody answers, but it is served all the same
        door.configure(door.folder / "tap", EVERY_READER)
        controller = door.start("daemon", "reader 1")
        for visit in range(visits):
            time.sleep(REPEAT_SECONDS)  # or the badge would seem to have lain there
            door.usb.type("42")
            wait_until(lambda visit=visit: tap.prompts > visit)
            kiosk.play(writer.genuine(5 + visit))
            wait_until(lambda visit=visit: len(door.levels(RELAY)) == 2 * visit + 3)
        status = Path(f"/proc/{controller.pid}/status").read_text()
        rises = [when for level, when in door.changes(RELAY) if level]
        tap.listener.close()
        os.close(bus)
        os.close(port)
    waits = [1000 * (rise - match) for match, rise in zip(tap.matches, rises, strict=True)]
    measured = f"{statistics.median(waits):.1f} ms; the slowest of {visits}, {max(waits):.1f} ms"
    yield (
        "Door: from `match` to the relay's line, on a virtual chip",
        "under 10 ms",
        measured,
        max(waits) < 10,
    )
    megabytes = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    yield "Door: peak memory, with every kind of reader", "under 40 MB", f"{megabytes:.0f} MB", megabytes < 40


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="edgesig-bench-") as scratch:
        for row in measure([], Path(scratch)):
            print(*row, sep=" | ")
