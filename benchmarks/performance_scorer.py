"""The scorer's own speed, beside dtaidistance."""

import time
from functools import partial

import numpy as np
from dtaidistance import dtw_ndim

import edgesig
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.ink.trace import signature_points
from edgesig.matching.building import start_template

REFERENCES, PROBES = 5, 5
TARGETS = {"fused": 1.0, "compact": 0.5}
MAX_COMPACT_BYTES = 6000


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def bare_dtw(probe, references):
    return [dtw_ndim.distance_fast(probe, reference) for reference in references]


def from_bytes_to_verdict(stored, signature):
    return edgesig.verify(edgesig.Template.from_bytes(stored), signature, learn=False)


def timings(writer):
    """For each probe: its frames, and the seconds of dtaidistance and of each kind of verification."""
    paths = writer.genuine[:REFERENCES]
    enrolled, points = start_template(shipped_recipe(), [read_signature(path) for path in paths])
    references = [enrolled.framing.frames(each).astype(float) for each in points]
    templates = {method: edgesig.enroll(paths, method) for method in TARGETS}
    for template in templates.values():
        edgesig.verify(template, writer.genuine[-1], learn=False)  # the first one opens the template
    for path in writer.genuine[REFERENCES : REFERENCES + PROBES]:
        signature = edgesig.read(path)
        frames = enrolled.framing.frames(signature_points(read_signature(path))).astype(float)
        row = {"frames": len(frames), "theirs": seconds(partial(bare_dtw, frames, references))}
        for method, template in templates.items():
            row[method] = seconds(partial(edgesig.verify, template, signature, learn=False))
            row[f"stored {method}"] = seconds(partial(from_bytes_to_verdict, bytes(template), signature))
        yield row | {"compact bytes": len(bytes(templates["compact"]))}


def measure(writers, _folder):
    rows = sorted((row for writer in writers for row in timings(writer)), key=lambda row: row["frames"])
    fifth = len(rows) // 5

    def beside_dtw(label, group, column, target):
        theirs, ours = (1000 * np.median([row[name] for row in group]) for name in ("theirs", column))
        measured = f"{ours:.2f} ms against {theirs:.2f} ms: {ours / theirs:.2f}"
        return label, f"{target:g} of dtaidistance's C", measured, ours <= target * theirs

    for method, target in TARGETS.items():
        yield beside_dtw(f"`{method}`, median", rows, method, target)
        yield beside_dtw(f"`{method}`, shortest fifth", rows[:fifth], method, target)
        yield beside_dtw(f"`{method}`, longest fifth", rows[-fifth:], method, target)
        yield beside_dtw(f"`{method}`, median, from the template's bytes", rows, f"stored {method}", target)
    sizes = [row["compact bytes"] for row in rows]
    measured = f"{np.mean(sizes) / 1000:.1f} KB; the largest {max(sizes) / 1000:.1f} KB"
    yield "Mean `compact` template, as bytes", "6 KB", measured, np.mean(sizes) <= MAX_COMPACT_BYTES
