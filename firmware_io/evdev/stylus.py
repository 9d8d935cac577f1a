"""The state of a stylus, or of a single-touch panel, as input events describe it."""

from firmware_io.evdev import events as ev
from firmware_io.report import AWAY, ERASER, PadReport, TimedReport, channels_of, spread_tilt

FEWEST_PRESSURE_LEVELS = 16  # an axis with fewer is a switch


class Stylus:
    def __init__(self, device: ev.Device) -> None:
        axes = {code: axis for code, axis in device.axes.items() if axis.span > 0}
        self._x, self._y = device.axes[ev.ABS_X], device.axes[ev.ABS_Y]
        self._pressure, self._distance = axes.get(ev.ABS_PRESSURE), axes.get(ev.ABS_DISTANCE)
        self._tilts = {code: axes[code] for code in (ev.ABS_TILT_X, ev.ABS_TILT_Y) if code in axes}
        self._measures = self._pressure is not None and self._pressure.span + 1 >= FEWEST_PRESSURE_LEVELS
        self.channels = channels_of(pressure=self._measures, tilt=len(self._tilts) == 2)
        self._contact_key = ev.contact_key(device)
        self._has_touch = self._contact_key in device.keys
        self.restore(ev.Snapshot(keys=(), values={}))

    def restore(self, snapshot: ev.Snapshot) -> None:
        self._values = dict(snapshot.values)
        # None until the device has spoken of tools or of touch: some declare them and never do.
        self._tools = set(ev.TOOLS.intersection(snapshot.keys)) or None
        self._touch: bool | None = self._contact_key in snapshot.keys or None
        if self._has_touch and not self._touch:
            self._values.pop(ev.ABS_PRESSURE, None)  # some pens leave it set after a lift

    def key(self, code: int, value: int) -> None:
        if code == self._contact_key:
            self._touch = bool(value)
        elif code in ev.TOOLS:
            tools = self._tools or set()
            self._tools = tools | {code} if value else tools - {code}

    def axis(self, code: int, value: int) -> None:
        self._values[code] = value

    def frame(self, t: float) -> list[TimedReport]:
        values, tools = self._values, self._tools
        if tools is not None:
            if ev.BTN_TOOL_RUBBER in tools:
                return [(t, ERASER)]
            if tools.isdisjoint(ev.WRITING_TOOLS):
                return [(t, AWAY)]
        if ev.ABS_X not in values or ev.ABS_Y not in values:
            return []
        x, y = values[ev.ABS_X] - self._x.minimum, values[ev.ABS_Y] - self._y.minimum
        tilt = (self._tilt(ev.ABS_TILT_X), self._tilt(ev.ABS_TILT_Y)) if len(self._tilts) == 2 else None
        pressure = self._fraction(ev.ABS_PRESSURE, self._pressure) or 0.0
        if not self._measures:
            return [(t, PadReport(x, y, pressure > 0 if self._touch is None else self._touch, None, tilt))]
        distance = self._fraction(ev.ABS_DISTANCE, self._distance)
        return [(t, PadReport(x, y, self._touch, pressure, tilt, distance))]

    def _fraction(self, code: int, axis: ev.Axis | None) -> float | None:
        if axis is None or code not in self._values:
            return None
        return min(max((self._values[code] - axis.minimum) / axis.span, 0.0), 1.0)

    def _tilt(self, code: int) -> float:
        axis = self._tilts[code]
        if code not in self._values:
            return 0.0
        if axis.resolution and axis.minimum < 0 < axis.maximum:
            return self._values[code] / axis.resolution
        return spread_tilt(self._values[code], axis.minimum, axis.maximum)
