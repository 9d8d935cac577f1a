"""The first finger on a type B touch panel. A panel's "pressure" is contact area, so it is left out."""

from firmware_io.evdev import events as ev
from firmware_io.reading import AWAY, Reading

MAX_SLOTS = 256


class Finger:
    channels: frozenset[str] = frozenset()

    def __init__(self, device: ev.Device) -> None:
        self.x, self.y = device.axes[ev.ABS_MT_POSITION_X], device.axes[ev.ABS_MT_POSITION_Y]
        self.restore(ev.State(keys=(), values={}))

    def restore(self, state: ev.State) -> None:
        self._slot = state.values.get(ev.ABS_MT_SLOT, 0)
        self._slots = {slot: dict(values) for slot, values in state.slots.items()}
        self._contacts: list[tuple[int, int]] = []  # slot and tracking id, as of the last frame
        self._followed: tuple[int, int] | None = None

    def key(self, code: int, value: int) -> None:
        """BTN_TOUCH tells of any finger, not of the one that is followed."""

    def axis(self, code: int, value: int) -> None:
        if code == ev.ABS_MT_SLOT:
            self._slot = value
        elif code in ev.SLOT_CODES and 0 <= self._slot < MAX_SLOTS:
            self._slots.setdefault(self._slot, {})[code] = value

    def frame(self) -> list[Reading]:
        readings = []
        contacts = [
            (slot, values[ev.ABS_MT_TRACKING_ID])
            for slot, values in self._slots.items()
            if len(values) == len(ev.SLOT_CODES) and values[ev.ABS_MT_TRACKING_ID] >= 0
        ]
        if self._followed and self._followed not in contacts:
            self._followed = None
            readings.append(AWAY)
        if contacts and set(contacts).isdisjoint(self._contacts):
            self._followed = min(contacts, key=lambda contact: contact[1])
        self._contacts = contacts
        if self._followed:
            values = self._slots[self._followed[0]]
            x, y = (
                values[ev.ABS_MT_POSITION_X] - self.x.minimum,
                values[ev.ABS_MT_POSITION_Y] - self.y.minimum,
            )
            readings.append(Reading(x, y, down=True))
        return readings
