"""A signature as programs hold it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgesig.formats.reading import FormatError, check_sample_count
from edgesig.formats.signatures import Source, read_signature
from edgesig.ink.cleaning import clean
from edgesig.ink.errors import InkError
from edgesig.ink.samples import COLUMNS, Array, Ink
from edgesig.library.svg import draw_svg


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Signature:
    """One signature's samples, cleaned and read-only."""

    _ink: Ink

    def __init__(
        self,
        t: ArrayLike,
        x: ArrayLike,
        y: ArrayLike,
        down: ArrayLike | None = None,
        pressure: ArrayLike | None = None,
        azimuth: ArrayLike | None = None,
        altitude: ArrayLike | None = None,
    ) -> None:
        """Takes a value for each sample: `t` in seconds, `x` and `y` in millimetres, and y downwards.

        `down` says whether the pen touches; without it, the pen touches wherever `pressure` is above 0.
        `pressure` runs from 0 to 1. Raises `FormatError` for samples that cannot be used.
        """
        given = zip(COLUMNS, (t, x, y, down, pressure, azimuth, altitude), strict=True)
        columns = {name: _column(name, values) for name, values in given if values is not None}
        if missing := {"t", "x", "y"} - columns.keys():
            raise FormatError(f"{min(missing)} must be a flat array of numbers")
        if len({len(values) for values in columns.values()}) > 1:
            lengths = ", ".join(f"{name} has {len(values)}" for name, values in columns.items())
            raise FormatError(f"the arrays must be of one length, but {lengths}")
        check_sample_count(len(columns["t"]))
        if down is None and pressure is None:
            raise FormatError("give `down` or `pressure`, to tell when the pen touches")
        columns["down"] = columns["pressure" if down is None else "down"] > 0
        try:
            self._hold(clean(Ink.from_columns(**columns)))
        except InkError as error:
            raise FormatError(error) from None

    @classmethod
    def _of(cls, ink: Ink) -> "Signature":
        signature = cls.__new__(cls)
        signature._hold(ink)
        return signature

    def _hold(self, ink: Ink) -> None:
        ink.rows.flags.writeable = False
        object.__setattr__(self, "_ink", ink)

    @property
    def t(self) -> Array:
        return self._ink.column("t")

    @property
    def x(self) -> Array:
        return self._ink.column("x")

    @property
    def y(self) -> Array:
        return self._ink.column("y")

    @property
    def down(self) -> Array:
        return self._ink.down

    @property
    def pressure(self) -> Array | None:
        """None if the pen gave none, or gave stand-in values as a finger or a mouse does."""
        return self._channel("pressure")

    @property
    def azimuth(self) -> Array | None:
        return self._channel("azimuth")

    @property
    def altitude(self) -> Array | None:
        return self._channel("altitude")

    def _channel(self, name: str) -> Array | None:
        return self._ink.column(name) if name in self._ink.channels else None

    def to_svg(self) -> str:
        """A picture at the size of writing. It holds no times and no pressure."""
        return draw_svg(self._ink)

    def __reduce__(self) -> tuple[object, tuple[Ink]]:
        return self._of, (self._ink,)  # or the copy's arrays would be writeable

    def __len__(self) -> int:
        return len(self._ink)

    def __repr__(self) -> str:
        return f"<edgesig.Signature of {len(self)} samples>"


def read(source: Signature | Source) -> Signature:
    """Reads a path, a file's bytes, or parsed JSON such as signature_pad's `toData()`.

    A string is always a path. Raises `FormatError`, which gives the cause.
    """
    return source if isinstance(source, Signature) else Signature._of(read_signature(source))


def _column(name: str, values: Any) -> Array:
    try:
        column = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise FormatError(f"{name} must be a flat array of numbers") from None
    if column.ndim != 1:
        raise FormatError(f"{name} must be a flat array of numbers")
    if not np.isfinite(column).all():
        raise FormatError(f"{name} holds NaN or infinity")
    return column
