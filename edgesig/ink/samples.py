"""A run of pen samples, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firmware_io.sample import OPTIONAL_CHANNELS, Sample

Array = NDArray[Any]

COLUMNS = Sample._fields
T, X, Y, DOWN, PRESSURE, AZIMUTH, ALTITUDE = range(len(COLUMNS))


@dataclass(frozen=True, eq=False)
class Ink:
    """A whole signature or any chunk of one, in the units of `Sample`."""

    rows: Array  # (samples, COLUMNS) float64; zero in a channel that the pen lacks
    channels: frozenset[str]  # those of OPTIONAL_CHANNELS that the pen has

    @classmethod
    def from_columns(cls, t: ArrayLike, x: ArrayLike, y: ArrayLike, down: ArrayLike, **optional: Any) -> Self:
        """`optional` takes pressure, azimuth and altitude; None stands for a missing channel."""
        present = {name: values for name, values in optional.items() if values is not None}
        rows = np.zeros((np.size(t), len(COLUMNS)))
        for name, values in {"t": t, "x": x, "y": y, "down": down, **present}.items():
            rows[:, COLUMNS.index(name)] = values
        return cls(rows, frozenset(present))

    @classmethod
    def from_samples(cls, samples: Sequence[Sample]) -> Self:
        """The first sample tells which channels there are; a None in one of those becomes NaN."""
        rows = np.array(samples, dtype=np.float64).reshape(-1, len(COLUMNS))
        channels = frozenset(c for c in OPTIONAL_CHANNELS if samples and getattr(samples[0], c) is not None)
        return cls(rows, frozenset(OPTIONAL_CHANNELS)).with_channels(channels)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: slice | Array) -> Self:
        return type(self)(self.rows[selection], self.channels)

    def column(self, name: str) -> Array:
        return self.rows[:, COLUMNS.index(name)]

    @property
    def down(self) -> Array:
        return self.rows[:, DOWN] > 0

    def with_channels(self, channels: frozenset[str]) -> Self:
        """The same ink from a pen that has only `channels`."""
        rows = self.rows.copy()
        for name in self.channels - channels:
            rows[:, COLUMNS.index(name)] = 0
        return type(self)(rows, self.channels & channels)

    def samples(self) -> list[Sample]:
        has = [name in self.channels for name in OPTIONAL_CHANNELS]
        return [
            Sample(
                t, x, y, down > 0, *(value if kept else None for value, kept in zip(rest, has, strict=True))
            )
            for t, x, y, down, *rest in self.rows.tolist()
        ]


class InterruptedInk(Ink):
    """Cleaned ink that lacks part of a stroke, because the device followed a second finger meanwhile."""


def without_pressure(ink: Ink) -> Ink:
    return ink.with_channels(ink.channels - {"pressure"})
