"""What a decoder makes of one packet or frame, before it has a time or a scale."""

import math
from typing import NamedTuple

TILT_SPREAD = math.radians(64)
LIFT_DELAY = 0.001  # an inferred lift follows the last ink by this many seconds


class PadReport(NamedTuple):
    x: int  # counts from the axis's minimum
    y: int
    down: bool | None  # the tip switch; None if only pressure can tell
    pressure: float | None = None  # 0 to 1
    tilt: tuple[float, float] | None = None  # radians towards +x and +y
    distance: float | None = None  # above the pad, 0 to 1
    near: bool = True  # False: nothing that writes is in range, and the position means nothing
    eraser: bool = False


TimedReport = tuple[float, PadReport]

AWAY = PadReport(0, 0, down=False, near=False)
ERASER = AWAY._replace(eraser=True)


def spread_tilt(value: int, minimum: int, maximum: int) -> float:
    """Radians, for a tilt axis that does not say what its counts mean."""
    return (2 * (value - minimum) / (maximum - minimum) - 1) * TILT_SPREAD


def channels_of(pressure: bool, tilt: bool) -> frozenset[str]:
    return frozenset(["pressure"] * pressure + ["azimuth", "altitude"] * tilt)
