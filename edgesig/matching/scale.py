"""Takes size, unit and pressure gain out of a signature, using only the ink up to each point.

The unit of length becomes the mean step so far, so what was warped earlier stays as it is when more arrives.
"""

from edgesig.ink.points import pauses
from edgesig.ink.samples import Array
from edgesig.matching import motion

SETTLING_POINTS = 30  # the first points share one estimate, as their own would be mostly noise
MAX_STEP = 4  # times the mean step: the jump to the next stroke varies, and would swamp the writing
LEAST_PRESSURE = 0.001


def scale_free(points: Array) -> Array:
    scaled = points.copy()
    motion.divide_by_running_means(scaled, pauses(points), SETTLING_POINTS, MAX_STEP, LEAST_PRESSURE)
    return scaled
