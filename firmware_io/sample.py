"""What every pen reports."""

from typing import NamedTuple

OPTIONAL_CHANNELS = ("pressure", "azimuth", "altitude")


class Sample(NamedTuple):
    """One reading. A channel that the pen lacks is None in all of its samples."""

    t: float  # seconds; a live pen uses the monotonic clock
    x: float  # millimetres
    y: float
    down: bool
    pressure: float | None = None  # 0 to 1
    azimuth: float | None = None  # degrees
    altitude: float | None = None  # degrees
