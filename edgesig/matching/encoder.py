"""Runs the learnt encoder in chunks. Its state, the frames that it looks back on, goes in and comes out."""

import os
from functools import lru_cache
from typing import Any

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array

STRIDE = 2  # it sees every second frame


@lru_cache(maxsize=2)
def load_session(model: bytes) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or importing it starts an uploader and stores a device id
    import onnxruntime  # 20 MB that the other methods do without

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class
        raise EdgesigError("the recipe's encoder is not an ONNX model that can run here") from error


class Encoder:
    def __init__(self, model: bytes, columns: list[int]) -> None:
        """`columns` places our features among the encoder's inputs; the rest, a missing channel's, stay 0."""
        self._session = load_session(model)
        frames, state = self._session.get_inputs()
        self._columns, self._width = columns, frames.shape[1]
        self._state = np.zeros(state.shape, dtype=np.float32)
        self._seen = 0

    def push(self, frames: Array) -> Array:
        """Codes of unit length, (codes, size); none if the chunk has no frame that the encoder sees."""
        chosen = frames[-self._seen % STRIDE :: STRIDE]
        self._seen += len(frames)
        if not len(chosen):
            return chosen
        inputs = np.zeros((len(chosen), self._width), dtype=np.float32)
        inputs[:, self._columns] = chosen
        codes, self._state = self._session.run(None, {"frames": inputs, "state": self._state})
        return np.asarray(codes)
