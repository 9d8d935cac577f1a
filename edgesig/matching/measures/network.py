"""A small network over what is left between the probe and its references, once they are warped onto it.

It sees differences, so it cannot learn the writers that it was trained on.
"""

import os
from functools import lru_cache
from typing import Any

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array
from edgesig.matching.measures.measure import Measure, Probe

STRIDE = 2  # it sees every second frame
LOCAL_REACH = 15
MISFIT_FLOOR = 0.01
FEATURE_VIEWS = 5
PATH_VIEWS = 11


class NetworkMeasure(Measure):
    needs_warp = True

    def value(self, probe: Probe) -> Array:
        return output(self.references.recipe.network, residuals(probe))


def output(model: bytes | None, inputs: Array) -> Array:
    return np.asarray(load_session(model).run(None, {"residuals": inputs})[0], dtype=float).ravel()


@lru_cache(maxsize=3)
def load_session(model: bytes | None) -> Any:
    if model is None:
        raise EdgesigError("the recipe has no network; `edgesig train-network` makes one")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or importing it starts an uploader and stores a device id
    import onnxruntime  # 29 MB that the other methods do without

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class
        raise EdgesigError("the recipe's network is not an ONNX model that can run here") from error


def residuals(probe: Probe) -> Array:
    """(frames, FEATURE_VIEWS * features + PATH_VIEWS). A missing channel's features stay 0."""
    references, alignment, signature = probe.references, probe.alignment, probe.signature
    frames, stride = signature.warped(signature.frames), references.recipe.warp_stride
    firsts, lasts = alignment.paths
    seen = np.arange(0, len(frames), STRIDE // stride)
    matched = (firsts[:, seen] + lasts[:, seen]) // 2
    along = matched + alignment.starts[:, None]

    ours = frames[seen]
    theirs = np.concatenate([each.warped(each.frames) for each in references.signatures])[along]
    mean = theirs.mean(axis=0)
    gaps = np.abs(theirs - ours)
    views = np.zeros((len(seen), FEATURE_VIEWS, len(references.recipe.features)), dtype=np.float32)
    views[:, :, [references.recipe.features.index(name) for name in references.features]] = np.stack(
        [ours, ours - mean, np.abs(ours - mean), theirs.std(axis=0, ddof=1), gaps.mean(axis=0)], axis=1
    )

    before, after = np.maximum(seen - 2, 0), np.minimum(seen + 2, len(frames) - 1)
    slope = np.log((lasts[:, after] - firsts[:, before] + 1) / (after - before + 1))
    whole, local = (
        np.log(misfit[along] / MISFIT_FLOOR + 1)
        for misfit in (alignment.misfit(), alignment.local_misfit(LOCAL_REACH // stride))
    )
    distance = gaps.mean(axis=2)
    nearest = np.sort(np.stack([distance, whole, local]), axis=1)[:, : (len(along) + 1) // 2].mean(axis=1)
    paused = np.convolve(signature.pauses > 0, np.ones(5), "same")[seen * stride]
    path_views = [
        *nearest,
        *(values.mean(axis=0) for values in (distance, whole, local, slope)),
        slope.std(axis=0, ddof=1),
        np.minimum(paused, 1),
        np.full(len(seen), np.log(len(frames) / alignment.lengths.mean())),
        np.full(len(seen), "pressure" in references.features),
    ]
    return np.column_stack([views.reshape(len(seen), -1), *path_views]).astype(np.float32)
