"""libosdp at the other end of a pseudo-terminal, as a panel or as a reader."""

import os
import tty
from contextlib import contextmanager, suppress

import osdp

CAPABILITIES = osdp.PDCapabilities(
    [(osdp.Capability.LEDControl, 4, 1), (osdp.Capability.AudibleControl, 2, 1)]
)
ADDRESS = 3


class Wire(osdp.Channel):
    """`path` is the controller's port. `heard` is all that crossed, for an eavesdropper."""

    def __init__(self, path):
        self.path, self.heard = path, bytearray()
        self.plug()

    def plug(self):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path.symlink_to(os.ttyname(self._slave))

    def unplug(self):
        self.path.unlink()
        os.close(self._master)
        os.close(self._slave)

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            self.heard += (data := os.read(self._master, max_bytes))
            return data
        return b""

    def write(self, buf):
        self.heard += buf
        return os.write(self._master, buf)

    def flush(self):
        while self.read(4096):
            pass


def panel(wire, key, flag=osdp.LibFlag.EnforceSecure):
    return _running(osdp.ControlPanel([_info(wire, key, flag)], osdp.LogLevel.Emergency), wire)


def reader(wire, key, flag=osdp.LibFlag.EnforceSecure, obey=None):
    return _running(
        osdp.PeripheralDevice(_info(wire, key, flag), CAPABILITIES, osdp.LogLevel.Emergency, obey), wire
    )


def _info(wire, key, flag):
    return osdp.PDInfo(ADDRESS, wire, key, flags=[flag] if flag else [])


@contextmanager
def _running(peer, wire):
    wire.flush()
    peer.start()
    try:
        yield peer
    finally:
        peer.stop()
