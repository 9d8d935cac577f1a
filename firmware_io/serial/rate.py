"""A serial pad's rate, from when its packets arrive."""

from collections import deque

USUAL_RATES = (100.0, 400 / 3, 200.0)
PLAUSIBLE_RATES = (15, 600)
SNAP, RETUNE = 0.04, 0.02  # fractions of a rate: close enough to a usual one; far enough to change to
SHORTEST_SPAN, LONGEST_SPAN = 0.08, 0.4
EARLY, EARLY_DOUBT = 32, 2


class RateMeter:
    """Measures the rate over many short spans of unbroken streaming, and trusts the middle half of them."""

    def __init__(self) -> None:
        self.rate = USUAL_RATES[0]
        self._marks: deque[tuple[float, int]] = deque(maxlen=512)  # arrival, packets so far
        self._rates: deque[float] = deque(maxlen=256)
        self._packets = 0
        self._measurements = 0

    @property
    def measured(self) -> bool:
        return bool(self._rates)

    def add(self, packets: int, now: float, after_gap: bool) -> None:
        if after_gap:
            self._marks.clear()
        self._packets += packets
        self._marks.append((now, self._packets))
        while len(self._marks) > 2 and now - self._marks[1][0] >= LONGEST_SPAN:
            self._marks.popleft()
        then, packets_then = self._marks[0]
        if now - then < SHORTEST_SPAN:
            return
        rate = (self._packets - packets_then) / (now - then)
        if PLAUSIBLE_RATES[0] <= rate <= PLAUSIBLE_RATES[1]:
            self._rates.append(rate)
            self._measurements += 1
            if self._measurements < EARLY or self._measurements % 16 == 0:  # sorting each time costs too much
                self._retune()

    def _retune(self) -> None:
        quarter = len(self._rates) // 4
        middle = sorted(self._rates)[quarter : len(self._rates) - quarter]
        rate = sum(middle) / len(middle)
        usual = min(USUAL_RATES, key=lambda usual: abs(rate / usual - 1))
        # Early spans share their start, so their mean is no surer than their scatter.
        doubt = EARLY_DOUBT * (middle[-1] - middle[0]) if self._measurements < EARLY else 0
        if abs(rate - usual) < SNAP * usual + doubt:
            rate = usual
        if abs(rate / self.rate - 1) > RETUNE:
            self.rate = rate
