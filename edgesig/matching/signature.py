"""A probe or a reference, with what the measures read of it. Each part is worked out when first needed."""

from dataclasses import dataclass
from functools import cached_property

from edgesig.ink.points import pauses
from edgesig.ink.samples import Array
from edgesig.matching import motion
from edgesig.matching.framing import Framing
from edgesig.matching.traits import Traits, traits_of


@dataclass(frozen=True, eq=False)
class FramedSignature:
    points: Array
    framing: Framing

    @cached_property
    def frames(self) -> Array:
        return self.framing.frames(self.points)

    @cached_property
    def pauses(self) -> Array:
        return pauses(self.points)

    @cached_property
    def path(self) -> Array:
        """(points, 2): the positions, centred, with a root mean square radius of 1."""
        path: Array = motion.unit_path(self.points)
        return path

    @property
    def line(self) -> Array:
        """The path at each frame."""
        return self.path[: len(self.frames)]

    def warped(self, along: Array) -> Array:
        """Of a row for each frame, those that DTW takes."""
        return along[:: self.framing.recipe.warp_stride]

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.path, self.pauses)
