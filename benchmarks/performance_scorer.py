"""The scorer's own speed, beside dtaidistance."""

import time

import numpy as np
from dtaidistance import dtw_ndim

from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.enrolment import build_template
from edgesig.matching.matcher import Matcher
from edgesig.training.timing import time_attempt

PROBES = 5


def lasting(inks, seconds):
    """Real signatures, one after another, with short pauses."""
    parts, clock = [], 0.0
    while clock < seconds:
        rows = inks[len(parts) % len(inks)].rows.copy()
        rows[:, 0] += clock - rows[0, 0]
        parts.append(rows)
        clock = rows[-1, 0] + 0.05
    rows = np.vstack(parts)
    return Ink(rows[rows[:, 0] < seconds], inks[0].channels)


def dtaidistance_seconds(matcher, ink):
    """Its features are ready beforehand, and it computes no other measure."""
    frames = matcher.enrolled.framing.frames(signature_points(ink))
    probe, *references = (np.ascontiguousarray(each, float) for each in [frames, *matcher.enrolled.frames])
    began = time.process_time()
    for reference in references:
        dtw_ndim.distance_fast(probe, reference)
    return time.process_time() - began


def measure(writers, _folder):
    recipe = shipped_recipe()
    ours, theirs, per_sample = [], [], []
    for writer in writers:
        inks = [read_signature(path) for path in writer.genuine[: 5 + PROBES]]
        template = build_template(recipe, inks[:5])
        for ink in inks[5:]:
            ours.append(time_attempt(recipe, template, ink).left)
            theirs.append(dtaidistance_seconds(Matcher(recipe, template, ink.channels), ink))
        both = [lasting(inks[5:], seconds) for seconds in (3, 29.9)]
        per_sample.append([time_attempt(recipe, template, ink).writing / len(ink) for ink in both])
    ours, theirs = 1000 * np.median(ours), 1000 * np.median(theirs)
    yield (
        "Computing left after the last sample",
        "a quarter of dtaidistance's C DTW",
        f"{ours:.2f} ms against {theirs:.2f} ms: {ours / theirs:.2f}",
        ours <= theirs / 4,
    )
    short, long = 1e6 * np.median(per_sample, axis=0)
    yield (
        "Time per sample, 3 s and 30 s signature",
        "flat",
        f"{short:.0f} µs, {long:.0f} µs",
        long < 1.1 * short,
    )
