"""The lock's timer, the exit button and the door sensor, without I/O or a clock."""

from collections.abc import Callable
from math import inf

from edgesig.door.settings import DoorSettings
from edgesig.protocol.verifier import DoorEvent

SENSOR_LAG_SECONDS = 2  # a door pulled at the last moment reaches the sensor after the lock is back


class Doorway:
    """Each timer is the time at which it runs out, or inf while it is not running."""

    def __init__(self, settings: DoorSettings, note: Callable[[DoorEvent, tuple[str, ...]], None]) -> None:
        self._note = note
        self._seconds = settings.relay.seconds if settings.relay else 0
        self._held_seconds = settings.sensor.held_seconds if settings.sensor else inf
        self._exit_unlocks = bool(settings.exit_button and settings.exit_button.unlocks)
        self._lock_at = self._unexpected_at = self._held_at = inf
        self._waiting: tuple[str, ...] = ()  # the attempts of those who have yet to open it
        self._is_open: bool | None = None
        self._was_pressed: bool | None = None
        self._leaving = self._lock_on_closing = self._alarmed = False

    @property
    def unlocked(self) -> bool:
        return self._lock_at < inf

    @property
    def deadline(self) -> float:
        return min(self._lock_at, self._unexpected_at, self._held_at)

    def advance(self, now: float) -> None:
        if now >= self._lock_at:
            self._lock_at = inf
        if now >= self._unexpected_at:
            self._unexpected_at = inf
            self._stop_waiting(DoorEvent.NEVER_OPENED)
        if now >= self._held_at:
            self._held_at, self._alarmed = inf, True
            self._note(DoorEvent.HELD, ())

    def admit(self, attempts: tuple[str, ...], now: float) -> None:
        self._stop_waiting(DoorEvent.NEVER_OPENED)
        self._note(DoorEvent.UNLOCKED, attempts)
        self._expect_opening(now, unlock=True)
        if self._is_open is not None:
            self._waiting = attempts
        if self._is_open:
            self._stop_waiting(DoorEvent.OPENED)

    def exit_button(self, pressed: bool, now: float) -> None:
        # A button that is found pressed is stuck or wired the wrong way round, and must open nothing.
        if pressed and self._was_pressed is False:
            self._leaving = True
            self._note(DoorEvent.EXIT, ())
            self._expect_opening(now, self._exit_unlocks)
        elif self._leaving and not pressed:
            self._leaving = False
            self._unexpected_at = now + self._seconds + SENSOR_LAG_SECONDS
        self._was_pressed = pressed

    def sensor(self, is_open: bool, now: float) -> None:
        was_open, self._is_open = self._is_open, is_open
        if is_open == was_open:
            return
        self._held_at = now + self._held_seconds if is_open else inf
        if was_open is not None:
            self._opened() if is_open else self._closed()

    def _opened(self) -> None:
        expected = self._leaving or self._unexpected_at < inf
        self._note(DoorEvent.OPENED if expected else DoorEvent.FORCED, self._waiting)
        self._waiting, self._lock_on_closing, self._alarmed = (), True, not expected

    def _closed(self) -> None:
        if self._lock_on_closing:
            self._lock_at = self._unexpected_at = inf
        if self._alarmed:
            self._alarmed = False
            self._note(DoorEvent.CLOSED, ())

    def _expect_opening(self, now: float, unlock: bool) -> None:
        self._unexpected_at = now + self._seconds + SENSOR_LAG_SECONDS
        if unlock:
            self._lock_at = now + self._seconds
            self._lock_on_closing = False  # if it closes now, that is behind the person before

    def _stop_waiting(self, event: DoorEvent) -> None:
        if self._waiting:
            self._note(event, self._waiting)
            self._waiting = ()
