"""How one contact on a touch panel has moved. Places are complex numbers, in diagonals of the panel."""

from collections import deque

from firmware_io.report import PadReport

WINDOW = 0.25  # seconds over which `reach` is taken
CHORD_SECONDS, CHORD_STEPS = 0.05, 4  # chords at least this long pass over a panel's jitter
COHERENT, TURNING = 0.4, 1.25
HELD_SECONDS, MAX_POINTS = 2.0, 1024


class Touch:
    def __init__(self, t: float, place: complex) -> None:
        self.landed_at = t
        self.is_palm = False
        self.place = place
        self.reach = 0.0  # the farthest that it has gone within one WINDOW
        self.held: deque[tuple[float, complex, PadReport]] = deque(maxlen=MAX_POINTS)
        self._recent: deque[tuple[float, complex]] = deque(maxlen=MAX_POINTS)
        self._start = self._chord_start = place
        self._chord_t, self._chord_steps = t, 0
        self._path = self._chords = 0.0

    @property
    def is_coherent(self) -> bool:
        """It travels, rather than jitters."""
        return self._smooth_path >= COHERENT * self._path

    @property
    def has_turned(self) -> bool:
        return self._smooth_path > TURNING * abs(self.place - self._start)

    def move(self, t: float, place: complex, report: PadReport) -> None:
        self._path += abs(place - self.place)
        self.place = place
        self._chord_steps += 1
        if self._chord_steps >= CHORD_STEPS and t - self._chord_t >= CHORD_SECONDS:
            self._chords, self._chord_start, self._chord_t, self._chord_steps = self._smooth_path, place, t, 0
        self.held.append((t, place, report))
        while self.held[0][0] < t - HELD_SECONDS:
            self.held.popleft()
        recent = self._recent
        recent.append((t, place))
        while len(recent) > 1 and recent[1][0] <= t - WINDOW:
            recent.popleft()
        # A loop may be back at its start after a whole window, but then it was not after half of one.
        self.reach = max(self.reach, abs(place - recent[0][1]), abs(place - recent[len(recent) // 2][1]))

    @property
    def _smooth_path(self) -> float:
        return self._chords + abs(self.place - self._chord_start)
