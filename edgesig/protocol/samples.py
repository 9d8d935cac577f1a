"""Samples as the sockets carry them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from edgesig.formats.clock import check_pace, rising
from edgesig.formats.reading import FormatError
from edgesig.formats.strokes import without_idle_pressure
from edgesig.ink.samples import Ink
from edgesig.protocol.varlink import Parameters, invalid
from firmware_io.sample import Sample

TERMINAL_FIELDS = ("t", "x", "y", "down", "pressure")
MAX_SAMPLES = 10_000
MAX_MILLIMETRES = 100_000
RANGES = {
    "t": (-1e12, 1e12),
    "x": (-MAX_MILLIMETRES, MAX_MILLIMETRES),
    "y": (-MAX_MILLIMETRES, MAX_MILLIMETRES),
    "pressure": (0, 1),
}


def samples_to_json(samples: Iterable[Sample], start: float, fields: Sequence[str]) -> list[Parameters]:
    """Times count from `start`."""
    shifted = (sample._replace(t=round(sample.t - start, 6)) for sample in samples)
    return [
        {name: value for name in fields if (value := getattr(sample, name)) is not None} for sample in shifted
    ]


def ink_from_json(samples: list[Any]) -> Ink:
    if len(samples) > MAX_SAMPLES:
        raise invalid(f"samples: over {MAX_SAMPLES}")
    for index, sample in enumerate(samples):
        if fault := fault_in(sample):
            raise invalid(f"samples[{index}]: {fault}")
    t, x, y, down = (np.array([sample[name] for sample in samples], float) for name in TERMINAL_FIELDS[:4])
    try:
        check_pace(t, "t must be in seconds")
        t = rising(t - t[:1])
    except FormatError as error:
        raise invalid(f"samples: {error}") from None
    pressure = np.array([sample.get("pressure") for sample in samples], float)
    missing = np.isnan(pressure[down > 0])
    if missing.any() and not missing.all():
        raise invalid("samples: only some have pressure")
    ink = Ink.from_columns(t, x, y, down, pressure=None if missing.any() else np.nan_to_num(pressure))
    return without_idle_pressure(ink)


def fault_in(sample: Any) -> str | None:
    if not isinstance(sample, dict) or not sample.keys() <= set(TERMINAL_FIELDS):
        return f"must be an object of {', '.join(TERMINAL_FIELDS)}"
    if not isinstance(sample.get("down"), bool):
        return "down must be true or false"
    for name, (low, high) in RANGES.items():
        value = sample.get(name)
        if value is None and name == "pressure":
            continue
        if isinstance(value, bool) or not (isinstance(value, int | float) and low <= value <= high):
            return f"{name} must be a number from {low:g} to {high:g}"
    return None
