"""A probe or a reference, with what the measures read of it. Each part is worked out when first needed."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from edgesig.ink.points import pauses, positions
from edgesig.ink.samples import Array
from edgesig.matching.features.feature import delta
from edgesig.matching.framing import Framing
from edgesig.matching.scale import MAX_STEP


@dataclass(frozen=True, eq=False)
class Signature:
    points: Array
    framing: Framing
    traits: dict[type, float] = field(default_factory=dict)  # by the measure that worked each out

    @cached_property
    def frames(self) -> Array:
        return self.framing.frames(self.points)

    @cached_property
    def pauses(self) -> Array:
        return pauses(self.points)

    @cached_property
    def path(self) -> Array:
        """Complex positions, centred, with a root mean square radius of 1."""
        path = positions(self.points)
        path -= path.sum() / len(path)
        path /= np.sqrt(np.vdot(path, path).real / len(path))
        return path

    @cached_property
    def steps(self) -> Array:
        """Along `path`; 0 for a jump to the next stroke."""
        steps: Array = (self.path[1:] - self.path[:-1]) * (self.pauses == 0)
        return steps

    @cached_property
    def outline(self) -> Array:
        """(frames, 2) complex: position, and velocity with the jumps cut short."""
        steps = self.path[1:] - self.path[:-1]
        longest = MAX_STEP * np.abs(self.steps).sum() / len(steps) + 1e-9
        shortened = np.cumsum(np.append(0, steps / np.maximum(np.abs(steps) / longest, 1)))
        return np.column_stack([self.path, delta(shortened)])[: len(self.frames)]
