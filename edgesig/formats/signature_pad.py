"""What the browser library signature_pad gives from `toData()`, versions 2 to 5."""

import json
from typing import Any

import numpy as np

from edgesig.formats.clock import check_pace, rising
from edgesig.formats.reading import MAX_SAMPLES, FormatError, check_numbers, check_sample_count
from edgesig.formats.strokes import with_lifts
from edgesig.ink.samples import Ink

MM_PER_CSS_PIXEL = 25.4 / 96


def parse_signature_pad(text: str) -> Ink:
    strokes = _strokes(text)
    points = [point for stroke in strokes for point in stroke]
    check_sample_count(len(points))
    has_pressure = all(isinstance(point, dict) and point.get("pressure") is not None for point in points)
    fields = ("time", "x", "y", "pressure") if has_pressure else ("time", "x", "y")
    rows = [[_number(point, field, index) for field in fields] for index, point in enumerate(points, start=1)]
    ms, x, y, *pressure = check_numbers(np.array(rows)).T
    t = (ms - ms[0]) / 1000
    check_pace(t, "'time' must be in milliseconds")
    ink = Ink.from_columns(
        rising(t),
        x * MM_PER_CSS_PIXEL,
        y * MM_PER_CSS_PIXEL,
        True,
        pressure=pressure[0] if pressure else None,
    )
    if ((ink.column("pressure") < 0) | (ink.column("pressure") > 1)).any():
        raise FormatError("its pressure must be from 0 to 1")
    ends_stroke = np.array([n == len(stroke) - 1 for stroke in strokes for n in range(len(stroke))])
    return with_lifts(ink, ends_stroke)


def _strokes(text: str) -> list[list[Any]]:
    # Parsed JSON takes 30 times its size, so refuse by the punctuation first.
    if text.count("{") + text.count("[") > 3 * MAX_SAMPLES or text.count(",") > 10 * MAX_SAMPLES:
        raise FormatError(f"the JSON holds more than the limit of {MAX_SAMPLES:,} samples")
    try:
        groups = json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise FormatError(f"line {error.lineno}: the JSON is truncated or broken: {error.msg}") from None
    except RecursionError:
        raise FormatError("the JSON is nested too deeply") from None
    if isinstance(groups, list):
        strokes: list[Any] = [group.get("points") if isinstance(group, dict) else group for group in groups]
        if all(isinstance(stroke, list) for stroke in strokes):
            return strokes
    raise FormatError("this JSON is not the list of strokes that signature_pad's toData() gives")


def _number(point: object, field: str, index: int) -> float:
    value = point.get(field) if isinstance(point, dict) else None
    if not isinstance(value, float):
        raise FormatError(f"point {index} has no number for '{field}'")
    return value
