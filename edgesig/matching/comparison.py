"""The running distances between one signature and a user's references."""

import numpy as np

from edgesig.ink.points import positions, with_positions
from edgesig.ink.samples import Array
from edgesig.matching.dtw import Warp
from edgesig.matching.measures.measure import Probe
from edgesig.matching.measures.table import measures_of
from edgesig.matching.references import References
from edgesig.matching.scale import SETTLING_POINTS
from edgesig.matching.signature import Signature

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
            self._push(frames[: max(len(frames) - UNSETTLED_FRAMES, len(self._pushed))])

    def probe(self, signature: Signature) -> Probe:
        self._push(signature.frames)
        return Probe(signature, self.references, self._warp)

    def upright(self, signature: Signature) -> tuple["Comparison", Probe]:
        """Ink that was written at an angle is turned back, and compared afresh."""
        probe = self.probe(signature)
        if self._warp and self.references.recipe.normalisation == "scale-free" and (turn := _turn(probe)):
            points = with_positions(signature.points, positions(signature.points) * np.exp(1j * turn))
            afresh = Comparison(self.references)
            return afresh, afresh.probe(Signature(points, signature.framing))
        return self, probe

    def distances(self, signature: Signature) -> dict[str, float]:
        comparison, probe = self.upright(signature)
        scheme = self.references.recipe.scheme
        return {
            name: summarise(measure.value(probe), scheme) for name, measure in comparison._measures.items()
        }

    def _restart(self) -> None:
        references = self.references
        self._measures = {name: kind(references) for name, kind in measures_of(references.recipe).items()}
        self._warp = Warp(references.tracks) if any(m.needs_warp for m in self._measures.values()) else None
        self._pushed = np.empty((0, len(references.features)), dtype=np.float32)

    def _push(self, frames: Array) -> None:
        done = len(self._pushed)
        if done and not (len(frames) >= done and np.abs(frames[:done] - self._pushed).max() < 1e-4):
            self._restart()
        if len(new := frames[len(self._pushed) :]):
            for listener in (self._warp, *self._measures.values()):
                if listener:
                    listener.push(new)
        self._pushed = frames


def _turn(probe: Probe) -> float:
    likeness = probe.alignment.likeness()
    overall = complex(likeness.sum()) / len(likeness)
    turn = float(np.angle(overall))
    if abs(overall) < MIN_LIKENESS or abs(turn) > MAX_TURN:
        return 0.0
    return turn * min(max((abs(turn) - FREE_TURN) / (FULL_TURN - FREE_TURN), 0), 1)


def usual_distances(references: References, signatures: list[Signature]) -> dict[str, float]:
    """The mean of each measure among the references themselves, each against the rest."""
    found = [
        Comparison(references.without(own)).distances(each)
        for own, each in enumerate(signatures[:USUAL_SAMPLE])
    ]
    return {name: sum(each[name] for each in found) / len(found) for name in found[0]}


def summarise(distances: Array, scheme: str) -> float:
    """One distance from those to each reference. `blend` lies halfway between the mean and the minimum."""
    values = distances.tolist()
    mean = sum(values) / len(values)
    schemes = {
        "blend": (mean + min(values)) / 2,
        "mean": mean,
        "minimum": min(values),
        "maximum": max(values),
    }
    return float(schemes[scheme])
