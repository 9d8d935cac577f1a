"""From a pad's counts to millimetres and degrees, as the person signing sees them."""

import math
from typing import NamedTuple

from firmware_io.report import PadReport
from firmware_io.sample import Sample
from firmware_io.spec import SIDE_MM, PenSpec

MM_PER_INCH = 25.4
NOMINAL_SIDE_MM = 150  # the longer side of a pad that gives no believable size
LONGEST_ASPECT = 8


class Extent(NamedTuple):
    """What a pad says of one axis."""

    counts: int
    per_mm: float  # 0 when unknown


class Surface:
    """Only its proportions matter: every rule about distance is a fraction of `diagonal`."""

    def __init__(self, x: Extent, y: Extent, spec: PenSpec) -> None:
        self._width, self._height = _size(x, y, spec)
        self.diagonal = math.hypot(self._width, self._height)
        self.x_scale, self.y_scale = self._width / x.counts, self._height / y.counts
        self._rotate, self._mirror = spec.rotate, spec.mirror

    def sample(self, t: float, report: PadReport) -> Sample:
        x, y, down = report.x * self.x_scale, report.y * self.y_scale, bool(report.down)
        if self._rotate or self._mirror:
            x, y = self._upright(x, y, self._width, self._height)
        pressure = report.pressure if down or report.pressure is None else 0.0
        if report.tilt is None:
            return Sample(t, x, y, down, pressure)
        lean_x, lean_y = self._upright(math.tan(report.tilt[0]), math.tan(report.tilt[1]), 0, 0)
        azimuth = math.degrees(math.atan2(lean_y, lean_x)) % 360
        altitude = math.degrees(math.atan2(1, math.hypot(lean_x, lean_y)))
        return Sample(t, x, y, down, pressure, azimuth, altitude)

    def _upright(self, x: float, y: float, width: float, height: float) -> tuple[float, float]:
        for _ in range(self._rotate // 90):
            x, y, width, height = height - y, x, height, width
        if self._mirror == "x":
            return width - x, y
        if self._mirror == "y":
            return x, height - y
        return x, y


def _size(x: Extent, y: Extent, spec: PenSpec) -> tuple[float, float]:
    """Of an absurd size the proportions are kept, unless they are absurd too. Then counts are square."""
    if spec.size:
        return spec.size
    if spec.dpi:
        return x.counts / spec.dpi * MM_PER_INCH, y.counts / spec.dpi * MM_PER_INCH
    sides: tuple[float, float] = x.counts, y.counts
    if x.per_mm > 0 and y.per_mm > 0:
        stated = x.counts / x.per_mm, y.counts / y.per_mm
        if max(stated) <= LONGEST_ASPECT * min(stated):
            if SIDE_MM[0] <= min(stated) and max(stated) <= SIDE_MM[1]:
                return stated
            sides = stated
    return sides[0] / max(sides) * NOMINAL_SIDE_MM, sides[1] / max(sides) * NOMINAL_SIDE_MM
