"""What a measure is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from edgesig.ink.samples import Array
from edgesig.matching.alignment import Alignment
from edgesig.matching.dtw import Warp
from edgesig.matching.references import References
from edgesig.matching.signature import Signature
from edgesig.matching.template import Template


class Measure(ABC):
    """One lives for one attempt. Greater values are less like the owner."""

    needs_ink: ClassVar[bool] = False  # the template must keep the references' points
    needs_warp: ClassVar[bool] = False
    needs_mixture: ClassVar[bool] = False
    centring: ClassVar[float] = 1.0  # the share of its usual value among the references that is taken off

    def __init__(self, references: References) -> None:
        self.references = references

    def enrol(self, signatures: Sequence[Signature]) -> Template:
        """What it stores in the template."""
        return {}

    def push(self, frames: Array) -> None:  # noqa: B027
        """Does what work it can while the ink arrives."""

    @abstractmethod
    def value(self, probe: "Probe") -> Array:
        """For the ink so far: a distance to each reference, or one for them all."""


class Probe:
    """The ink so far, whose frames have all been pushed."""

    def __init__(self, signature: Signature, references: References, warp: Warp | None) -> None:
        self.signature, self._references, self._warp = signature, references, warp

    @cached_property
    def alignment(self) -> Alignment:
        assert self._warp, "a measure that reads the alignment sets needs_warp"
        return Alignment(self.signature, self._references, self._warp)
