"""A JSON array of the sockets' `Sample` objects, as a terminal sends it to `VerifyInk`."""

from collections.abc import Sequence

import msgspec
import numpy as np

from edgesig.formats.clock import check_pace, rising
from edgesig.formats.pressure import without_pseudo_pressure
from edgesig.formats.reading import FormatError, check_numbers, check_sample_count, decode_json
from edgesig.ink.samples import Array, Ink
from firmware_io.sample import OPTIONAL_CHANNELS


class SampleObject(msgspec.Struct, forbid_unknown_fields=True):
    t: float
    x: float
    y: float
    down: bool
    pressure: float | None = None
    azimuth: float | None = None
    altitude: float | None = None


def parse_sample_json(text: str) -> Ink:
    samples = decode_json(text, list[SampleObject], "a list of samples with t, x, y and down")
    check_sample_count(len(samples))
    return ink_from_objects(samples)


def ink_from_objects(samples: Sequence[object]) -> Ink:
    """From anything with the attributes of `SampleObject`, timed from the first. Raises `FormatError`."""
    t, x, y, down = (check_numbers(_column(samples, name)) for name in ("t", "x", "y", "down"))
    check_pace(t, "t must be in seconds")
    optional = {name: _channel(samples, name, down > 0) for name in OPTIONAL_CHANNELS}
    if (pressure := optional["pressure"]) is not None and ((pressure < 0) | (pressure > 1)).any():
        raise FormatError("pressure must be from 0 to 1")
    return without_pseudo_pressure(Ink.from_columns(rising(t - t[:1]), x, y, down, **optional))


def _column(samples: Sequence[object], name: str) -> Array:
    return np.array([getattr(sample, name, None) for sample in samples], float)


def _channel(samples: Sequence[object], name: str, down: Array) -> Array | None:
    """It may be left out in the air."""
    values = _column(samples, name)
    missing = np.isnan(values)
    if missing[down].all():
        return None
    if missing[down].any():
        raise FormatError(f"only some have {name}")
    return check_numbers(np.where(missing, 0, values))
