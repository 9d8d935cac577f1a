"""Takes size, unit and pressure gain out of a signature, using only the ink up to each point.

The unit of length becomes the mean step so far, so what was warped earlier stays as it is when more arrives.
"""

import numpy as np

from edgesig.ink.points import pauses, positions, with_positions
from edgesig.ink.samples import PRESSURE, Array

SETTLING_POINTS = 30  # the first points share one estimate, as their own would be mostly noise
MAX_STEP = 4  # times the mean step: the jump to the next stroke varies, and would swamp the writing
LEAST_PRESSURE = 0.001


def scale_free(points: Array) -> Array:
    path = positions(points)
    steps = path - np.concatenate([path[:1], path[:-1]])
    lengths, inked = np.abs(steps), np.append(False, pauses(points) == 0)
    pace = _settled(np.cumsum(lengths * inked) / np.maximum(np.cumsum(inked), 1))
    pace = np.maximum(np.maximum(pace, lengths / MAX_STEP), np.finfo(float).tiny)
    scaled = with_positions(points, np.cumsum(steps / pace))
    level = _settled(np.cumsum(points[:, PRESSURE]) / np.arange(1, len(points) + 1))
    scaled[:, PRESSURE] /= np.maximum(level, 0) + LEAST_PRESSURE
    return scaled


def _settled(running: Array) -> Array:
    running[:SETTLING_POINTS] = running[: SETTLING_POINTS + 1][-1]
    return running
