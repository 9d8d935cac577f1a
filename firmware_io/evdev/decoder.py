"""Input events become samples, without I/O."""

from collections.abc import Iterable
from typing import Protocol

from firmware_io.errors import PenError
from firmware_io.evdev import events as ev
from firmware_io.evdev.finger import Finger
from firmware_io.evdev.stylus import Stylus
from firmware_io.pen import Notice
from firmware_io.quirks import evdev_model
from firmware_io.reading import Reading
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec
from firmware_io.strokes import LIFT_DELAY, StrokeBuilder
from firmware_io.surface import MM_PER_INCH, Extent, Surface

SILENCE = 0.3  # ends a stroke whose lift never came; a healthy pen has been seen to pause for 251 ms
DIAGONAL_POINTS = 30  # no hand draws this many with y exactly equal to x

EVENTS_LOST = Notice("the kernel dropped some of the pen's events; sign again", voids=True)
MISMAPPED = Notice("the pen reports the same value for x and y; its driver is at fault", voids=True)


class AnyEvent(Protocol):
    """Ours or python-evdev's."""

    @property
    def sec(self) -> int: ...
    @property
    def usec(self) -> int: ...
    @property
    def type(self) -> int: ...
    @property
    def code(self) -> int: ...
    @property
    def value(self) -> int: ...


class EvdevDecoder:
    def __init__(self, device: ev.Device, spec: PenSpec) -> None:
        self._tool = _tool_of(device, spec)
        model = evdev_model(*device.identity)
        unit = MM_PER_INCH if model.resolution_per_inch else 1
        x, y = (
            Extent(a.span, a.resolution / unit or model.counts_per_mm) for a in (self._tool.x, self._tool.y)
        )
        self._strokes = StrokeBuilder(Surface(x, y, spec))
        self.channels = self._tool.channels
        self.lost_state = False  # from SYN_DROPPED until `restore`; events meanwhile would mislead
        self._frame_t = 0.0
        self._diagonal: set[int] = set()

    @property
    def deadline(self) -> float | None:
        return self._frame_t + SILENCE if self._strokes.down else None

    def feed(self, events: Iterable[AnyEvent]) -> list[Sample | Notice]:
        for event in events:
            if self.lost_state:
                break
            kind = event.type
            if kind == ev.EV_SYN:
                self._sync(event.code, event.sec + event.usec / 1e6)
            elif kind == ev.EV_ABS:
                self._tool.axis(event.code, event.value)
            elif kind == ev.EV_KEY:
                self._tool.key(event.code, event.value)
        return self._strokes.take()

    def advance(self, now: float) -> list[Sample | Notice]:
        """Nothing more came up to `now`."""
        if now >= self._frame_t + SILENCE:
            self._strokes.lift()
        return self._strokes.take()

    def restore(self, state: ev.State) -> None:
        self._tool.restore(state)
        self.lost_state = False

    def _sync(self, code: int, t: float) -> None:
        if code == ev.SYN_DROPPED:
            self.lost_state = True
            self._strokes.tell(EVENTS_LOST)  # ahead of the lift, at which a signature may be judged
            self._strokes.lift()
        elif code == ev.SYN_REPORT:
            if t >= self._frame_t + SILENCE:
                self._strokes.lift()
            self._frame_t = t
            for index, reading in enumerate(self._tool.frame()):
                self._watch_diagonal(reading)
                self._strokes.add(t + index * LIFT_DELAY, reading)

    def _watch_diagonal(self, reading: Reading) -> None:
        if reading.x != reading.y:
            self._diagonal.clear()
        elif reading.down:
            self._diagonal.add(reading.x)
            if len(self._diagonal) == DIAGONAL_POINTS:
                self._diagonal.clear()
                self._strokes.tell(MISMAPPED)


def _tool_of(device: ev.Device, spec: PenSpec) -> Stylus | Finger:
    tool: Stylus | Finger
    if ev.is_multitouch(device.axes) and not ev.is_pen(device.keys, device.axes):
        tool = Finger(device)
    elif ev.is_single_touch(device.keys, device.axes):
        tool = Stylus(device)
    else:
        raise PenError(f"{spec}: the device is neither a pen nor a touch panel")
    if min(tool.x.span, tool.y.span) <= 0:
        raise PenError(f"{spec}: the device reports no range for x or y")
    return tool
