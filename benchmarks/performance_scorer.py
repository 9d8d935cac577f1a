"""The scorer's own speed, beside dtaidistance."""

import time

import numpy as np
from dtaidistance import dtw_ndim

from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.ink.trace import signature_points
from edgesig.matching.building import build_template
from edgesig.matching.dtw import Warp
from edgesig.matching.matcher import Matcher
from edgesig.training.timing import time_attempt

PROBES = 5


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def timings(template, ink):
    """Frames are ready beforehand for both. dtaidistance finds no paths, and computes no other measure."""
    references = Matcher(shipped_recipe(), template, ink.channels).own_standard.references
    frames = references.framing.frames(signature_points(ink))
    probe, *others = (
        np.ascontiguousarray(each, float) for each in [frames, *(s.frames for s in references.signatures)]
    )

    def ours():
        warp = Warp(references.tracks)
        warp.push(frames)
        return warp.costs(), warp.paths()

    ours()
    theirs = seconds(lambda: [dtw_ndim.distance_fast(probe, other) for other in others])
    return len(frames), theirs, seconds(ours), time_attempt(shipped_recipe(), template, ink).left


def measure(writers, _folder):
    found = []
    for writer in writers:
        inks = [read_signature(path) for path in writer.genuine[: 5 + PROBES]]
        template = build_template(shipped_recipe(), inks[:5])
        found += [timings(template, ink) for ink in inks[5:]]
    found = np.array(sorted(found))
    fifth = len(found) // 5
    groups = {"median": found, "shortest fifth": found[:fifth], "longest fifth": found[-fifth:]}
    for column, (name, target) in enumerate(
        [("Whole DTW with paths", 0.5), ("Computing left after the last sample", 0.25)], 2
    ):
        for label, group in groups.items():
            theirs, ours = 1000 * np.median(group[:, [1, column]], axis=0)
            yield (
                f"{name}, {label}",
                f"{target:g} of dtaidistance's C",
                f"{ours:.2f} ms against {theirs:.2f} ms: {ours / theirs:.2f}",
                ours <= target * theirs,
            )
