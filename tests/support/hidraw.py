"""Stands in for the kernel's hidraw: a node is a socket for input reports, and a second one for ioctls."""

import errno
import os
import pickle
import socket
import struct
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from edgesig.ink.alterations import at_rate
from firmware_io.hid import node
from tests.support.data import ROOT

DESCRIPTOR = bytes.fromhex("06 00 ff 09 01 a1 01 c0")
# Runs the `python -m edgesig ...` that follows it with such nodes.
WRAPPER = [
    sys.executable,
    "-c",
    f"import runpy, sys; sys.path.append({str(ROOT)!r}); from tests.support.hidraw import use_sockets;"
    "use_sockets(setattr); sys.argv = sys.argv[3:]; runpy.run_module('edgesig', run_name='__main__')",
]


def use_sockets(setattr):
    """`setattr` is the built-in one, or monkeypatch's."""
    controls = {}

    def open_node(path, _flags):
        reports, control = (socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(2))
        with reports:
            reports.connect(path)
            control.connect(path)
            reports.setblocking(False)
            controls[reports.fileno()] = control
            return reports.detach()

    def ioctl(fd, request, buffer):
        controls[fd].send(pickle.dumps((request, bytes(buffer))))
        reply = pickle.loads(controls[fd].recv(9000) or pickle.dumps(OSError(errno.ENODEV, "No such device")))
        if isinstance(reply, OSError):
            raise reply
        buffer[: len(reply)] = reply
        return len(reply)

    def close(fd):
        controls.pop(fd).close()
        os.close(fd)

    setattr(node, "os", SimpleNamespace(**vars(os) | {"open": open_node, "close": close}))
    setattr(node, "fcntl", SimpleNamespace(**vars(node.fcntl) | {"ioctl": ioctl}))


def as_seen_by(firmware, ink):
    """The pen comes near, writes this ink near the pad's corner, and leaves."""
    samples = at_rate(ink, firmware.rate).samples()
    left, top = min(each.x for each in samples) - 1, min(each.y for each in samples) - 1
    pen = [(each.x - left, each.y - top, each.down, (each.pressure or 0) * each.down) for each in samples]
    return [(*pen[0][:2], False, 0)] * 3 + pen + [(*pen[-1][:2], False, 0), None]


class HidrawPad:
    def __init__(self, firmware):
        self.firmware = firmware
        self._folder = tempfile.TemporaryDirectory()
        self.path = Path(self._folder.name) / "hidraw0"
        self.spec = f"{'stu' if firmware.vendor == 0x056A else 'hsb'}:{self.path}"
        self.is_open = False
        self.plug()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()
        self._folder.cleanup()

    def plug(self):
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._listener.bind(str(self.path))
        self._listener.listen()
        self._connections = []
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def unplug(self):
        self.path.unlink(missing_ok=True)
        for each in [self._listener, *self._connections]:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()

    def write(self, samples):
        """At about the pad's rate. Samples are as the firmware's `reports` takes them."""
        for report in self.firmware.reports(samples):
            time.sleep(1 / self.firmware.rate)
            if report:
                self._connections[0].send(report)

    def _serve(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as reports, self._listener.accept()[0] as control:
                    # A late reader then holds up the pad, and never finds the kernel's queue full.
                    reports.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 8192)
                    self._connections, self.is_open = [reports, control], True
                    while message := control.recv(9000):
                        control.send(pickle.dumps(self._answer(*pickle.loads(message))))
                self.is_open = False

    def _answer(self, request, buffer):
        """The requests' numbers are those of linux/hidraw.h."""
        assert request >> 8 & 0xFF == ord("H") and request >> 16 & 0x3FFF == len(buffer)
        number, firmware = request & 0xFF, self.firmware
        try:
            if number == 6:
                firmware.set_feature(buffer)
                return buffer
            if number == 7:
                return firmware.get_feature(buffer[0])[: len(buffer)]
        except OSError as error:
            return OSError(*error.args)  # with tblib loaded, its traceback would be pickled too
        size = struct.pack("I", len(DESCRIPTOR))
        return {1: size, 2: size + DESCRIPTOR, 3: struct.pack("IHH", 3, firmware.vendor, firmware.product)}[
            number
        ]
