"""The running distances between one signature and a user's references."""

import cmath
from collections.abc import Sequence

import numpy as np

from edgesig.ink.points import positions, with_positions
from edgesig.ink.samples import Array
from edgesig.matching.dtw import Warp
from edgesig.matching.measures.measure import Probe
from edgesig.matching.measures.table import measures_of, needs_of
from edgesig.matching.ordered import Decoder
from edgesig.matching.references import References
from edgesig.matching.scale import SETTLING_POINTS
from edgesig.matching.signature import FramedSignature

UNSETTLED_FRAMES = 5  # the next sample still bends the curve through the last ones
# In radians. Below the first a turn is mostly noise; from the second it is all undone.
FREE_TURN, FULL_TURN = 0.12, 0.2
MAX_TURN = 0.7
USUAL_SAMPLE = 10  # references; the work grows with the square of their number
MIN_LIKENESS = 0.8  # ink of another shape has no turn to speak of


class Comparison:
    """Takes all the points so far at each call, and resumes from the frames that have not changed."""

    def __init__(self, references: References) -> None:
        self.references = references
        self._restart()

    def catch_up(self, points: Array) -> None:
        if self.references.recipe.streams and len(points) >= SETTLING_POINTS + UNSETTLED_FRAMES:
            frames = self.references.framing.frames(points)
            self._accept(frames[: max(len(frames) - UNSETTLED_FRAMES, len(self._frames))])
            if self._warp:
                self._warp.push(self._frames[:: self.references.recipe.warp_stride][self._warp.count :])
            if self._decoder:
                self._decoder.push(self._frames[self._decoder.count :])

    def upright(self, signature: FramedSignature) -> tuple["Comparison", Probe]:
        """Ink that was written at an angle is turned back, and compared afresh."""
        probe = self._probe(signature)
        if self.references.recipe.normalisation == "scale-free" and (turn := self._turn(probe)):
            points = with_positions(signature.points, positions(signature.points) * cmath.exp(1j * turn))
            afresh = Comparison(self.references)
            return afresh, afresh._probe(FramedSignature(points, signature.framing))
        return self, probe

    def distances(self, signature: FramedSignature) -> dict[str, float]:
        comparison, probe = self.upright(signature)
        scheme = self.references.recipe.scheme
        return {
            name: summarise(measure.value(probe), scheme) for name, measure in comparison._measures.items()
        }

    def _probe(self, signature: FramedSignature) -> Probe:
        self._accept(signature.frames)
        return Probe(signature, self.references, self._warp, self._decoder)

    def _turn(self, probe: Probe) -> float:
        """From the ordered mixture if there is one, which spares a turned signature a second DTW."""
        if not (self._decoder or self._warp):
            return 0.0
        likeness = (probe.mean_alignment if self._decoder else probe.alignment).likeness
        turn = cmath.phase(likeness)
        if abs(likeness) < MIN_LIKENESS or abs(turn) > MAX_TURN:
            return 0.0
        return turn * min(max((abs(turn) - FREE_TURN) / (FULL_TURN - FREE_TURN), 0), 1)

    def _restart(self) -> None:
        references, needs = self.references, needs_of(self.references.recipe)
        self._measures = {name: kind(references) for name, kind in measures_of(references.recipe).items()}
        self._warp = Warp(references.tracks) if needs.warp else None
        self._decoder = Decoder(references.ordered) if needs.ordered else None
        self._frames = np.empty((0, len(references.features)), dtype=np.float32)

    def _accept(self, frames: Array) -> None:
        done = len(self._frames)
        if done and not (len(frames) >= done and np.abs(frames[:done] - self._frames).max() < 1e-4):
            self._restart()
        if len(new := frames[len(self._frames) :]):
            for measure in self._measures.values():
                measure.push(new)
        self._frames = frames


def usual_distances(references: References, signatures: Sequence[FramedSignature]) -> dict[str, float]:
    """The mean of each measure among the references themselves, each against the rest."""
    found = [
        Comparison(rest).distances(each)
        for rest, each in zip(references.each_left_out(signatures), signatures[:USUAL_SAMPLE], strict=False)
    ]
    return {name: sum(each[name] for each in found) / len(found) for name in found[0]}


def summarise(distances: Array | float, scheme: str) -> float:
    """One distance from those to each reference. `blend` lies halfway between the mean and the minimum."""
    if isinstance(distances, float):
        return distances
    values = distances.tolist()
    mean = sum(values) / len(values)
    schemes = {
        "blend": (mean + min(values)) / 2,
        "mean": mean,
        "minimum": min(values),
        "maximum": max(values),
    }
    return float(schemes[scheme])
