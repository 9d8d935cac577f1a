"""Input events become samples, without I/O."""

import math
from collections.abc import Iterable

from firmware_io.errors import PenError
from firmware_io.evdev import events as ev
from firmware_io.evdev.panel import TouchPanel
from firmware_io.evdev.stylus import Stylus
from firmware_io.pen import Notice
from firmware_io.report import LIFT_DELAY, PadReport
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec
from firmware_io.surface import Extent, Surface
from firmware_io.tracker import Tracker

SILENCE = 0.3  # ends a stroke whose lift never came; a healthy pen has been seen to pause for 251 ms
DIAGONAL_POINTS = 30  # no hand draws this many with y exactly equal to x

EVENTS_LOST = Notice("the kernel dropped some of the pen's events; sign again", voids=True)
MISMAPPED = Notice("the pen reports the same value for x and y; its driver is at fault", voids=True)


class EvdevDecoder:
    def __init__(self, device: ev.Device, spec: PenSpec) -> None:
        is_panel = ev.is_multitouch(device.axes) and not ev.is_pen(device)
        if not is_panel and not ev.is_single_touch(device):
            raise PenError(f"{spec}: the device is neither a pen nor a touch panel")
        codes = (ev.ABS_MT_POSITION_X, ev.ABS_MT_POSITION_Y) if is_panel else (ev.ABS_X, ev.ABS_Y)
        x, y = (Extent(device.axes[code].span, device.axes[code].resolution) for code in codes)
        if min(x.counts, y.counts) <= 0:
            raise PenError(f"{spec}: the device reports no range for x or y")
        surface = Surface(x, y, spec)
        self._tool = TouchPanel(device, surface) if is_panel else Stylus(device)
        self.channels = self._tool.channels
        self._tracker = Tracker(surface, self.channels)
        self._silence = math.inf if is_panel else SILENCE  # a panel always tells of a lift
        self.lost_state = False  # from SYN_DROPPED until `restore`; events meanwhile would mislead
        self._frame_t = 0.0
        self._diagonal: set[int] = set()

    @property
    def deadline(self) -> float | None:
        waits = self._tracker.may_be_down and self._silence < math.inf
        return self._frame_t + self._silence if waits else None

    def feed(self, events: Iterable[ev.AnyEvent]) -> list[Sample | Notice]:
        for event in events:
            if self.lost_state:
                break
            kind = event.type
            if kind == ev.EV_ABS:
                self._tool.axis(event.code, event.value)
            elif kind == ev.EV_SYN:
                self._sync(event.code, event.sec + event.usec / 1e6)
            elif kind == ev.EV_KEY:
                self._tool.key(event.code, event.value)
        return self._tracker.take()

    def advance(self, now: float) -> list[Sample | Notice]:
        """Nothing more came up to `now`."""
        if now >= self._frame_t + self._silence:
            self._tracker.fall_silent(now)
        return self._tracker.take()

    def finish(self) -> list[Sample | Notice]:
        """Nothing more will come."""
        if isinstance(self._tool, TouchPanel):
            for t, report in self._tool.finish(self._frame_t + LIFT_DELAY):
                self._tracker.add(t, report)
        return self.advance(math.inf)

    def restore(self, snapshot: ev.Snapshot) -> None:
        self._tool.restore(snapshot)
        self.lost_state = False

    def _sync(self, code: int, t: float) -> None:
        if code == ev.SYN_REPORT:
            if t >= self._frame_t + self._silence:
                self._tracker.fall_silent(t)
            self._frame_t = t
            for when, report in self._tool.frame(t):
                self._watch_diagonal(report)
                self._tracker.add(when, report)
        elif code == ev.SYN_DROPPED:
            self.lost_state = True
            self._tracker.tell(EVENTS_LOST)  # ahead of the lift, at which a signature may be judged
            self._tracker.fall_silent(t)

    def _watch_diagonal(self, report: PadReport) -> None:
        if report.x != report.y:
            self._diagonal.clear()
        elif report.down or report.pressure:
            self._diagonal.add(report.x)
            if len(self._diagonal) == DIAGONAL_POINTS:
                self._diagonal.clear()
                self._tracker.tell(MISMAPPED)
