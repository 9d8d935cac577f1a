"""A pen or touch panel under /dev/input."""

import fcntl
import struct
from array import array
from collections.abc import Iterable
from contextlib import ExitStack
from time import CLOCK_MONOTONIC
from typing import Protocol

from evdev import InputDevice, InputEvent

from firmware_io.errors import device_error
from firmware_io.evdev import events as ev
from firmware_io.evdev.decoder import EvdevDecoder
from firmware_io.evdev.panel import MAX_SLOTS
from firmware_io.pen import Notice
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec

# python-evdev wraps neither. The second takes its buffer's size in bits 16 to 29.
EVIOCSCLOCKID, EVIOCGMTSLOTS = 0x400445A0, 0x8000450A
BATCH = 64  # python-evdev reads at most this many events at once
READ_EVERY = 0.025  # the kernel's queue may hold only 128 events: 45 ms of a pen with tilt at 400 Hz
# Some of python-evdev's ioctl wrappers fail without setting an exception, which Python calls SystemError.
# It also insists that a device's name be UTF-8.
DEVICE_FAULTS = (OSError, SystemError, UnicodeDecodeError)


class EventListener(Protocol):
    """Hears all that a device sends, for a recording."""

    def describe(self, name: str, device: ev.Device) -> None: ...

    def received(self, events: Iterable[ev.AnyEvent]) -> None: ...


class EvdevPen:
    lead = 0.0  # the kernel stamps events with the monotonic clock itself
    screen = None
    read_every = READ_EVERY

    def __init__(
        self, device: "InputDevice[str]", spec: PenSpec, grab_screen: bool, transcript: EventListener | None
    ) -> None:
        self.name = f"{spec} ({device.name})"
        self._device, self._transcript = device, transcript
        self._description = _describe(device)
        self._decoder = EvdevDecoder(self._description, spec)
        self.channels = self._decoder.channels
        if grab_screen or not ev.is_screen(self._description):
            device.grab()
        fcntl.ioctl(device.fd, EVIOCSCLOCKID, struct.pack("i", CLOCK_MONOTONIC))
        self._resynchronise()
        if transcript:
            transcript.describe(device.name, self._description)

    @property
    def deadline(self) -> float | None:
        return self._decoder.deadline

    def fileno(self) -> int:
        return self._device.fd

    def read(self, now: float) -> list[Sample | Notice]:
        try:
            decoded: list[Sample | Notice] = []
            while True:
                batch = self._batch()
                if self._transcript:
                    self._transcript.received(batch)
                decoded += self._decoder.feed(batch)
                if self._decoder.lost_state:
                    self._resynchronise()
                elif len(batch) == BATCH:
                    continue
                return decoded + self._decoder.advance(now)
        except DEVICE_FAULTS as error:
            raise device_error(self.name, error) from error

    def close(self) -> None:
        self._device.close()

    def _batch(self) -> list[InputEvent]:
        try:
            return list(self._device.read())
        except BlockingIOError:
            return []

    def _resynchronise(self) -> None:
        """Events still queued are older than the state that we are about to ask for, so they go."""
        while len(self._batch()) == BATCH:
            pass
        axes = self._description.axes
        values = {code: self._device.absinfo(code).value for code in axes}
        slots = self._slots() if ev.is_multitouch(axes) else {}
        self._decoder.restore(ev.Snapshot(self._device.active_keys(), values, slots))

    def _slots(self) -> dict[int, dict[int, int]]:
        count = min(self._description.axes[ev.ABS_MT_SLOT].maximum + 1, MAX_SLOTS)
        slots: dict[int, dict[int, int]] = {slot: {} for slot in range(count)}
        for code in {*ev.SLOT_CODES, ev.ABS_MT_TOOL_TYPE}.intersection(self._description.axes):
            buffer = array("i", [code, *[-1] * count])
            fcntl.ioctl(self._device.fd, EVIOCGMTSLOTS | len(buffer) * buffer.itemsize << 16, buffer)
            for slot, value in enumerate(buffer[1:]):
                slots[slot][code] = value
        return slots


def open_pen(spec: PenSpec) -> EvdevPen:
    return open_node(spec, grab_screen=True)


def open_node(spec: PenSpec, grab_screen: bool, transcript: EventListener | None = None) -> EvdevPen:
    """The node is grabbed, which hides it from other programs. A screen's is only if `grab_screen`."""
    try:
        with ExitStack() as on_failure:
            device: InputDevice[str] = InputDevice(spec.path)
            on_failure.callback(device.close)
            pen = EvdevPen(device, spec, grab_screen, transcript)
            on_failure.pop_all()
            return pen
    except DEVICE_FAULTS as error:
        raise device_error(spec, error) from error


def _describe(device: "InputDevice[str]") -> ev.Device:
    codes = device.capabilities(absinfo=False)
    limits = {code: device.absinfo(code) for code in codes.get(ev.EV_ABS, [])}
    axes = {code: ev.Axis(info.min, info.max, info.resolution) for code, info in limits.items()}
    identity = device.info.bustype, device.info.vendor, device.info.product
    return ev.Device(identity, codes.get(ev.EV_KEY, []), axes, device.input_props())
