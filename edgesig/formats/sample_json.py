"""A JSON array of the sockets' `Sample` objects, as a terminal sends it to `VerifyInk`."""

from collections.abc import Sequence

import msgspec
import numpy as np

from edgesig.formats.reading import FormatError, check_numbers, check_sample_count, decode_json
from edgesig.ink.cleaning import clean
from edgesig.ink.errors import InkError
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
    """Clean ink from anything with the attributes of `SampleObject`, timed from the first."""
    t, x, y, down = (check_numbers(_column(samples, name)) for name in ("t", "x", "y", "down"))
    optional = {name: _channel(samples, name, down > 0) for name in OPTIONAL_CHANNELS}
    try:
        return clean(Ink.from_columns(t - t[:1], x, y, down, **optional))
    except InkError as error:
        raise FormatError(error) from None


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
