"""The full format of ISO/IEC 19794-7:2007."""

import io
from dataclasses import dataclass

import numpy as np

from edgesig.formats.reading import FormatError, check_sample_count
from edgesig.ink.samples import Array, Ink

MAGIC = b"SDI\0"
MAX_WRAPPER_BYTES = 4096
_VERSION = b" 10\0"
_CHANNELS = ("X", "Y", "Z", "VX", "VY", "AX", "AY", "T", "DT", "F", "S", "TX", "TY", "Az", "El", "R")
_ATTRIBUTES = ("scale", "minimum", "maximum", "mean", "deviation")  # flagged from the highest bit down
_CONSTANT = 0x04
_SIGNED_OFFSET = 32768


@dataclass(frozen=True)
class _Channel:
    name: str
    constant: bool
    attributes: dict[str, int]

    @property
    def scale(self) -> float:
        """Counts per metre or per second."""
        if "scale" not in self.attributes:
            raise FormatError(f"its channel {self.name} has no scale, so its unit is unknown")
        exponent, fraction = divmod(self.attributes["scale"], 2048)
        return (1 + fraction / 2048) * 2.0 ** (exponent - 16)


def parse_iso(record: bytes) -> Ink:
    """`record` starts at the magic. Its y grows upward. Angles are left out: their units are unconfirmed."""
    stream = io.BytesIO(record[len(MAGIC) :])
    if _take(stream, len(_VERSION)) != _VERSION:
        raise FormatError("of ISO/IEC 19794-7, only the 2007 edition's full format is read")
    mask = _integer(stream, 2)
    channels = {name: _channel(name, stream) for bit, name in enumerate(_CHANNELS) if mask & (0x8000 >> bit)}
    _take(stream, 2)  # reserved, and flags for what follows the samples
    count = _integer(stream, 3)
    check_sample_count(count)
    row = np.dtype(
        [(name, "u1" if name == "S" else ">u2") for name in channels if not channels[name].constant]
    )
    if not {"X", "Y"} <= set(row.names or ()):
        raise FormatError("its samples lack X or Y")
    samples = np.frombuffer(_take(stream, count * row.itemsize), row)
    values = {name: samples[name].astype(np.float64) for name in row.names or ()}

    scaled = all("scale" in channels[name].attributes for name in "XY")  # if not, counts do as well
    x, y = ((values[name] - _SIGNED_OFFSET) / (channels[name].scale / 1000 if scaled else 1) for name in "XY")
    pressure, down = None, np.ones(count, bool)
    if "F" in values:
        lowest = channels["F"].attributes.get("minimum", 0)
        highest = channels["F"].attributes.get("maximum", lowest)
        down = values["F"] > lowest
        if highest > lowest:  # without a range, force tells contact and no more
            pressure = np.clip((values["F"] - lowest) / (highest - lowest), 0, 1)
    if "S" in values:
        down = values["S"] > 0
    return Ink.from_columns(_times(channels, values, count), x, -y, down, pressure=pressure)


def _times(channels: dict[str, _Channel], values: dict[str, Array], count: int) -> Array:
    if "T" in values:
        return values["T"] / channels["T"].scale
    if "DT" not in channels:
        raise FormatError("its samples have no time: it lacks both T and DT")
    ticks: Array = np.cumsum(values["DT"]) if "DT" in values else np.arange(count)
    return ticks / channels["DT"].scale


def _channel(name: str, stream: io.BytesIO) -> _Channel:
    flags = _integer(stream, 1)
    attributes = {key: _integer(stream, 2) for bit, key in enumerate(_ATTRIBUTES) if flags & (0x80 >> bit)}
    return _Channel(name, bool(flags & _CONSTANT), attributes)


def _integer(stream: io.BytesIO, size: int) -> int:
    return int.from_bytes(_take(stream, size), "big")


def _take(stream: io.BytesIO, size: int) -> bytes:
    part = stream.read(size)
    if len(part) < size:
        raise FormatError("the ISO/IEC 19794-7 record is truncated")
    return part
