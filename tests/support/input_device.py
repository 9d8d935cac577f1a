"""Stands in for the kernel and python-evdev, behaving as their sources say they do."""

import errno
import os
import struct
from types import SimpleNamespace

from evdev import AbsInfo, DeviceInfo, InputEvent

from firmware_io.evdev import events as ev
from firmware_io.evdev import pen as evdev_pen
from tests.support.pens import device, events


def bitmap(codes, word_bits):
    """As sysfs shows one."""
    bits = sum(1 << code for code in set(codes))
    shifts = range(0, max(bits.bit_length(), 1), word_bits)
    return " ".join(f"{bits >> shift & (1 << word_bits) - 1:x}" for shift in reversed(shifts))


class FakeInputDevice:
    name = "Sample Pen"

    def __init__(self, monkeypatch, described=None):
        self.fd = os.eventfd(0)
        self.described = described or device()
        self.info = DeviceInfo(*self.described.identity, 1)
        self.queue, self.keys, self.values, self.slots = [], set(), {}, {}
        self.calls = []
        self.grabbed_elsewhere = self.unplugged = self.closed = False
        monkeypatch.setattr(evdev_pen, "InputDevice", self._open)
        monkeypatch.setattr(evdev_pen, "fcntl", SimpleNamespace(ioctl=self._ioctl))

    def send(self, script, start=0.0, lost=False):
        for event in events(script, start):
            if event.type == ev.EV_KEY:
                (self.keys.add if event.value else self.keys.discard)(event.code)
            elif event.code in ev.SLOT_CODES:
                self.slots[self.values.get(ev.ABS_MT_SLOT, 0), event.code] = event.value
            elif event.type == ev.EV_ABS:
                self.values[event.code] = event.value
            if not lost:
                self.queue.append(InputEvent(*event))
                os.eventfd_write(self.fd, 1)

    def read(self):
        if self.unplugged:
            raise OSError(errno.ENODEV, "No such device")
        if not self.queue:
            raise BlockingIOError
        batch, self.queue = self.queue[:64], self.queue[64:]
        yield from batch

    def capabilities(self, absinfo):
        return {ev.EV_KEY: list(self.described.keys), ev.EV_ABS: list(self.described.axes)}

    def input_props(self):
        return list(self.described.properties)

    def absinfo(self, code):
        axis = self.described.axes[code]
        return AbsInfo(self.values.get(code, 0), axis.minimum, axis.maximum, 0, 0, axis.resolution)

    def active_keys(self):
        self.calls.append("state")
        return list(self.keys)

    def grab(self):
        if self.grabbed_elsewhere:
            raise OSError(errno.EBUSY, "Device or resource busy")
        self.calls.append("grab")

    def close(self):
        self.closed = True
        os.close(self.fd)

    def _open(self, path):
        self.path = path
        return self

    def _ioctl(self, fd, request, argument):
        if request == 0x400445A0:
            self.calls.append(f"clock {struct.unpack('i', argument)[0]}")
            return
        assert request == 0x8000450A | 4 * len(argument) << 16
        for slot in range(len(argument) - 1):
            argument[slot + 1] = self.slots.get((slot, argument[0]), -(argument[0] == ev.ABS_MT_TRACKING_ID))
