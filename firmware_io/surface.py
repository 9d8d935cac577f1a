"""From a pad's counts to millimetres and degrees, as the person signing sees them."""

import math
from typing import NamedTuple

from firmware_io.errors import PenError
from firmware_io.reading import Reading
from firmware_io.sample import Sample
from firmware_io.spec import SIDE_MM, PenSpec

MM_PER_INCH = 25.4


class Extent(NamedTuple):
    """What a pad says of one axis."""

    counts: int
    per_mm: float  # 0 when unknown


class UnknownScale(PenError):
    """The pad does not say how large it is, or says something absurd."""

    def __init__(self, spec: PenSpec, x_counts: int) -> None:
        super().__init__(
            f"{spec}: the pad reports no believable resolution; "
            "measure its active area in millimetres and add the option, as in ?size=150x100"
        )
        self.x_counts = x_counts


class Surface:
    def __init__(self, x: Extent, y: Extent, spec: PenSpec) -> None:
        if spec.size:
            self._width, self._height = spec.size
        elif spec.dpi:
            self._width, self._height = (axis.counts / spec.dpi * MM_PER_INCH for axis in (x, y))
        elif all(a.per_mm > 0 and SIDE_MM[0] <= a.counts / a.per_mm <= SIDE_MM[1] for a in (x, y)):
            self._width, self._height = x.counts / x.per_mm, y.counts / y.per_mm
        else:
            raise UnknownScale(spec, x.counts)
        self._x_mm, self._y_mm = self._width / x.counts, self._height / y.counts
        self._rotate, self._mirror = spec.rotate, spec.mirror

    def sample(self, t: float, reading: Reading) -> Sample:
        x, y = self._upright(reading.x * self._x_mm, reading.y * self._y_mm, self._width, self._height)
        pressure = reading.pressure if reading.down or reading.pressure is None else 0.0
        if reading.tilt is None:
            return Sample(t, x, y, reading.down, pressure)
        lean_x, lean_y = self._upright(math.tan(reading.tilt[0]), math.tan(reading.tilt[1]), 0, 0)
        azimuth = math.degrees(math.atan2(lean_y, lean_x)) % 360
        altitude = math.degrees(math.atan2(1, math.hypot(lean_x, lean_y)))
        return Sample(t, x, y, reading.down, pressure, azimuth, altitude)

    def _upright(self, x: float, y: float, width: float, height: float) -> tuple[float, float]:
        for _ in range(self._rotate // 90):
            x, y, width, height = height - y, x, height, width
        if self._mirror == "x":
            return width - x, y
        if self._mirror == "y":
            return x, height - y
        return x, y
