"""What the browser library signature_pad gives from `toData()`, versions 2 to 5."""

import re

import msgspec
import numpy as np

from edgesig.formats.reading import FormatError, check_numbers, check_sample_count, decode_json
from edgesig.formats.strokes import with_lifts
from edgesig.ink.clock import check_pace
from edgesig.ink.samples import Ink

MM_PER_CSS_PIXEL = 25.4 / 96
_ERASING_OPERATIONS = ("destination-out", "clear")
_WHITE_OR_CLEAR = re.compile(
    r"white|transparent|#f{3,4}|#f{6}|#f{8}|rgba?\(255,255,255(,[\d.]+)?\)|rgba\(.*,0(\.0*)?\)", re.IGNORECASE
)


class _Point(msgspec.Struct):
    time: float
    x: float
    y: float
    pressure: float | None = None


class _Stroke(msgspec.Struct, rename="camel"):
    points: list[_Point]
    color: str | None = None  # version 3
    pen_color: str | None = None
    composite_operation: str | None = None

    @property
    def is_blank(self) -> bool:
        return bool(_WHITE_OR_CLEAR.fullmatch((self.pen_color or self.color or "").replace(" ", "")))


def parse_signature_pad(text: str) -> Ink:
    groups = decode_json(
        text, list[_Stroke | list[_Point]], "the list of strokes of signature_pad's toData()"
    )
    strokes = _without_erasers([group if isinstance(group, _Stroke) else _Stroke(group) for group in groups])
    points = [point for stroke in strokes for point in stroke.points]
    check_sample_count(len(points))
    ms, x, y = check_numbers(np.array([(point.time, point.x, point.y) for point in points])).T
    pressure = np.array([point.pressure for point in points], float)
    t = (ms - ms[0]) / 1000
    check_pace(t, "'time' must be in milliseconds")
    x, y = x * MM_PER_CSS_PIXEL, y * MM_PER_CSS_PIXEL
    ink = Ink.from_columns(t, x, y, True, pressure=None if np.isnan(pressure).any() else pressure)
    ends_stroke = np.array([point is stroke.points[-1] for stroke in strokes for point in stroke.points])
    return with_lifts(ink, ends_stroke)


def _without_erasers(strokes: list[_Stroke]) -> list[_Stroke]:
    """Pages erase by compositing, or by painting in white. If every stroke is white, that is the ink."""
    painted = [stroke for stroke in strokes if stroke.composite_operation not in _ERASING_OPERATIONS]
    if strokes and not painted:
        raise FormatError("it holds only an eraser's strokes")
    return [stroke for stroke in painted if not stroke.is_blank] or painted
