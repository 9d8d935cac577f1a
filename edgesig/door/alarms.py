"""When the buzzer and the alarm line are on, without I/O or a clock."""

from math import inf

from edgesig.door.events import Note
from edgesig.door.settings import DoorSettings, OsdpReader
from edgesig.protocol.verifier import DoorEvent

ALARM_SECONDS = 5  # at least, so that a door that is forced and shut again at once is noticed too
ALARMING_EVENTS = (DoorEvent.FORCED, DoorEvent.HELD, DoorEvent.TAMPER)


class Alarms:
    """Each timer is the time at which it runs out, or inf while it is not running."""

    def __init__(self, settings: DoorSettings, note: Note) -> None:
        self._note = note
        self._line_until = self._buzzer_until = inf
        self._tampered: set[str] = set()
        self._is_first_report = True
        if not (settings.tamper or any(isinstance(reader, OsdpReader) for reader in settings.reader)):
            note(DoorEvent.TAMPER_ENDED, found=True)  # an alarm must not outlast the switch that raised it

    @property
    def is_audible(self) -> bool:
        return bool(self._tampered) or self._buzzer_until < inf

    @property
    def is_on(self) -> bool:
        return self.is_audible or self._line_until < inf

    @property
    def deadline(self) -> float:
        return min(self._line_until, self._buzzer_until)

    def advance(self, now: float) -> None:
        if now >= self._line_until:
            self._line_until = inf
        if now >= self._buzzer_until:
            self._buzzer_until = inf

    def sound(self, now: float, audible: bool = True) -> None:
        self._line_until = now + ALARM_SECONDS
        if audible:
            self._buzzer_until = self._line_until

    def tamper(self, source: str, active: bool) -> None:
        """The alarm lasts while any switch or reader is tampered with."""
        was_tampered, found = bool(self._tampered), self._is_first_report
        self._tampered = self._tampered | {source} if active else self._tampered - {source}
        self._is_first_report = False
        if found or was_tampered != bool(self._tampered):
            self._note(DoorEvent.TAMPER if self._tampered else DoorEvent.TAMPER_ENDED, found=found)
