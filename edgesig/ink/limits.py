"""The stated limits, which size every buffer."""

RATE = 100  # points a second, whatever the pen's own rate
QUIET_SECONDS = 2.0  # this long without new ink ends a signature
MAX_SECONDS = 30.0
MAX_POINTS = round(MAX_SECONDS * RATE) + 1
MIN_POINTS = 20  # less ink is a slip
MIN_EXTENT_MM = 1.5  # smaller ink is a dot
MIN_REFERENCES = 3
MAX_REFERENCES = 30
MAX_COORDINATE_MM = 1e6
BATCH_SECONDS = 0.25  # of a live pen's ink at a time: fewer, larger batches are cheaper to score
