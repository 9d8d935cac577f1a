"""Whether new ink on the pad is a new signature, or the rest of one that is nobody's any more."""

import math

PAUSE_SECONDS = 0.75  # longer than 99 in 100 pauses within a signature


class Quiet:
    """The pad is clear after `needed` seconds without ink, by the machine's clock or by the pad's own."""

    def __init__(self) -> None:
        self.needed: float = PAUSE_SECONDS  # a longer need lasts until the pad has been clear once
        self._arrival = -math.inf  # of the last ink
        self._ink_time = -math.inf
        self._sample_time = 0.0

    @property
    def clear_at(self) -> float:
        return self._arrival + self.needed

    def tick(self, sample_time: float) -> None:
        self._sample_time = sample_time

    def ink(self, now: float) -> None:
        """The latest sample was ink."""
        self._arrival, self._ink_time = now, self._sample_time

    def is_clear(self, now: float) -> bool:
        clear = now >= self.clear_at or self._sample_time >= self._ink_time + self.needed
        if clear:
            self.needed = PAUSE_SECONDS
        return clear
