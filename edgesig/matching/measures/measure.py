"""What a measure is, and the probe that it measures."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from edgesig.ink.samples import Array
from edgesig.matching.alignment import Alignment
from edgesig.matching.dtw import Warp
from edgesig.matching.ordered import Decoder, Decoding
from edgesig.matching.references import References
from edgesig.matching.signature import FramedSignature
from edgesig.matching.template import TemplateArrays


class Measure(ABC):
    """One lives for one attempt. Greater values are less like the owner."""

    needs_warp: ClassVar[bool] = False  # DTW, for which the template keeps the references' points
    needs_ordered: ClassVar[bool] = False
    needs_mixture: ClassVar[bool] = False  # the papers' Gaussian one
    centring: ClassVar[float] = 1.0  # the share of its usual value among the references that is taken off
    max_credit: ClassVar[float] = math.inf  # a value further below the usual one earns no more

    def __init__(self, references: References) -> None:
        self.references = references

    def enrol(self, signatures: Sequence[FramedSignature]) -> TemplateArrays:
        """What it stores in the template."""
        return {}

    def push(self, frames: Array) -> None:  # noqa: B027
        """Does what work it can while the ink arrives."""

    @abstractmethod
    def value(self, probe: "Probe") -> Array | float:
        """For the ink so far: a distance to each reference, or one for them all."""


class Probe:
    """The ink so far. The warp and the decoder get its remaining frames when a measure first needs them."""

    def __init__(
        self, signature: FramedSignature, references: References, warp: Warp | None, decoder: Decoder | None
    ) -> None:
        self.signature, self.references, self._warp, self._decoder = signature, references, warp, decoder

    @cached_property
    def warp(self) -> Warp:
        assert self._warp, "a measure that reads the warp sets needs_warp"
        self._warp.push(self.signature.warped(self.signature.frames)[self._warp.count :])
        return self._warp

    @cached_property
    def decoding(self) -> Decoding:
        assert self._decoder, "a measure that reads the decoding sets needs_ordered"
        self._decoder.push(self.signature.frames[self._decoder.count :])
        return Decoding(self.signature.frames, self._decoder)

    @cached_property
    def alignment(self) -> Alignment:
        """With each reference."""
        return Alignment(self.signature.warped(self.signature.line), self.warp.paths(), self.references.lines)

    @cached_property
    def mean_alignment(self) -> Alignment:
        """With the ordered mixture's mean line."""
        return Alignment(self.signature.line, self.decoding.paths, self.decoding.mixture.line)
