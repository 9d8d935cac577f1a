"""The state of a stylus, or of a single-touch panel, as input events describe it."""

from firmware_io.evdev import events as ev
from firmware_io.reading import AWAY, ERASER, Reading, channels_of, spread_tilt

# Fractions of the pressure range.
CONTACT_STARTS, CONTACT_ENDS, MOST_WEAR = 0.05, 0.01, 0.2


class Stylus:
    def __init__(self, device: ev.Device) -> None:
        axes = {code: axis for code, axis in device.axes.items() if axis.span > 0}
        self.x, self.y = device.axes[ev.ABS_X], device.axes[ev.ABS_Y]
        self._pressure, self._distance = axes.get(ev.ABS_PRESSURE), axes.get(ev.ABS_DISTANCE)
        self._tilts = {code: axes[code] for code in (ev.ABS_TILT_X, ev.ABS_TILT_Y) if code in axes}
        self.channels = channels_of(pressure=self._pressure is not None, tilt=len(self._tilts) == 2)
        self._has_touch = ev.BTN_TOUCH in device.keys
        self._resting = 0.0  # what a worn nib reads in the air
        self.restore(ev.State(keys=(), values={}))

    def restore(self, state: ev.State) -> None:
        self._values = dict(state.values)
        # None until the device has spoken of tools or of touch: some declare them and never do.
        self._tools = set(ev.TOOLS.intersection(state.keys)) or None
        self._touch: bool | None = ev.BTN_TOUCH in state.keys or None
        if self._has_touch and not self._touch:
            self._values.pop(ev.ABS_PRESSURE, None)  # some pens leave it set after a lift
        self._entering = self._down = False

    def key(self, code: int, value: int) -> None:
        if code == ev.BTN_TOUCH:
            self._touch = bool(value)
        elif code in ev.TOOLS:
            tools = self._tools or set()
            self._tools = tools | {code} if value else tools - {code}
            self._entering = bool(value)

    def axis(self, code: int, value: int) -> None:
        self._values[code] = value

    def frame(self) -> list[Reading]:
        values, tools = self._values, self._tools
        was_down, self._down = self._down, False
        if tools is not None:
            if ev.BTN_TOOL_RUBBER in tools:
                return [ERASER]
            if tools.isdisjoint(ev.WRITING_TOOLS):
                return [AWAY]
        if ev.ABS_X not in values or ev.ABS_Y not in values:
            return []
        pressure = self._pressure_above_rest()
        if pressure is None or self._touch is False or (self._touch and not self._resting):
            self._down = bool(self._touch)
        else:
            self._down = pressure > (CONTACT_ENDS if was_down else CONTACT_STARTS)
        x, y = values[ev.ABS_X] - self.x.minimum, values[ev.ABS_Y] - self.y.minimum
        tilt = (self._tilt(ev.ABS_TILT_X), self._tilt(ev.ABS_TILT_Y)) if len(self._tilts) == 2 else None
        return [Reading(x, y, self._down, pressure, tilt)]

    def _pressure_above_rest(self) -> float | None:
        if (axis := self._pressure) is None:
            return None
        raw = min(max((self._values.get(ev.ABS_PRESSURE, axis.minimum) - axis.minimum) / axis.span, 0.0), 1.0)
        if raw < self._resting or (self._entering and raw <= MOST_WEAR and self._may_be_hovering()):
            self._resting = raw
        self._entering = False
        return (raw - self._resting) / (1 - self._resting)

    def _may_be_hovering(self) -> bool:
        """A worn nib sets BTN_TOUCH in the air too, so only distance can show that the contact is real."""
        if not self._touch or (axis := self._distance) is None:
            return True
        return self._values.get(ev.ABS_DISTANCE, axis.minimum) - axis.minimum >= axis.span / 2

    def _tilt(self, code: int) -> float:
        axis = self._tilts[code]
        if code not in self._values:
            return 0.0
        if axis.resolution and axis.minimum < 0 < axis.maximum:
            return self._values[code] / axis.resolution
        return spread_tilt(self._values[code], axis.minimum, axis.maximum)
