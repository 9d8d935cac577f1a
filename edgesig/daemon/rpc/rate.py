"""How often each process may call."""

from collections import OrderedDict
from collections.abc import Hashable

CALLS_PER_SECOND = 200
BURST = 400
MAX_TRACKED = 256


class RateLimit:
    """A token bucket for each of the most recent callers."""

    def __init__(self) -> None:
        self.buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def allows(self, caller: Hashable, now: float) -> bool:
        tokens, then = self.buckets.pop(caller, (BURST, now))
        tokens = min(BURST, tokens + (now - then) * CALLS_PER_SECOND)
        allowed = tokens >= 1
        self.buckets[caller] = (tokens - allowed, now)
        if len(self.buckets) > MAX_TRACKED:
            self.buckets.popitem(last=False)
        return allowed
