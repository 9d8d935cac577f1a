"""The contacts on a type B touch panel. A panel's "pressure" is contact area, so it is left out."""

from firmware_io.evdev import events as ev
from firmware_io.evdev.contact import Touch
from firmware_io.evdev.fingers import WritingFinger
from firmware_io.report import PadReport, TimedReport
from firmware_io.surface import Surface

MAX_SLOTS = 256


class TouchPanel:
    channels: frozenset[str] = frozenset()

    def __init__(self, device: ev.Device, surface: Surface) -> None:
        self._x, self._y = device.axes[ev.ABS_MT_POSITION_X], device.axes[ev.ABS_MT_POSITION_Y]
        self._x_share, self._y_share = surface.x_scale / surface.diagonal, surface.y_scale / surface.diagonal
        self.restore(ev.Snapshot(keys=(), values={}))

    def restore(self, snapshot: ev.Snapshot) -> None:
        self._slot = snapshot.values.get(ev.ABS_MT_SLOT, 0)
        self._slots = {slot: dict(values) for slot, values in snapshot.slots.items()}
        self._changed: set[int] = set()
        self._contacts: dict[tuple[int, int], Touch] = {}  # by slot and tracking id
        self._finger = WritingFinger()

    def key(self, code: int, value: int) -> None:
        """BTN_TOUCH tells of any contact, not of the one that writes."""

    def axis(self, code: int, value: int) -> None:
        if code == ev.ABS_MT_SLOT:
            self._slot = value
        elif 0 <= self._slot < MAX_SLOTS and ev.ABS_MT_SLOT < code <= ev.ABS_MT_LAST:
            self._slots.setdefault(self._slot, {})[code] = value
            self._changed.add(self._slot)

    def frame(self, t: float) -> list[TimedReport]:
        contacts = {}
        for slot, values in self._slots.items():
            key = slot, values.get(ev.ABS_MT_TRACKING_ID, -1)
            if key[1] < 0 or ev.ABS_MT_POSITION_X not in values or ev.ABS_MT_POSITION_Y not in values:
                continue
            x = values[ev.ABS_MT_POSITION_X] - self._x.minimum
            y = values[ev.ABS_MT_POSITION_Y] - self._y.minimum
            place = complex(x * self._x_share, y * self._y_share)
            contacts[key] = contact = self._contacts.get(key) or Touch(t, place)
            contact.is_palm |= values.get(ev.ABS_MT_TOOL_TYPE) == ev.MT_TOOL_PALM
            if slot in self._changed or not self._changed:  # another contact's frame is no sample of this one
                contact.move(t, place, PadReport(x, y, down=True))
        lifted = [contact for key, contact in self._contacts.items() if key not in contacts]
        self._contacts = contacts
        self._changed.clear()
        return self._finger.follow(t, list(contacts.values()), lifted)

    def finish(self, t: float) -> list[TimedReport]:
        """No more events will come."""
        self._slots.clear()
        return self.frame(t)
