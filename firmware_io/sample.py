"""What every pen reports."""

from typing import NamedTuple

OPTIONAL_CHANNELS = ("pressure", "azimuth", "altitude")


class Sample(NamedTuple):
    """Where the pen was at one time. A channel that the pen lacks is None in all of its samples."""

    t: float  # seconds; a live pen uses the monotonic clock
    x: float  # nominally millimetres, to the right; nothing relies on the scale
    y: float  # downward
    down: bool
    pressure: float | None = None  # 0 to 1
    azimuth: float | None = None  # degrees
    altitude: float | None = None  # degrees
